//! Plays a replay into the Bevy world.

mod component;
mod drive;
mod settings;
mod show;
mod source;

pub use component::{ReplayPlayer, replaying};
pub(crate) use drive::plugin;
pub use settings::ReplayClock;
pub use source::ReplaySource;
