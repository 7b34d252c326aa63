//! Capture rests while nothing uses it, and catches up when something does.

use std::time::Duration;

use bevy_ecs::prelude::*;

use super::{LiveWorld, Pending, capture};
use crate::{Recorded, Recording};

/// Whether a server or rules count on one tick for each fixed step.
pub(crate) fn counts_steps(world: &World) -> bool {
    is_serving(world) || world.resource::<LiveWorld>().has_rules
}

pub(super) fn is_serving(_world: &World) -> bool {
    #[cfg(feature = "net")]
    if _world.contains_resource::<crate::net::NetServer>() {
        return true;
    }
    false
}

pub(crate) fn capture_if_used(world: &mut World, time: Duration) {
    if counts_steps(world) || Recording::any_of_live_game(world) {
        capture(world, time);
    } else {
        world.resource_mut::<LiveWorld>().is_idle = true;
        *world.resource_mut::<Pending>() = Pending::default();
    }
}

pub(super) fn wake(world: &mut World) {
    if std::mem::take(&mut world.resource_mut::<LiveWorld>().is_idle) {
        note_everything(world);
    }
}

fn note_everything(world: &mut World) {
    let mut marked = world.query_filtered::<Entity, With<Recorded>>();
    let marked: Vec<_> = marked.iter(world).collect();
    let mirror = &world.resource::<LiveWorld>().mirror;
    let known: Vec<_> = mirror.pairs().into_iter().map(|(_, entity)| entity).collect();
    let components = mirror.codecs.components.len();
    let mut pending = world.resource_mut::<Pending>();
    pending.rows.extend(known.iter().flat_map(|&it| (0..components).map(move |n| (it, n))));
    pending.entities.extend(known.into_iter().chain(marked));
}
