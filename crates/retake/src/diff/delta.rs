//! Changes as owned data: what crosses threads, and what the coder reads and writes.

use std::sync::Arc;

use super::row_list::RowList;
use crate::row::arena::held_bytes;
use crate::row::rows::RowId;
use crate::schema::layout::{Layout, Word};
use crate::time::Stamp;
use crate::world::ids::UsedIds;
use crate::{Audience, Entity, EntityInfo, Event, Key, Meta};

/// One frame, apart from any world.
#[derive(Default)]
pub(crate) struct Step {
    pub moment: Moment,
    pub delta: Delta,
}

/// All that a frame says besides its changes.
#[derive(Clone, Default)]
pub(crate) struct Moment {
    pub stamp: Stamp,
    pub gap: bool,
    /// In order of id, as `stale` is.
    pub teleported: Vec<Entity>,
    pub stale: Vec<Entity>,
    pub events: Vec<Event>,
    /// The subjects of events that are not in the world, and their gone ancestors, in order of id.
    pub gone: Vec<EntityInfo>,
    pub used_ids: UsedIds,
    pub meta: Meta,
}

/// An entity that comes or goes.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Crossing<T> {
    pub entity: T,
    /// Whether it enters or leaves the view, as opposed to being spawned or despawned.
    pub by_view: bool,
}

/// What turns one state into another. Every list is in order of id, and has each id once.
#[derive(Default)]
pub(crate) struct Delta {
    pub arrivals: Vec<Crossing<EntityInfo>>,
    pub relinks: Vec<EntityInfo>,
    /// Their rows go with them, and are not in `removed`.
    pub departures: Vec<Crossing<Entity>>,
    pub keys: Vec<(Key, Option<Audience>)>,
    pub removed: Vec<RowId>,
    pub added: RowList,
    changed: RowList,
    /// Stands in for `changed`, when those rows are a world's own.
    shared: Option<Arc<RowList>>,
}

impl Moment {
    /// Empties it, and keeps its memory.
    #[inline]
    pub fn clear(&mut self) {
        self.gap = false;
        self.teleported.clear();
        self.stale.clear();
        if !self.has_only_stale() {
            self.events.clear();
            self.gone.clear();
            self.meta.0.clear();
        }
    }

    /// Like `clone_from`, but sure to reuse memory.
    pub fn copy_from(&mut self, other: &Self) {
        self.stamp = other.stamp;
        self.gap = other.gap;
        self.used_ids = other.used_ids;
        self.stale.clone_from(&other.stale);
        if !(self.has_only_stale() && other.has_only_stale()) {
            self.teleported.clone_from(&other.teleported);
            self.events.clone_from(&other.events);
            self.gone.clone_from(&other.gone);
            self.meta.clone_from(&other.meta);
        }
    }

    /// Whether its other lists are empty, as they are in most frames.
    fn has_only_stale(&self) -> bool {
        self.teleported.len() + self.events.len() + self.gone.len() == 0 && self.meta.is_empty()
    }
}

impl Step {
    /// Whether the state coder would give the same of both.
    pub fn has_state_of(&self, other: &Self) -> bool {
        let (a, b) = (&self.moment, &other.moment);
        (a.stamp, a.gap, &a.teleported, &a.stale) == (b.stamp, b.gap, &b.teleported, &b.stale)
            && self.delta.is_same_as(&other.delta)
    }

    /// Roughly the memory that it takes.
    pub fn bytes(&self) -> usize {
        let Self { moment, delta } = self;
        let event_words: usize = moment.events.iter().map(|event| event.words.len()).sum();
        size_of::<Self>()
            + (event_words + moment.teleported.len() + moment.stale.len()) * 8
            + delta.added.bytes()
            + delta.changed().bytes()
            + size_of_val(&delta.removed[..])
            + (delta.arrivals.len() + delta.relinks.len() + moment.gone.len())
                * size_of::<EntityInfo>()
            + (delta.departures.len() + delta.keys.len()) * size_of::<Key>()
            + moment.events.len() * size_of::<Event>()
    }
}

impl Delta {
    #[inline]
    pub fn clear(&mut self) {
        if self.arrivals.len() + self.relinks.len() + self.keys.len() > 0 {
            self.arrivals.clear();
            self.relinks.clear();
            self.keys.clear();
        }
        self.departures.clear();
        self.removed.clear();
        self.added.clear();
        self.changed.clear();
        self.shared = None;
    }

