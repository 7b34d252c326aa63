//! Plays a replay into the Bevy world.

mod component;
mod control;
mod drive;
mod in_place;
mod settings;
mod show;
mod source;

pub use component::{ReplayPlayer, replaying};
pub(crate) use drive::plugin;
pub(crate) use in_place::SetAside;
pub use settings::ReplayClock;
pub use source::ReplaySource;
