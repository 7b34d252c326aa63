//! Converts other formats to Retake replays, and replays to text and tables.
//!
//! [`Importer`] reads JSON Lines, Rocket League matches and BVH. [`jsonl`] writes JSON Lines.
//! With the feature `parquet`, the module of that name writes tables. Both use a [`Pass`], which goes
//! through a whole replay on all cores.
//!
//! ```
//! use retake_formats::{Importer, jsonl::Exporter};
//!
//! let text = r#"{"retake": 1, "components": {"Door": {"fields": {"open": {"type": "bool"}}}}}
//! {"tick": 0, "spawn": [{"id": 1, "template": "door"}]}
//! {"tick": 90, "set": [{"id": 1, "components": {"Door": {"open": true}}}]}"#;
//!
//! let bytes = Importer::new().import(text.as_bytes(), Vec::new())?;
//! let replay = retake::Replay::from_bytes(bytes)?;
//! assert_eq!(replay.last_tick(), Some(90));
//!
//! let mut exported = Vec::new();
//! Exporter::new().export(&replay, &mut exported)?;
//! # Ok::<(), retake_formats::Error>(())
//! ```

mod bvh;
mod damage;
mod find;
mod import;
pub mod jsonl;
mod owners;
#[cfg(feature = "parquet")]
pub mod parquet;
mod pass;
mod remarks;
mod rocket_league;
mod sampled;
mod text;
mod weigh;

pub use find::find_replays;
pub use import::{Format, Importer};
pub use pass::Pass;
pub use retake::{Error, ErrorKind, Result};
