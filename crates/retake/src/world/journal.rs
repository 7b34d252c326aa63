//! Notes whatever changes in a tick, and nets that out at its end.

use std::cmp::Reverse;
use std::ops::Range;
use std::sync::Arc;

use foldhash::HashMap;

use super::hierarchy::Depths;
use super::row_journal::{RowJournal, SettledRows};
use super::state::{State, Watch};
use super::table::Table;
use crate::diff::delta::Crossing;
use crate::diff::row_list::RowList;
use crate::row::mask::BLOCK;
use crate::row::rows::Rows;
use crate::schema::layout::{Layout, Word};
use crate::{Audience, Entity, EntityInfo, Key, Result};

/// The tick in progress.
#[derive(Default)]
pub(crate) struct Journal {
    /// Those that have only arrived. They join the others once anything else
    /// befalls an entity, so loading a level needs no index.
    newcomers: Vec<Arrival>,
    /// In the order first touched, which is mostly that of their ids.
    lifecycle_changes: Vec<LifecycleChange>,
    places: HashMap<Entity, usize>,
    keys: HashMap<Key, Option<Audience>>,
    pub rows: RowJournal,
    /// How entities were when the tick began. Apart, so that a spawn takes no room for one.
    olds: Vec<Option<EntityInfo>>,
}

/// An id, and below it a bit for whether it entered the view. A level has a million of these.
#[derive(Clone, Copy)]
pub(crate) struct Arrival(u64);

impl Arrival {
    fn new(entity: Entity, by_view: bool) -> Self {
        Self((entity.0 << 1) | u64::from(by_view))
    }

    pub fn entity(self) -> Entity {
        Entity(self.0 >> 1)
    }

    pub fn by_view(self) -> bool {
        self.0 & 1 == 1
    }
}

#[derive(Clone)]
struct LifecycleChange {
    id: Entity,
    /// Its place in `olds`, unless it is new.
    old: Option<usize>,
    /// Whether its latest arrival or departure was an entering or a leaving.
    by_view: bool,
}

/// The net changes of the last tick, in the order that hosts are told of them.
#[derive(Default)]
pub(crate) struct Settled {
    pub arrivals: Vec<Arrival>,
    /// As they were before.
    pub relinks: Vec<EntityInfo>,
    pub keys: Vec<Key>,
    pub rows: SettledRows,
    pub departures: Vec<Crossing<EntityInfo>>,
}

impl Watch for Journal {
    fn entity(&mut self, id: Entity, old: Option<&EntityInfo>, by_view: Option<bool>) {
        if old.is_none() && !self.places.contains_key(&id) {
            return self.newcomers.push(Arrival::new(id, by_view == Some(true)));
        }
        for arrival in self.newcomers.drain(..) {
            let (id, by_view) = (arrival.entity(), arrival.by_view());
            self.places.insert(id, self.lifecycle_changes.len());
            self.lifecycle_changes.push(LifecycleChange { id, old: None, by_view });
        }
        let place = *self.places.entry(id).or_insert(self.lifecycle_changes.len());
        if place == self.lifecycle_changes.len() {
            self.lifecycle_changes.push(LifecycleChange {
                id,
                old: old.map(|_| self.olds.len()),
                by_view: false,
            });
            self.olds.extend(old.cloned().map(Some));
        }
        let change = &mut self.lifecycle_changes[place];
        change.by_view = by_view.unwrap_or(change.by_view);
    }

    fn key(&mut self, key: &Key, old: Option<Audience>) {
        self.keys.entry(key.clone()).or_insert(old);
    }

    #[inline]
    fn add_rows(&mut self, component: usize, entities: &[Entity], layout: &Arc<Layout>) -> u32 {
        self.rows.add(component, entities, layout)
    }

    #[inline]
    fn replace_row(&mut self, component: usize, table: &mut Table, slot: usize, row: &[Word]) {
        self.rows.replace_one(component, table, slot, row);
    }

    #[inline]
    fn replace_rows(
        &mut self,
        component: usize,
        table: &mut Table,
        first_slot: usize,
        source: &Rows,
        places: Range<usize>,
    ) {
        for start in places.clone().step_by(BLOCK) {
            let (slot, block) =
                (first_slot + start - places.start, start..places.end.min(start + BLOCK));
            self.rows.replace(component, table, slot, source, block);
        }
    }

    fn remove_row(&mut self, component: usize, table: &Table, slot: usize) {
        self.rows.remove(component, table, slot);
    }

