//! Small, seekable game replays that survive crashes and patches.
//!
//! A game describes its state once, in a [`Schema`], and captures it into a [`World`] each tick.
//! A [`Recorder`] writes the world's frames. A [`Player`] gives them back, each as a world and its
//! [`Changes`], and a [`Playback`] adds a clock and smooth motion.
//!
//! ```
//! use std::time::Duration;
//!
//! use retake::{Player, Recorder, Replay, Replicate, Schema, World};
//!
//! #[derive(Replicate, Default)]
//! struct Body {
//!     #[retake(precision = 0.01, role = "position")]
//!     position: [f32; 3],
//!     health: i32,
//! }
//!
//! let schema = Schema::builder().component::<Body>().tick_rate(60).build()?;
//! let mut world = World::new(&schema);
//! let mut recorder = Recorder::new(Vec::new(), &schema)?;
//! let hero = world.spawn("hero");
//! for tick in 0..600 {
//!     world.set(hero, &Body { position: [tick as f32, 0.0, 0.0], health: 100 })?;
//!     recorder.record(world.end_tick())?;
//! }
//! let replay = Replay::from_bytes(recorder.finish()?)?;
//!
//! let mut player = Player::new(&replay, &schema);
//! player.seek(Duration::from_secs(5))?;
//! assert_eq!(player.world().get::<Body>(hero).unwrap().position[0], 300.0);
//! # Ok::<(), retake::Error>(())
//! ```

// Lets derived code name this crate from within it.
extern crate self as retake;

mod clip;
mod codec;
pub mod coding;
mod diff;
mod error;
mod file;
mod limits;
mod meta;
mod migrate;
mod play;
mod record;
mod row;
mod schema;
pub mod stream;
mod time;
mod typed;
mod value;
mod world;

pub use clip::{Clip, ClipWriter};
pub use diff::comparison::{Comparison, Mismatch};
pub use error::{Error, ErrorKind, LostTicks, Result};
pub use file::{Attachment, Replay, ReplayBuilder};
pub use limits::Limits;
pub use meta::{Meta, Participant};
pub use migrate::{Compatibility, Migration, Note, NoteKind};
pub use play::{MissingState, Playback, Player, Rerun, SamplePoint, Sampling};
pub use record::{
    Filter, Flusher, Mode, Recorder, RecorderBuilder, Ring, RingSink, Snapshot, log_loss,
};
pub use retake_derive::Replicate;
pub use row::{Column, ComponentHandle, FieldHandle, Number, OwnedRow, Row, RowBatch};
pub use schema::veil::{Onlooker, Veil};
pub use schema::{Audience, Blend, Definition, Field, Schema, SchemaBuilder, Type, Variant};
/// [`Meta`] holds JSON, as this crate's values.
#[doc(no_inline)]
pub use serde_json;
#[doc(hidden)]
pub use typed::support as __private;
pub use typed::{FieldType, Replicate};
pub use value::Value;
pub use world::{
    Change, Changes, CopyMode, Emit, Entity, EntityInfo, EntitySnapshot, Event, Frame, FrameMark,
    Key, Spawn, UsedIds, World,
};

/// Has the README's example compiled as a test.
#[cfg(doctest)]
#[doc = include_str!("../../../README.md")]
struct Readme;

/// Has the guide's examples compiled as tests.
#[cfg(doctest)]
#[doc = include_str!("../../../docs/guide.md")]
struct Guide;
