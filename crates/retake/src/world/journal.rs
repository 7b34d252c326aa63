//! Keeps the old value of whatever changes in a tick, and nets that out at its end.

use std::cmp::Reverse;
use std::ops::Range;

use foldhash::HashMap;

use super::hierarchy::Depths;
use super::state::{RowId, State, Watch};
use crate::schema::layout::Word;
use crate::{Audience, Entity, EntityInfo, Key};

/// The tick in progress.
#[derive(Clone, Default)]
pub(crate) struct Journal {
    /// Counts the ticks ended. A row marked with `epoch + 1` has been noted in this one.
    epoch: u64,
    /// In the order first touched, which is mostly that of their ids.
    passages: Vec<Passage>,
    places: HashMap<Entity, usize>,
    keys: HashMap<Key, Option<Audience>>,
    rows: OldRows,
    /// How entities were when the tick began. Apart, so that a spawn takes no room for one.
    olds: Vec<Option<EntityInfo>>,
}

#[derive(Clone)]
struct Passage {
    id: Entity,
    /// Its place in `olds`, unless it is new.
    old: Option<usize>,
    /// Whether its latest arrival or departure was an entering or a leaving.
    by_view: bool,
}

/// The net changes of the last tick, in the order that hosts are told of them.
#[derive(Clone, Default)]
pub(crate) struct Settled {
    pub arrivals: Vec<(Entity, bool)>,
    /// As they were before.
    pub relinks: Vec<EntityInfo>,
    pub keys: Vec<Key>,
    pub rows: OldRows,
    pub departures: Vec<(EntityInfo, bool)>,
}

#[derive(Clone, Default)]
pub(crate) struct OldRows {
    /// The components that have notes.
    pub touched: Vec<usize>,
    pub columns: Vec<OldColumn>,
}

#[derive(Clone, Default)]
pub(crate) struct OldColumn {
    pub notes: Vec<Note>,
    pub words: Vec<Word>,
    /// Whether some row was touched twice or removed, so that a note may be no change at all.
    tangled: bool,
    unsorted: bool,
}

#[derive(Clone)]
pub(crate) struct Note {
    pub entity: Entity,
    /// Where its old words start. No two notes share one, so this is also their order in time.
    start: usize,
    /// How many there are, or [`ABSENT`] if the row was added.
    length: u32,
    hint: u32,
}

const ABSENT: u32 = u32::MAX;

impl Note {
    /// Where the row probably is.
    #[inline]
    pub fn hint(&self) -> usize {
        self.hint as usize
    }

    /// Where its old words are, if it had any.
    #[inline]
    pub fn old(&self) -> Option<Range<usize>> {
        (self.length != ABSENT).then(|| self.start..self.start + self.length as usize)
    }
}

impl Watch for Journal {
    fn entity(&mut self, id: Entity, old: Option<&EntityInfo>, by_view: Option<bool>) {
        let place = *self.places.entry(id).or_insert(self.passages.len());
        if place == self.passages.len() {
            self.passages.push(Passage { id, old: old.map(|_| self.olds.len()), by_view: false });
            self.olds.extend(old.cloned().map(Some));
        }
        let passage = &mut self.passages[place];
        passage.by_view = by_view.unwrap_or(passage.by_view);
    }

    fn key(&mut self, key: &Key, old: Option<Audience>) {
        self.keys.entry(key.clone()).or_insert(old);
    }

    #[inline(always)]
    fn row(&mut self, id: RowId, slot: usize, old: Option<&[Word]>, noted: Option<&mut u64>) {
        let column = match self.rows.columns.get_mut(id.component) {
            Some(column) if !column.notes.is_empty() => column,
            _ => self.rows.touch(id.component),
        };
        column.note(id.entity, slot, old, noted.map(|noted| (noted, self.epoch)));
    }
}

impl Journal {
    /// The notes on a component that has changed in this tick, and the epoch to make more with.
    #[inline]
    pub fn touched_column(&mut self, component: usize) -> Option<(&mut OldColumn, u64)> {
        let column = self.rows.columns.get_mut(component).filter(|it| !it.notes.is_empty())?;
        Some((column, self.epoch))
    }