    /// The first list of a tick trades values with the tables, and becomes the record of the old ones.
    #[inline]
    fn absorb_rows(&mut self, state: &mut State, rows: &mut RowList) -> Result<()> {
        let Some(marks) = self.rows.marks_for_exchange() else { return state.put_list(rows, self) };
        let mut first_error = None;
        rows.for_each_mut(|component, rows| {
            if let Err(error) = state.exchange_rows(component, rows, marks, self) {
                first_error.get_or_insert(error);
            }
        });
        self.rows.keep_exchanged(rows);
        first_error.map_or(Ok(()), Err)
    }
}

impl Journal {
    /// How the entity was when the tick began, if it has been touched since.
    pub fn before(&self, entity: Entity) -> Option<&EntityInfo> {
        if self.olds.is_empty() {
            return None;
        }
        self.olds[self.lifecycle_changes[*self.places.get(&entity)?].old?].as_ref()
    }

    /// Whether nothing has been touched in this tick.
    pub fn is_untouched(&self) -> bool {
        self.newcomers.is_empty()
            && self.lifecycle_changes.is_empty()
            && self.keys.is_empty()
            && self.rows.is_untouched()
    }

    /// Ends the tick, moving what is left of its changes to `out`.
    pub fn settle(&mut self, state: &mut State, out: &mut Settled) {
        self.settle_entities(state, out);
        out.keys.clear();
        if !self.keys.is_empty() {
            let keys = self.keys.drain().filter(|(key, old)| state.gone.get(key) != old.as_ref());
            out.keys.extend(keys.map(|(key, _)| key));
            out.keys.sort_unstable();
        }
        self.rows.settle(state, &mut out.rows);
    }

    fn settle_entities(&mut self, state: &State, out: &mut Settled) {
        out.arrivals.clear();
        out.relinks.clear();
        out.departures.clear();
        if self.newcomers.is_empty() && self.lifecycle_changes.is_empty() {
            return;
        }
        std::mem::swap(&mut self.newcomers, &mut out.arrivals);
        let kept = (self.lifecycle_changes.len() * 4).clamp(1 << 10, 1 << 16);
        for LifecycleChange { id, old, by_view } in self.lifecycle_changes.drain(..) {
            match (old.and_then(|place| self.olds[place].take()), state.info(id)) {
                (None, Some(_)) => out.arrivals.push(Arrival::new(id, by_view)),
                (Some(old), None) => out.departures.push(Crossing { entity: old, by_view }),
                (Some(old), Some(new)) if old != *new => out.relinks.push(old),
                _ => {}
            }
        }
        self.olds.clear();
        self.places.clear();
        // Clearing costs the capacity, so a level load must not tax every later tick.
        self.places.shrink_to(kept);
        self.lifecycle_changes.shrink_to(kept);
        self.olds.shrink_to(kept);
        self.newcomers.shrink_to(kept);
        sort_by_depth(
            &mut out.arrivals,
            |it| it.entity(),
            |it| state.parent(it.entity()),
            |depth| depth,
        );
        sort_by_depth(&mut out.departures, |it| it.entity.id, |it| it.entity.parent, Reverse);
        sort_relinks(&mut out.relinks, state);
    }
}

/// Sorts by the number of ancestors in the list itself, and then by id.
fn sort_by_depth<T, R: Ord>(
    list: &mut [T],
    id: impl Fn(&T) -> Entity,
    parent: impl Fn(&T) -> Option<Entity>,
    rank: impl Fn(usize) -> R,
) {
    list.sort_unstable_by_key(&id);
    if list.len() < 2 || list.iter().all(|each| parent(each).is_none()) {
        return;
    }
    let links: Vec<_> = list.iter().map(|each| (id(each), parent(each))).collect();
    let find = |entity| links.binary_search_by_key(&entity, |link| link.0).ok();
    let listed_parent = |entity| links[find(entity)?].1.filter(|&parent| find(parent).is_some());
    let mut depths = Depths::new(links.len(), listed_parent);
    list.sort_by_cached_key(|each| rank(depths.of(id(each)).unwrap_or(0)));
}

/// Moves nearer the root come first, so that a host never makes a cycle on the way.
fn sort_relinks(relinks: &mut [EntityInfo], state: &State) {
    relinks.sort_unstable_by_key(|old| old.id);
    // No other relink can be part of a cycle, so those go last.
    let moves_family =
        |old: &EntityInfo| old.parent != state.parent(old.id) && state.has_children(old.id);
    let several = relinks.iter().filter(|old| moves_family(old)).nth(1).is_some();
    let mut depths = Depths::new(state.len(), |entity| state.parent(entity));
    relinks.sort_by_cached_key(|old| match moves_family(old) {
        true if several => depths.of(old.id).unwrap_or(0),
        true => 0,
        false => usize::MAX,
    });
}
