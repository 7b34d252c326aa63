//! Carries out what a mirror has noted, in steps between which observers run.

use std::mem;

use bevy_ecs::prelude::*;

use super::{Mirror, View};
use crate::events::{Occasion, Trigger, report};

/// Runs a closure with a mirror and its view, which are out of the Bevy world meanwhile.
pub(crate) type Lend<'a> = &'a dyn Fn(&mut World, &mut dyn FnMut(&mut World, &mut Mirror, View));

/// Carries out all that a mirror has noted.
///
/// The mirror is lent for each step, so that observers in between can reach its player.
pub(crate) fn settle(world: &mut World, lend: Lend) {
    let mut triggers = Vec::new();
    // A part can be bound only once its home's observers have run, and so on down.
    let mut is_placing = true;
    while mem::take(&mut is_placing) {
        lend(world, &mut |world, mirror, view| {
            mirror.renew_fresh(view);
            let placed = mirror.place(world, view);
            mirror.write_rows(world, view);
            mirror.relink(world, view);
            is_placing = !placed.is_empty();
            triggers =
                if is_placing { mirror.announce(&placed, view) } else { mirror.take_events(world) };
        });
        for trigger in triggers.drain(..) {
            trigger(world);
            world.flush();
        }
    }
    // Departures come last, so that an event can still name what it ended.
    lend(world, &mut |world, mirror, view| {
        mirror.rebound.clear();
        mirror.remove_departed(world);
        mirror.hide_gone_parts(world, view);
    });
    world.flush();
}

impl Mirror {
    fn take_events(&mut self, world: &mut World) -> Vec<Trigger> {
        let mut triggers = Vec::new();
        for (event, predicted) in mem::take(&mut self.events) {
            let subject = event.subject().and_then(|id| self.entity(id));
            let occasion =
                Occasion { subject, shown_by: self.shown_by, tick: event.origin_tick(), predicted };
            let mut entities = |id| self.entity(id).unwrap_or(Entity::PLACEHOLDER);
            match self.codecs.events[event.name()].decode(event.row(), occasion, &mut entities) {
                Ok(trigger) => triggers.push(trigger),
                Err(error) => report(&mut world.commands(), self.shown_by, error),
            }
        }
        #[cfg(feature = "abilities")]
        triggers.extend(self.cues.take(self.shown_by, |id| self.entities.get(&id).copied()));
        triggers
    }
}
