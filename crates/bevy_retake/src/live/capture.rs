//! Copies what changed in Bevy to the live world.

use std::mem;

use bevy_ecs::prelude::*;

use super::departures::{Departure, Departures};
use super::standing::{Standing, standing, with_descendants};
use super::{LiveWorld, NoteChanges, Pending, PendingEvent, named_parts};
use crate::events::report;
use crate::registry::RowTarget;
use crate::{Id, Recorded};

pub(crate) fn capture(world: &mut World) {
    world.run_schedule(NoteChanges);
    if world.resource::<Pending>().is_empty() {
        world.flush();
        return;
    }
    named_parts::mark(world);
    let Pending { entities, mut rows, events, mut departures } =
        mem::take(&mut *world.resource_mut::<Pending>());
    world.resource_scope(|world, live: Mut<LiveWorld>| {
        let live = live.into_inner();
        let mut staying = Vec::new();
        let mut gone = Vec::new();
        for entity in with_descendants(world, &entities) {
            match standing(world, entity) {
                Standing::Recorded(depth) => staying.push((depth, entity)),
                Standing::Absent => gone.extend(live.id(entity).map(|id| (entity, id))),
                Standing::Lent => {}
            }
        }
        // From here on these are no one's parent, but they stay until their children have moved.
        for &(entity, id) in &gone {
            live.mirror.unpair(id);
            live.former_ids.remember(entity, id);
        }
        staying.sort_by_key(|(depth, _)| *depth);
        let before = rows.len();
        for (_, entity) in staying {
            match live.link(world, entity) {
                Ok(true) => {
                    rows.extend((0..live.mirror.codecs.components.len()).map(|n| (entity, n)));
                    rows.extend(live.rows_with_former_id(entity));
                }
                Ok(false) => {}
                Err(error) => report(&mut world.commands(), Some(entity), error),
            }
        }
        for (entity, departure) in in_order_of_depth(world, &mut departures) {
            if live.id(entity).is_some() {
                continue;
            }
            let holders: Vec<_> = live.rows_with_former_id(entity).collect();
            match live.take_in(world, &departures, entity, departure) {
                Ok(Some(id)) => {
                    gone.push((entity, id));
                    rows.extend(holders);
                }
                Ok(None) => {}
                Err(error) => report(&mut world.commands(), Some(entity), error),
            }
        }
        if rows.len() > before {
            rows.extend(live.unresolved.drain());
            rows.sort_unstable();
            rows.dedup();
        }
        for (entity, component) in rows {
            live.capture_row(world, entity, component);
        }
        live.has_open_events |= !events.is_empty();
        for PendingEvent { subject, emit } in events {
            // What is not recorded itself is as hidden as the recorded entity that it is part of.
            let subject = subject
                .and_then(|it| departures.lineage(world, it).find_map(|each| live.last_id(each)));
            let mut ids = |entity| live.mirror.id(entity).or_else(|| live.former_ids.get(entity));
            if let Err(error) = emit(&mut live.world, subject, &mut ids) {
                report(&mut world.commands(), None, error);
            }
        }
        for (_, id) in gone {
            // It fails only for one that has gone already, with its parent or by the rules.
            _ = live.world.despawn(id);
        }
    });
    world.flush();
}

fn in_order_of_depth(world: &World, departures: &mut Departures) -> Vec<(Entity, Departure)> {
    let mut recorded: Vec<_> = mem::take(&mut departures.recorded).into_iter().collect();
    recorded.sort_by_cached_key(|(entity, _)| departures.lineage(world, *entity).count());
    recorded
}

impl LiveWorld {
    /// Spawns an entity or renews its parent, owner and audience. Returns whether it is new.
    fn link(&mut self, world: &World, entity: Entity) -> retake::Result<bool> {
        let Some(marker) = world.get::<Recorded>(entity) else { return Ok(false) };
        let parent = self.mirror.ancestor(world, entity).filter(|id| self.world.contains(*id));
        if let Some(id) = self.id(entity) {
            if self.world.contains(id) {
                self.world.set_parent(id, parent)?;
                self.world.set_owner(id, marker.owner)?;
                self.world.set_audience(id, marker.audience)?;
            }
            return Ok(false);
        }
        let mut spawn = marker.to_spawn(parent);
        if let Some(key) = marker.key.as_deref() {
            spawn = spawn.key(key);
        }
        self.mirror.pair(self.world.spawn_with(spawn)?, entity);
        Ok(true)
    }

    /// Has the world hold a departed entity as it last was, for the events about it.
    ///
    /// One that no capture saw is spawned now. Returns its id, to be despawned in the same tick.
    fn take_in(
        &mut self,
        world: &World,
        departures: &Departures,
        entity: Entity,
        Departure { marker, rows }: Departure,
    ) -> retake::Result<Option<Id>> {
        let held = |entity| self.last_id(entity).filter(|id| self.world.contains(*id));
        if let Some(id) = held(entity) {
            self.world.set_owner(id, marker.owner)?;
            self.world.set_audience(id, marker.audience)?;
            return Ok(None);
        }
        let parent = departures.lineage(world, entity).skip(1).find_map(held);
        // It has no key, or its end would hide the part with that key in playback.
        let id = self.world.spawn_with(marker.to_spawn(parent))?;
        self.former_ids.remember(entity, id);
        for set in rows {
            // These are never recorded, so nothing is lost with a value that is refused.
            _ = set(&mut self.world, id);
        }
        Ok(Some(id))
    }

    fn last_id(&self, entity: Entity) -> Option<Id> {
        self.id(entity).or_else(|| self.former_ids.get(entity))
    }

    /// An entity that is back has a new id, though the components that name it have not changed.
    fn rows_with_former_id(&self, entity: Entity) -> impl Iterator<Item = (Entity, usize)> {
        let former = self.former_ids.get(entity).into_iter();
        let holders = former.flat_map(|id| self.mirror.references.holders(id));
        holders.filter_map(|(id, component)| Some((self.entity(id)?, component)))
    }

    fn capture_row(&mut self, world: &mut World, entity: Entity, component: usize) {
        let Some(id) = self.id(entity).filter(|id| self.world.contains(*id)) else { return };
        let Ok(mut source) = world.get_entity_mut(entity) else { return };
        let mut known = Vec::new();
        let mut unknown = Vec::new();
        let mut ids = |target| {
            let id = self.mirror.id(target).or_else(|| self.former_ids.get(target));
            known.extend(id);
            unknown.extend(id.is_none().then_some(target));
            id
        };
        let codecs = &self.mirror.codecs;
        let batch = &mut self.batches[component];
        let row =
            RowTarget { world: &mut self.world, id, component: &codecs.handles[component], batch };
        if let Err(error) = codecs.components[component].capture(&mut source, row, &mut ids) {
            report(&mut world.commands(), Some(entity), error);
        }
        self.mirror.references.set((id, component), known);
        if unknown.into_iter().any(|target| world.get_entity(target).is_ok()) {
            self.unresolved.insert((entity, component));
        }
        // The rules may undo this change, which the frame would then not show.
        self.mirror.touch_row((id, component));
    }
}
