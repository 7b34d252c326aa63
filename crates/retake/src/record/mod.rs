//! From frames to bytes.

mod builder;
mod filter;
mod guard;
mod late;
mod output;
pub(crate) mod pipeline;
mod queue;
mod recorder;
mod ring;
pub(crate) mod segment;
mod shaper;
mod writer;

pub use builder::{Mode, RecorderBuilder};
pub use filter::Filter;
pub use recorder::{Flusher, Recorder, log_loss};
pub use ring::{Ring, RingSink, Snapshot};
