//! From bytes to frames.

mod behind;
pub(crate) mod blend;
mod blocks;
mod control;
mod damage;
mod entrance;
mod events;
mod meta;
mod pace;
mod playback;
mod player;
pub(crate) mod position;
mod preload;
pub(crate) mod reader;
mod rerun;
mod reverse;
mod rewind;
mod sample;
mod sampling;
pub(crate) mod seek;
mod segment;
mod sizes;
pub(crate) mod source;
mod undo;
mod waypoint;
mod window;

pub use control::MissingState;
pub use playback::Playback;
pub use player::Player;
pub use rerun::Rerun;
pub use sampling::{SamplePoint, Sampling};
