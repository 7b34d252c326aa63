//! From frames to bytes.

mod builder;
mod ending;
mod filter;
mod frame_filter;
mod guard;
mod late;
mod mode;
mod output;
pub(crate) mod pipeline;
mod queue;
mod recorder;
mod ring;
pub(crate) mod segment;
mod tentative;
mod waypoints;
mod writer;

pub use builder::RecorderBuilder;
pub use filter::Filter;
pub use mode::Mode;
pub use recorder::{Flusher, Recorder, log_loss};
pub use ring::{Ring, RingSink, Snapshot};