    /// How the entity was when the tick began, if it has been touched since.
    pub fn before(&self, entity: Entity) -> Option<&EntityInfo> {
        if self.olds.is_empty() {
            return None;
        }
        self.olds[self.passages[*self.places.get(&entity)?].old?].as_ref()
    }

    /// Whether nothing has been touched in this tick.
    pub fn is_untouched(&self) -> bool {
        self.passages.is_empty() && self.keys.is_empty() && self.rows.touched.is_empty()
    }

    /// Ends the tick, moving what is left of its changes to `out`.
    pub fn settle(&mut self, state: &State, out: &mut Settled) {
        self.epoch += 1;
        self.settle_entities(state, out);
        out.keys.clear();
        let keys = self.keys.drain().filter(|(key, old)| state.gone.get(key) != old.as_ref());
        out.keys.extend(keys.map(|(key, _)| key));
        out.keys.sort_unstable();
        std::mem::swap(&mut self.rows, &mut out.rows);
        for component in self.rows.touched.drain(..) {
            let column = &mut self.rows.columns[component];
            column.notes.clear();
            column.words.clear();
            (column.tangled, column.unsorted) = (false, false);
        }
        out.rows.touched.sort_unstable();
        for &component in &out.rows.touched {
            out.rows.columns[component].settle(component, state);
        }
    }

    fn settle_entities(&mut self, state: &State, out: &mut Settled) {
        out.arrivals.clear();
        out.relinks.clear();
        out.departures.clear();
        if self.passages.is_empty() {
            return;
        }
        let kept = (self.passages.len() * 4).clamp(1 << 10, 1 << 16);
        for Passage { id, old, by_view } in self.passages.drain(..) {
            match (old.and_then(|place| self.olds[place].take()), state.info(id)) {
                (None, Some(_)) => out.arrivals.push((id, by_view)),
                (Some(old), None) => out.departures.push((old, by_view)),
                (Some(old), Some(new)) if old != *new => out.relinks.push(old),
                _ => {}
            }
        }
        self.olds.clear();
        self.places.clear();
        // Clearing costs the capacity, so a level load must not tax every later tick.
        self.places.shrink_to(kept);
        self.passages.shrink_to(kept);
        self.olds.shrink_to(kept);
        sort_by_depth(&mut out.arrivals, |&(id, _)| id, |&(id, _)| state.parent(id), |depth| depth);
        sort_by_depth(&mut out.departures, |(info, _)| info.id, |(info, _)| info.parent, Reverse);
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

impl OldRows {
    /// Readies a column for its first note of the tick.
    fn touch(&mut self, component: usize) -> &mut OldColumn {
        if self.columns.len() <= component {
            self.columns.resize_with(component + 1, OldColumn::default);
        }
        self.touched.push(component);
        &mut self.columns[component]
    }
}

impl OldColumn {
    /// `noted` is the row's mark with the journal's epoch, unless the row is being removed.
    #[inline(always)]
    pub fn note(
        &mut self,
        entity: Entity,
        slot: usize,
        old: Option<&[Word]>,
        noted: Option<(&mut u64, u64)>,
    ) {
        let again = noted.map(|(noted, epoch)| std::mem::replace(noted, epoch + 1) == epoch + 1);
        self.tangled |= again != Some(false);
        if again == Some(true) {
            return;
        }
        let start = self.words.len();
        self.words.extend_from_slice(old.filter(|old| !old.is_empty()).unwrap_or(&[0]));
        self.unsorted |= self.notes.last().is_some_and(|last| last.entity > entity);
        let length = old.map_or(ABSENT, |old| old.len() as u32);
        self.notes.push(Note { entity, start, length, hint: slot as u32 });
    }

    fn settle(&mut self, component: usize, state: &State) {
        if self.unsorted {
            self.notes.sort_unstable_by_key(|note| (note.entity, note.start));
        }
        if self.tangled {
            self.notes.dedup_by_key(|note| note.entity);
            self.notes.retain(|note| {
                let old = note.old().map(|span| &self.words[span]);
                old != state.row(RowId { component, entity: note.entity }, note.hint())
            });
        }
    }
}
