//! Keeps Bevy entities in step with a Retake world: a replay's, a client's or the live one.
//!
//! Changes only mark what to look at. Values are then read from the world as it is, so an entity
//! that had to wait for its scene needs no backlog.

mod holder;
mod parts;
mod place;
mod rows;
mod view;

use std::collections::BTreeSet;
use std::mem;
use std::sync::Arc;

use bevy_ecs::entity::EntityHashMap;
use bevy_ecs::prelude::*;
use bevy_platform::collections::HashMap;
use retake::{Change, Frame};

use crate::Id;
use crate::events::{Occasion, Trigger, report};
use crate::registry::Codecs;
pub(crate) use holder::{Holder, stop, with_state};
pub(crate) use parts::GonePart;
use parts::Parts;
pub(crate) use place::{DEEPEST, ancestors};
use rows::References;
pub(crate) use view::View;

/// An entity, and a component's place among the codecs.
pub(crate) type RowId = (Id, usize);

pub(crate) struct Mirror {
    pub codecs: Arc<Codecs>,
    /// The player or client, which is the parent of all that has no other. The live world has none.
    shown_by: Option<Entity>,
    entities: HashMap<Id, Entity>,
    ids: EntityHashMap<Id>,
    /// Entities that are not shown yet, parents first.
    waiting: Vec<Id>,
    /// Entities that were just made, and whose observers may since have overwritten their values.
    fresh: Vec<Id>,
    /// Parts that were placed anew in this frame. Once is all, as keys from a file may form a cycle.
    rebound: BTreeSet<Id>,
    relinked: Vec<Id>,
    departed: Vec<Id>,
    rows: BTreeSet<RowId>,
    events: Vec<(retake::Event, bool)>,
    pub references: References,
    pub parts: Parts,
    #[cfg(feature = "abilities")]
    pub cues: crate::abilities::Cues,
}

/// Runs a closure with a mirror and its view, which are out of the Bevy world meanwhile.
pub(crate) type Lend<'a> = &'a dyn Fn(&mut World, &mut dyn FnMut(&mut World, &mut Mirror, View));

impl Mirror {
    pub fn new(codecs: Arc<Codecs>, shown_by: Option<Entity>) -> Self {
        Self {
            #[cfg(feature = "abilities")]
            cues: crate::abilities::Cues::new(&codecs.schema),
            codecs,
            shown_by,
            entities: HashMap::new(),
            ids: EntityHashMap::new(),
            waiting: Vec::new(),
            fresh: Vec::new(),
            rebound: BTreeSet::new(),
            relinked: Vec::new(),
            departed: Vec::new(),
            rows: BTreeSet::new(),
            events: Vec::new(),
            references: References::default(),
            parts: Parts::default(),
        }
    }

    pub fn entity(&self, id: Id) -> Option<Entity> {
        self.entities.get(&id).copied()
    }

    pub fn id(&self, entity: Entity) -> Option<Id> {
        self.ids.get(&entity).copied()
    }

    pub fn pair(&mut self, id: Id, entity: Entity) {
        self.entities.insert(id, entity);
        self.ids.insert(entity, id);
    }

    pub fn unpair(&mut self, id: Id) -> Option<Entity> {
        let entity = self.entities.remove(&id)?;
        self.ids.remove(&entity);
        Some(entity)
    }

    /// Takes note of what [`settle`] is to do.
    pub fn note(&mut self, frame: Frame) {
        #[cfg(feature = "abilities")]
        self.cues.note(frame);
        for change in frame.changes().iter() {
            match change {
                Change::Spawned(info) | Change::Entered(info) if self.entity(info.id).is_none() => {
                    self.waiting.push(info.id);
                }
                Change::Relinked { new, .. } => self.relinked.push(new.id),
                Change::KeyGone(key) if self.shown_by.is_some() => self.parts.note(key, true),
                Change::KeyRestored(key) if self.shown_by.is_some() => self.parts.note(key, false),
                Change::Added { entity, new: row }
                | Change::Changed { entity, new: row, .. }
                | Change::Removed { entity, old: row } => _ = self.touch(entity, row.name()),
                Change::Left(info) | Change::Despawned(info) => self.departed.push(info.id),
                _ => {}
            }
        }
    }

    pub fn note_events(&mut self, events: &[retake::Event], predicted: bool) {
        for event in events {
            let codec = self.codecs.events.get(event.name());
            if codec.is_some_and(|codec| self.shown_by.is_some() || codec.is_synced()) {
                self.events.push((event.clone(), predicted));
            }
        }
    }

    /// Has a component read again, if it is one that this mirror shows.
    pub fn touch(&mut self, id: Id, component: &str) -> Option<RowId> {
        let row = (id, *self.codecs.indices.get(component)?);
        self.touch_row(row);
        Some(row)
    }

    pub fn touch_row(&mut self, row: RowId) {
        if self.shows(row.1) {
            self.rows.insert(row);
        }
    }

    /// Of the live world, only what rules may change comes back.
    fn shows(&self, component: usize) -> bool {
        self.shown_by.is_some() || self.codecs.components[component].is_synced()
    }

    fn take_events(&mut self, world: &mut World) -> Vec<Trigger> {
        let mut triggers = Vec::new();
        for (event, predicted) in mem::take(&mut self.events) {
            let subject = event.subject().and_then(|id| self.entity(id));
            let occasion =
                Occasion { subject, shown_by: self.shown_by, tick: event.origin_tick(), predicted };
            let mut entities = |id| self.entity(id).unwrap_or(Entity::PLACEHOLDER);
            match self.codecs.events[event.name()].decode(event.row(), occasion, &mut entities) {
                Ok(trigger) => triggers.push(trigger),
                Err(reason) => report(&mut world.commands(), self.shown_by, reason),
            }
        }
        #[cfg(feature = "abilities")]
        triggers.extend(self.cues.take(self.shown_by, |id| self.entities.get(&id).copied()));
        triggers
    }
}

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
            triggers = match is_placing {
                true => mirror.announce(&placed, view),
                false => mirror.take_events(world),
            };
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
