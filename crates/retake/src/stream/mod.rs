//! Carries a replay over a network while it grows, for a backend of your own.
//!
//! A replay travels in *parts*: runs of whole records, which joined in order are the file. A
//! recorder's sink gets one part for each write, and [`read_part`] cuts a file into parts. The
//! receiver checks them with an [`UploadValidator`], whose [`Outline`] lets a reader join late.
//!
//! ```
//! use std::io::Cursor;
//!
//! use retake::stream::{UploadValidator, read_part};
//! use retake::{Limits, Recorder, Replay, Schema, World};
//!
//! let schema = Schema::builder().tick_rate(10).build()?;
//! let mut world = World::new(&schema);
//! let mut recorder = Recorder::new(Vec::new(), &schema)?;
//! for _ in 0..100 {
//!     recorder.record(world.end_tick())?;
//! }
//! let file = recorder.finish()?;
//!
//! // The sender cuts parts of up to a megabyte and one block.
//! let part_at = |offset: usize| read_part(&file[offset..], 1 << 20, 1);
//!
//! // The receiver checks each before it stores it.
//! let mut stored = part_at(0)?;
//! let mut validator = UploadValidator::start(&stored, Limits::default())?;
//! while !validator.replay().is_complete() {
//!     // A viewer could join here, without reading what is before the latest checkpoint.
//!     let outline = validator.outline();
//!     let live = Replay::builder().from_outline(outline.bytes, Cursor::new(stored.clone()))?;
//!     assert_eq!(live.frames(), validator.replay().frames());
//!
//!     let part = part_at(stored.len())?;
//!     validator = validator.take(&part)?;
//!     stored.extend(part);
//! }
//! assert!(stored == file && !validator.has_hidden_data());
//! # Ok::<(), retake::Error>(())
//! ```
//!
//! With the feature `protocol`, the module of that name has the messages that `retake-http` and
//! `retake-server` exchange.

mod digest;
mod entities;
mod hidden;
mod part;
#[cfg(feature = "protocol")]
pub mod protocol;
mod spool;
mod tail;
mod validator;

pub use crate::file::create::sync;
pub use digest::Digest;
pub use entities::Entities;
pub use part::read_part;
pub use spool::Spool;
pub use validator::{Decoded, Outline, UploadValidator};
