//! The live game, as a Retake world.

mod capture;
mod changed;
mod departures;
mod former_ids;
mod named_parts;
mod pending;
mod standing;
mod watch;
mod world;

use bevy_app::{App, FixedLast};
use bevy_ecs::prelude::*;

use crate::RetakeSystems;
pub(crate) use capture::capture;
pub(crate) use changed::{capture_changed, note_changed, note_removal};
pub(crate) use pending::{NoteChanges, Pending, PendingEvent};
pub use world::LiveWorld;

pub(crate) fn plugin(app: &mut App) {
    app.add_plugins((pending::plugin, watch::plugin))
        .add_observer(named_parts::pass_on_owner)
        .add_systems(FixedLast, capture.in_set(RetakeSystems::Capture));
}