    pub fn is_empty(&self) -> bool {
        let entities = self.arrivals.len() + self.relinks.len() + self.departures.len();
        entities + self.keys.len() + self.removed.len() == 0
            && self.added.is_empty()
            && self.changed().is_empty()
    }

    fn is_same_as(&self, other: &Self) -> bool {
        self.arrivals == other.arrivals
            && self.relinks == other.relinks
            && self.departures == other.departures
            && self.keys == other.keys
            && self.removed == other.removed
            && self.added.rows().eq(other.added.rows())
            && self.changed().rows().eq(other.changed().rows())
    }

    /// The new values of rows that were there before.
    #[inline]
    pub fn changed(&self) -> &RowList {
        self.shared.as_deref().unwrap_or(&self.changed)
    }

    #[inline]
    pub fn changed_mut(&mut self) -> &mut RowList {
        debug_assert!(self.shared.is_none(), "shared rows are only read");
        &mut self.changed
    }

    /// Its changed rows, unless those are shared.
    #[inline]
    pub fn own_changed(&mut self) -> Option<&mut RowList> {
        self.shared.is_none().then_some(&mut self.changed)
    }

    pub fn list_changed_as_added(&mut self) {
        for (component, list) in self.changed.iter() {
            let (entities, rows) = (list.entities(), list.rows());
            self.added.entry(component, &rows.layout).extend_from(
                entities,
                rows,
                0..entities.len(),
            );
        }
        self.changed.clear();
    }

    pub fn share_changed(&mut self, rows: &Arc<RowList>) {
        self.shared = Some(rows.clone());
    }

    /// Lists a row as changed if it `existed`, and else as added.
    #[inline]
    pub fn push_row(&mut self, id: RowId, layout: &Arc<Layout>, existed: bool, row: &[Word]) {
        let list = if existed { self.changed_mut() } else { &mut self.added };
        list.entry(id.component, layout).push(id.entity, row);
    }

    /// The words of all its rows.
    pub fn words(&self) -> usize {
        self.added.words() + self.changed().words()
    }

    /// The memory that it has taken, whether or not that is in use.
    pub fn held_bytes(&self) -> usize {
        let Self { arrivals, relinks, departures, keys, removed, added, changed, shared } = self;
        let entities = held_bytes(arrivals) + held_bytes(relinks) + held_bytes(departures);
        let rows = added.held_bytes() + changed.held_bytes() + held_bytes(removed);
        entities + held_bytes(keys) + rows + shared.as_deref().map_or(0, RowList::held_bytes)
    }

    pub fn arrival(&self, entity: Entity) -> Option<&EntityInfo> {
        let place = self.arrivals.binary_search_by_key(&entity, |it| it.entity.id).ok()?;
        Some(&self.arrivals[place].entity)
    }

    pub fn relink(&self, entity: Entity) -> Option<&EntityInfo> {
        Some(&self.relinks[self.relinks.binary_search_by_key(&entity, |info| info.id).ok()?])
    }

    pub fn departs(&self, entity: Entity) -> bool {
        self.departures.binary_search_by_key(&entity, |it| it.entity).is_ok()
    }

    pub fn sort(&mut self) {
        self.arrivals.sort_unstable_by_key(|it| it.entity.id);
        self.relinks.sort_unstable_by_key(|info| info.id);
        self.departures.sort_unstable();
        self.keys.sort_unstable();
        self.removed.sort_unstable();
    }

    /// Says which arrivals entered and which departures left, as two states alone cannot.
    pub fn mark_by_view(&mut self, by_view: impl Fn(Entity) -> bool) {
        self.arrivals.iter_mut().for_each(|it| it.by_view = by_view(it.entity.id));
        self.departures.iter_mut().for_each(|it| it.by_view = by_view(it.entity));
    }

    /// The entities that entered or left, in order.
    pub fn by_view(&self) -> Vec<Entity> {
        let entered = self.arrivals.iter().filter(|it| it.by_view).map(|it| it.entity.id);
        let left = self.departures.iter().filter(|it| it.by_view).map(|it| it.entity);
        let mut entities: Vec<_> = entered.chain(left).collect();
        entities.sort_unstable();
        entities
    }
}
