//! What a mirror shows, and what it has yet to do.

use std::collections::BTreeSet;
use std::sync::Arc;

use bevy_ecs::entity::EntityHashMap;
use bevy_ecs::prelude::*;
use bevy_platform::collections::HashMap;
use retake::{Change, Frame};

use super::parts::Parts;
use super::references::{References, RowId};
use crate::Id;
use crate::live::RESOURCE;
use crate::registry::{Codecs, Traits};

pub(crate) struct Mirror {
    pub codecs: Arc<Codecs>,
    /// The player or client, which is the parent of all that has no other. The live world has none.
    pub(super) shown_by: Option<Entity>,
    /// Whether it writes each component. Of the live world, only what rules may change comes back.
    pub(super) shown: Vec<bool>,
    pub(super) entities: HashMap<Id, Entity>,
    ids: EntityHashMap<Id>,
    /// For the live world's bulk capture: the latest pair with each index, of which Bevy reuses some.
    by_index: Vec<Option<(Entity, Id)>>,
    /// Entities that are not shown yet, parents first.
    pub(super) waiting: Vec<Id>,
    /// Entities that were made for a predicted step to run on, and that no observer has been told of.
    pub(super) stand_ins: Vec<Id>,
    /// Entities that were just made, and whose observers may since have overwritten their values.
    pub(super) fresh: Vec<Id>,
    /// Parts that were placed anew in this frame. Once is all, as keys from a file may form a cycle.
    pub(super) rebound: BTreeSet<Id>,
    pub(super) relinked: Vec<Id>,
    pub(super) departed: Vec<Id>,
    pub(super) rows: BTreeSet<RowId>,
    /// The rows whose values move on by themselves.
    pub(super) with_timers: BTreeSet<RowId>,
    pub(super) events: Vec<(retake::Event, bool)>,
    pub references: References,
    pub parts: Parts,
    #[cfg(feature = "abilities")]
    pub cues: crate::abilities::Cues,
}

impl Mirror {
    pub fn new(codecs: Arc<Codecs>, shown_by: Option<Entity>) -> Self {
        Self {
            #[cfg(feature = "abilities")]
            cues: crate::abilities::Cues::new(&codecs.schema),
            shown: codecs
                .components
                .iter()
                .map(|it| shown_by.is_some() || it.is_synced())
                .collect(),
            codecs,
            shown_by,
            entities: HashMap::new(),
            ids: EntityHashMap::new(),
            by_index: Vec::new(),
            waiting: Vec::new(),
            stand_ins: Vec::new(),
            fresh: Vec::new(),
            rebound: BTreeSet::new(),
            relinked: Vec::new(),
            departed: Vec::new(),
            rows: BTreeSet::new(),
            with_timers: BTreeSet::new(),
            events: Vec::new(),
            references: References::default(),
            parts: Parts::default(),
        }
    }

    /// Narrows what it writes.
    pub fn showing(mut self, is_shown: impl Fn(&Traits) -> bool) -> Self {
        self.shown = self.codecs.traits.iter().map(is_shown).collect();
        self
    }

    pub fn ids(&self) -> impl Iterator<Item = Id> {
        self.entities.keys().copied()
    }

    /// In order of id.
    pub fn pairs(&self) -> Vec<(Id, Entity)> {
        let mut pairs: Vec<_> = self.ids().map(|id| (id, self.entities[&id])).collect();
        pairs.sort_unstable();
        pairs
    }

    pub fn entity(&self, id: Id) -> Option<Entity> {
        self.entities.get(&id).copied()
    }

    #[inline]
    pub fn id(&self, entity: Entity) -> Option<Id> {
        match self.by_index.get(entity.index_u32() as usize) {
            Some(&Some((latest, id))) if latest == entity => Some(id),
            _ => self.look_up(entity),
        }
    }

    /// Kept apart, so that the loop which captures many rows stays small.
    #[inline(never)]
    fn look_up(&self, entity: Entity) -> Option<Id> {
        self.ids.get(&entity).copied()
    }

    /// Whether [`settle`](super::settle()) has nothing to do.
    pub fn is_settled(&self) -> bool {
        #[cfg(feature = "abilities")]
        if self.cues.has_notices() {
            return false;
        }
        self.waiting.is_empty()
            && self.fresh.is_empty()
            && self.relinked.is_empty()
            && self.departed.is_empty()
            && self.rows.is_empty()
            && self.events.is_empty()
            && self.parts.unhidden.is_empty()
            && self.parts.restored.is_empty()
    }

    pub fn pair(&mut self, id: Id, entity: Entity) {
        self.entities.insert(id, entity);
        self.ids.insert(entity, id);
        if self.shown_by.is_none() {
            let index = entity.index_u32() as usize;
            self.by_index.resize(self.by_index.len().max(index + 1), None);
            self.by_index[index] = Some((entity, id));
        }
    }

    pub fn unpair(&mut self, id: Id) -> Option<Entity> {
        let entity = self.entities.remove(&id)?;
        self.ids.remove(&entity);
        if let Some(latest) = self.by_index.get_mut(entity.index_u32() as usize) {
            latest.take_if(|(latest, _)| *latest == entity);
        }
        Some(entity)
    }

    /// Takes note of what [`settle`](super::settle()) is to do.
    pub fn note(&mut self, frame: Frame) {
        #[cfg(feature = "abilities")]
        self.cues.note(frame);
        for change in frame.changes().of_entities() {
            match change {
                Change::Spawned(info) | Change::Entered(info)
                    if self.entity(info.id).is_none() && &*info.template != RESOURCE =>
                {
                    self.waiting.push(info.id);
                }
                Change::Relinked { new, .. } => self.relinked.push(new.id),
                Change::KeyGone(key) if self.shown_by.is_some() => self.parts.note(key, true),
                Change::KeyRestored(key) if self.shown_by.is_some() => self.parts.note(key, false),
                Change::Left(info) | Change::Despawned(info) => self.departed.push(info.id),
                _ => {}
            }
        }
        for (component, codec) in self.codecs.components.iter().enumerate() {
            if self.shown[component] {
                let changed = frame.changes().of_named(codec.name());
                self.rows.extend(changed.map(|(id, ..)| (id, component)));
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
    pub fn touch(&mut self, id: Id, component: &str) {
        if let Some(&component) = self.codecs.indices.get(component) {
            self.touch_row((id, component));
        }
    }

    pub fn touch_row(&mut self, row: RowId) {
        if self.shown[row.1] {
            self.rows.insert(row);
        }
    }

    /// Has a component of the live game take its recorded value at the end of the tick.
    #[cfg(feature = "net")]
    pub fn write_back(&mut self, row: RowId) {
        self.rows.insert(row);
    }
}
