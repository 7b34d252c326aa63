//! Snapshots of a ring that take in the tick that was open when they were asked for.

use std::fmt;

use bevy_app::{App, FixedLast, PreUpdate};
use bevy_ecs::prelude::*;
use bevy_time::{Time, Virtual};
use retake::{Replay, Ring, Snapshot};

use crate::events::report;
use crate::{RetakeSystems, tick};

pub(crate) fn plugin(app: &mut App) {
    app.add_systems(FixedLast, mark_due.before(RetakeSystems::Capture))
        .add_systems(PreUpdate, deliver.in_set(RetakeSystems::Play));
}

/// Asks for a copy of a [`Ring`] with all that has happened so far, as for saving a moment.
///
/// [`SnapshotTaken`] follows. `Ring::snapshot` itself ends with the last tick.
#[derive(Component, Clone)]
#[must_use]
pub struct SnapshotRequest {
    ring: Ring,
    /// Whether the tick that it was asked for in has been captured.
    is_due: bool,
    snapshot: Option<Snapshot>,
}

impl fmt::Debug for SnapshotRequest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SnapshotRequest")
            .field("ring", &self.ring)
            .field("is_due", &self.is_due)
            .finish_non_exhaustive()
    }
}

/// The answer to a [`SnapshotRequest`], which has been removed from its entity.
#[derive(EntityEvent, Clone, Debug)]
#[non_exhaustive]
pub struct SnapshotTaken {
    /// The entity that had the request.
    pub entity: Entity,
    /// The copy. Saving it codes every frame, so do that on another thread.
    pub replay: Replay,
}

impl SnapshotRequest {
    /// Takes the ring of a [`Recording`](crate::Recording).
    pub fn new(ring: &Ring) -> Self {
        Self { ring: ring.clone(), is_due: false, snapshot: None }
    }

    /// Call it just before a fixed step's capture.
    pub(crate) fn mark_due(&mut self) {
        self.is_due = true;
    }

    pub(crate) fn poll(&mut self, world: &mut World) -> retake::Result<Option<Replay>> {
        if !self.is_due {
            // Rules and clients count on one tick for each fixed step, so only a game whose clock
            // stands still has its tick ended early.
            if !world.resource::<Time<Virtual>>().delta().is_zero() {
                return Ok(None);
            }
            tick::end_open_tick(world);
            self.is_due = true;
        }
        self.snapshot.get_or_insert_with(|| self.ring.snapshot()).poll()
    }
}

fn mark_due(mut requests: Query<&mut SnapshotRequest>) {
    for mut request in &mut requests {
        request.mark_due();
    }
}

fn deliver(world: &mut World, requests: &mut QueryState<(Entity, &SnapshotRequest)>) {
    let requests: Vec<_> = requests.iter(world).map(|(entity, it)| (entity, it.clone())).collect();
    for (entity, mut request) in requests {
        let answer = request.poll(world).transpose();
        // Ending a tick runs the game's observers, which may have taken the request away.
        let Some(mut waiting) = world.get_mut::<SnapshotRequest>(entity) else { continue };
        let Some(answer) = answer else {
            *waiting = request;
            continue;
        };
        let mut commands = world.commands();
        commands.entity(entity).try_remove::<SnapshotRequest>();
        match answer {
            Ok(replay) => commands.trigger(SnapshotTaken { entity, replay }),
            Err(error) => report(&mut commands, Some(entity), error),
        }
        world.flush();
    }
}
