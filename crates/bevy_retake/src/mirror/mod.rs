//! Keeps Bevy entities in step with a Retake world: a replay's, a client's or the live one.
//!
//! Changes only mark what to look at. Values are then read from the world as it is, so an entity
//! that had to wait for its scene needs no backlog.

mod bind;
mod hand_over;
mod hierarchy;
mod holder;
mod parts;
mod place;
mod references;
mod resources;
mod rows;
mod settle;
#[cfg(feature = "net")]
mod stand_ins;
mod state;
mod view;

pub(crate) use hierarchy::{DEEPEST, ancestors};
pub(crate) use holder::{Holder, stop, with_state};
pub(crate) use parts::GonePart;
pub(crate) use references::{References, RowId};
pub(crate) use settle::settle;
pub(crate) use state::Mirror;
pub(crate) use view::{Sample, View};
