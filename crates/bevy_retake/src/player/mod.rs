//! Plays a replay into the Bevy world.

mod component;
mod control;
mod drive;
#[cfg(feature = "visibility")]
mod hiding;
mod in_place;
mod settings;
mod show;
mod source;

pub use component::{ReplayPlayer, replaying};
pub(crate) use drive::plugin;
#[cfg(feature = "visibility")]
pub(crate) use hiding::hide_other_states;
pub use in_place::ReplayUpdate;
pub(crate) use in_place::SetAside;
pub use settings::ReplayClock;
pub use source::ReplaySource;
