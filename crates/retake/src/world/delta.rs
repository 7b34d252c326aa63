//! Changes as owned data: what crosses threads, and what the coder reads and writes.

use std::ops::Range;

use super::ids::UsedIds;
use super::state::{RowId, State, Watch};
use crate::schema::layout::Word;
use crate::time::Stamp;
use crate::{Audience, Entity, EntityInfo, Error, Event, Key, Meta, Result};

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

/// What turns one state into another. Every list is in order of id, and has each id once.
#[derive(Default)]
pub(crate) struct Delta {
    /// With whether each entered the view, as opposed to being spawned.
    pub arrivals: Vec<(EntityInfo, bool)>,
    pub relinks: Vec<EntityInfo>,
    /// With whether each left the view. Their rows go with them, and are not in `removed`.
    pub departures: Vec<(Entity, bool)>,
    pub keys: Vec<(Key, Option<Audience>)>,
    pub removed: Vec<RowId>,
    pub added: Vec<Edit>,
    pub changed: Vec<Edit>,
    pub words: Vec<Word>,
}

/// The new value of a row.
pub(crate) struct Edit {
    pub id: RowId,
    /// Where the row probably is.
    pub hint: usize,
    pub span: Range<usize>,
}

impl Moment {
    /// Empties it, and keeps its memory.
    pub fn clear(&mut self) {
        self.gap = false;
        self.teleported.clear();
        self.stale.clear();
        self.events.clear();
        self.gone.clear();
        if !self.meta.is_empty() {
            self.meta.0.clear();
        }
    }

    /// Like `clone_from`, but sure to reuse memory.
    pub fn copy_from(&mut self, other: &Self) {
        (self.stamp, self.gap) = (other.stamp, other.gap);
        self.teleported.clone_from(&other.teleported);
        self.stale.clone_from(&other.stale);
        self.events.clone_from(&other.events);
        self.gone.clone_from(&other.gone);
        self.used_ids = other.used_ids;
        self.meta.clone_from(&other.meta);
    }
}

impl Step {
    /// Roughly the memory that it takes.
    pub fn bytes(&self) -> usize {
        let Self { moment, delta } = self;
        let event_words: usize = moment.events.iter().map(|event| event.words.len()).sum();
        size_of::<Self>()
            + (delta.words.len() + event_words + moment.teleported.len() + moment.stale.len()) * 8
            + (delta.added.len() + delta.changed.len() + delta.removed.len()) * size_of::<Edit>()
            + (delta.arrivals.len() + delta.relinks.len() + moment.gone.len())
                * size_of::<EntityInfo>()
            + (delta.departures.len() + delta.keys.len()) * size_of::<Key>()
            + moment.events.len() * size_of::<Event>()
    }
}

impl Delta {
    pub fn clear(&mut self) {
        self.arrivals.clear();
        self.relinks.clear();
        self.departures.clear();
        self.keys.clear();
        self.removed.clear();
        self.added.clear();
        self.changed.clear();
        self.words.clear();
    }

    pub fn is_empty(&self) -> bool {
        self.only_sets_rows() && self.added.is_empty() && self.changed.is_empty()
    }

    fn only_sets_rows(&self) -> bool {
        let entities = self.arrivals.len() + self.relinks.len() + self.departures.len();
        entities + self.keys.len() + self.removed.len() == 0
    }

    #[inline]
    pub fn row(&self, edit: &Edit) -> &[Word] {
        &self.words[edit.span.clone()]
    }

    /// Lists a row as changed if it `existed`, and else as added.
    #[inline(always)]
    pub fn push_row(&mut self, id: RowId, hint: usize, existed: bool, row: &[Word]) {
        let span = self.words.len()..self.words.len() + row.len();
        self.words.extend_from_slice(row);
        let list = if existed { &mut self.changed } else { &mut self.added };
        list.push(Edit { id, hint, span });
    }

    pub fn departs(&self, entity: Entity) -> bool {
        self.departures.binary_search_by_key(&entity, |departure| departure.0).is_ok()
    }

    pub fn sort(&mut self) {
        self.arrivals.sort_unstable_by_key(|(info, _)| info.id);
        self.relinks.sort_unstable_by_key(|info| info.id);
        self.departures.sort_unstable();
        self.keys.sort_unstable();
        self.removed.sort_unstable();
        self.added.sort_unstable_by_key(|edit| edit.id);
        self.changed.sort_unstable_by_key(|edit| edit.id);
    }

    /// Says which arrivals entered and which departures left, as two states alone cannot.
    pub fn mark_by_view(&mut self, by_view: impl Fn(Entity) -> bool) {
        self.arrivals.iter_mut().for_each(|(info, flag)| *flag = by_view(info.id));
        self.departures.iter_mut().for_each(|(entity, flag)| *flag = by_view(*entity));
    }

    /// The entities that entered or left, in order.
    pub fn by_view(&self) -> Vec<Entity> {
        let arrivals = self.arrivals.iter().map(|(info, flag)| (info.id, *flag));
        let all = arrivals.chain(self.departures.iter().copied());
        let mut entities: Vec<_> = all.filter(|each| each.1).map(|each| each.0).collect();
        entities.sort_unstable();
        entities
    }
}

