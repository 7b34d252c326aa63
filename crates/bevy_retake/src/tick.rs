//! Ends each tick of the live world: records it, sends it, and brings the rules' changes back.

use bevy_app::{App, FixedLast};
use bevy_ecs::prelude::*;
use bevy_time::{Fixed, Time};

use crate::events::report;
use crate::live::{Pending, capture};
use crate::mirror::{View, settle};
use crate::{LiveWorld, Recording, RetakeSystems};

pub(crate) fn plugin(app: &mut App) {
    app.add_systems(FixedLast, end_tick.in_set(RetakeSystems::Record));
}

/// Captures between two fixed steps, and says whether anything has happened since the last.
pub(crate) fn capture_open_tick(world: &mut World) -> bool {
    // It is away only within a capture or the end of a tick.
    if !world.contains_resource::<LiveWorld>() {
        return false;
    }
    capture(world);
    let live = world.resource::<LiveWorld>();
    live.has_open_events || live.world.frame().is_none()
}

pub(crate) fn end_tick(world: &mut World) {
    let timestep = world.resource::<Time<Fixed>>().timestep();
    world.resource_scope(|world, live: Mut<LiveWorld>| {
        let live = live.into_inner();
        let (tick, time) = live.close_tick(timestep);
        match live.world.end_tick_at(tick, time) {
            Ok(frame) => {
                Recording::feed(world, None, frame);
                #[cfg(feature = "net")]
                crate::net::send(world, frame);
                live.mirror.note(frame);
                live.mirror.note_events(frame.events(), false);
            }
            Err(error) => report(&mut world.commands(), None, error),
        }
    });
    // Most games have no rules, and taking the live world out of Bevy's is not free.
    if world.resource::<LiveWorld>().mirror.is_settled() {
        world.flush();
    } else {
        show_changes_of_rules(world);
    }
}

fn show_changes_of_rules(world: &mut World) {
    let before = world.resource::<Pending>().rows.len();
    settle(world, &|world, step| {
        world.resource_scope(|world, live: Mut<LiveWorld>| {
            let live = live.into_inner();
            step(world, &mut live.mirror, View::Live(&live.world));
        });
    });
    world.resource_scope(|world, mut pending: Mut<Pending>| pending.forget_echoes(before, world));
}