impl State {
    /// Applies a delta that may come from a file. After an error, the state is of no use.
    pub fn apply(&mut self, delta: &Delta, watch: &mut impl Watch) -> Result<()> {
        if !delta.only_sets_rows() {
            self.restructure(delta, watch)?;
        }
        for edits in [&delta.added, &delta.changed] {
            for edit in edits {
                self.put(edit.id, self.slot(edit.id, edit.hint), delta.row(edit), watch)?;
            }
        }
        self.check_limits()
    }

    fn restructure(&mut self, delta: &Delta, watch: &mut impl Watch) -> Result<()> {
        self.reserve(delta.arrivals.len());
        for (info, by_view) in &delta.arrivals {
            if self.info(info.id).is_some() {
                return Err(info.id.blame(Error::invalid("it arrives twice")));
            }
            self.insert(info.clone(), *by_view, watch);
        }
        let mut moved = Vec::new();
        for info in &delta.relinks {
            moved.extend((self.parent(info.id) != info.parent).then_some(info.id));
            self.relink(info.clone(), watch)?;
        }
        for &(entity, by_view) in &delta.departures {
            self.delete(entity, by_view, watch)?;
        }
        for (key, gone) in &delta.keys {
            self.set_gone(key, *gone, watch);
        }
        for &id in &delta.removed {
            self.take(id, watch)?;
        }
        self.check_hierarchy(delta, &moved)
    }

    /// Fills `delta` with what turns this state into `new`, whose schema extends its own.
    pub fn diff(&self, new: &Self, delta: &mut Delta) {
        delta.clear();
        for info in new.infos() {
            match self.info(info.id) {
                None => delta.arrivals.push((info.clone(), false)),
                Some(old) if old != info => delta.relinks.push(info.clone()),
                Some(_) => {}
            }
        }
        let departed = self.infos().filter(|info| new.info(info.id).is_none());
        delta.departures.extend(departed.map(|info| (info.id, false)));
        let gone = new.gone.iter().filter(|(key, audience)| self.gone.get(key) != Some(audience));
        delta.keys.extend(gone.map(|(key, audience)| (key.clone(), Some(*audience))));
        let restored = self.gone.keys().filter(|key| !new.gone.contains_key(key));
        delta.keys.extend(restored.map(|key| (key.clone(), None)));
        for (id, slot, row) in new.all_rows() {
            let old = self.row(id, slot);
            if old != Some(row) {
                delta.push_row(id, slot, old.is_some(), row);
            }
        }
        let removed = self.all_rows().filter(|&(id, slot, _)| new.slot(id, slot).is_none());
        delta.removed.extend(removed.map(|(id, ..)| id).filter(|id| new.info(id.entity).is_some()));
        delta.sort();
    }

    /// Checks that a [`diff`](Self::diff) from this state gives no id to another thing.
    pub fn check_identities(&self, delta: &Delta) -> Result<()> {
        let is_reused =
            |new: &&EntityInfo| self.info(new.id).is_some_and(|old| !old.is_same_thing(new));
        let reused = delta.relinks.iter().find(is_reused);
        let reason = "the id now has another template or key, but an id names one thing for good";
        reused.map_or(Ok(()), |info| Err(info.id.blame(Error::invalid(reason))))
    }

    /// What would undo `delta`, once that is applied to this state.
    pub fn inverse(&self, delta: &Delta) -> Delta {
        let mut undo = Delta::default();
        undo.departures.extend(delta.arrivals.iter().map(|(info, by_view)| (info.id, *by_view)));
        undo.relinks.extend(delta.relinks.iter().filter_map(|info| self.info(info.id).cloned()));
        undo.keys
            .extend(delta.keys.iter().map(|(key, _)| (key.clone(), self.gone.get(key).copied())));
        for &(entity, by_view) in &delta.departures {
            undo.arrivals.extend(self.info(entity).map(|info| (info.clone(), by_view)));
            self.rows(entity).for_each(|(component, row)| {
                undo.push_row(RowId { component, entity }, 0, false, row)
            });
        }
        undo.removed.extend(
            delta.added.iter().map(|edit| edit.id).filter(|id| self.info(id.entity).is_some()),
        );
        let removed = delta.removed.iter().map(|&id| (id, 0, false));
        for (id, hint, stays) in
            removed.chain(delta.changed.iter().map(|edit| (edit.id, edit.hint, true)))
        {
            if let Some(row) = self.row(id, hint) {
                undo.push_row(id, hint, stays, row);
            }
        }
        undo.sort();
        undo
    }

    fn all_rows(&self) -> impl Iterator<Item = (RowId, usize, &[Word])> {
        self.columns.iter().enumerate().flat_map(|(component, column)| {
            let entities = column.entities.iter().enumerate();
            entities
                .map(move |(slot, &entity)| (RowId { component, entity }, slot, column.row(slot)))
        })
    }
}
