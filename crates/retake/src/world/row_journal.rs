//! Notes which rows change in a tick, with their new values as columns that a writer can share.
//!
//! A row that also changed in the tick before has its old value in that tick's columns, so what
//! keeps moving is never copied for the sake of a reader who may not come.
//!
//! A played frame goes the other way round. Its list of changed rows trades values with the tables,
//! and is kept as the old ones, so nothing is copied or compared until someone reads the changes.

use std::ops::Range;
use std::sync::Arc;

use smallvec::SmallVec;

use super::state::State;
use super::table::Table;
use crate::Entity;
use crate::diff::by_component::{ByComponent, Entry};
use crate::diff::row_list::{EntityRows, RowList};
use crate::row::mask::RowMask;
use crate::row::rows::{RowId, RowRef, Rows};
use crate::schema::layout::{Layout, Word};

/// A row's mark is the mark of a tick plus one of these.
const CHANGED: u32 = 0;
const ADDED: u32 = 1;
/// Set more than once, so it may be as it was.
const DOUBTFUL: u32 = 2;
/// Its old value is in the list of exchanged rows.
const EXCHANGED: u32 = 3;
const MARKS_IN_A_TICK: u32 = 4;
/// Leaves room below for the tick before, and for rows that have no mark.
const FIRST_MARK: u32 = 2 * MARKS_IN_A_TICK;

/// How many lists may wait for writers to let go of them.
const RETIRED_LISTS: usize = 3;

pub(crate) struct RowJournal {
    /// That of the open tick.
    mark: u32,
    changed: RowList,
    exchanged: RowList,
    notes: ByComponent<RowNotes>,
    retired: Vec<Arc<RowList>>,
}

/// The net changes to rows in the last tick.
#[derive(Default)]
pub(crate) struct SettledRows {
    /// The new values of rows that were there before.
    pub changed: Arc<RowList>,
    /// The same for the tick before.
    earlier: Arc<RowList>,
    /// The old values of other rows that were there before. The tables may hold the same again.
    pub exchanged: RowList,
    pub notes: ByComponent<RowNotes>,
}

pub(crate) struct RowNotes {
    /// In order of id once the tick has ended, as `removed` is.
    pub added: Vec<Entity>,
    pub removed: Vec<Entity>,
    /// Those that were removed or set again, whose net change is worked out at the end.
    doubtful: Vec<Entity>,
    /// Whether any of them is among the changed or the exchanged rows.
    doubts_listed_rows: bool,
    /// The old values that the tick before does not have.
    old: EntityRows,
}

/// Finds old values fastest if they are asked for in order of id.
pub(crate) struct OldRows<'a> {
    sources: [(Option<&'a EntityRows>, usize); 2],
}

impl Default for RowJournal {
    fn default() -> Self {
        Self {
            mark: FIRST_MARK,
            changed: RowList::default(),
            exchanged: RowList::default(),
            notes: ByComponent::default(),
            retired: Vec::new(),
        }
    }
}

impl RowJournal {
    pub fn is_untouched(&self) -> bool {
        self.notes.is_empty() && self.changed.is_empty() && self.exchanged.is_empty()
    }

    /// Returns the mark for the new rows.
    #[inline]
    pub fn add(&mut self, component: usize, entities: &[Entity], layout: &Arc<Layout>) -> u32 {
        self.notes.entry(component, layout).added.extend_from_slice(entities);
        self.mark + ADDED
    }

    #[inline]
    pub fn replace_one(&mut self, component: usize, table: &mut Table, slot: usize, row: &[Word]) {
        if table.marks[slot] == just_changed(self.mark)
            || note_change(&mut self.notes, self.mark, component, table, slot)
        {
            table.marks[slot] = self.mark + CHANGED;
            let list = self.changed.entry(component, &table.rows.layout);
            list.push_and_replace(table.entities[slot], row, &mut table.rows, slot);
        } else {
            table.rows.replace(slot, row);
        }
    }

    /// Replaces the rows from `first_slot` on with up to a block of those of `source`.
    #[inline]
    pub fn replace(
        &mut self,
        component: usize,
        table: &mut Table,
        first_slot: usize,
        source: &Rows,
        places: Range<usize>,
    ) {
        let Self { mark, changed: lists, notes, .. } = self;
        let (list, count) = (lists.entry(component, &table.rows.layout), places.len());
        list.prefetch_room(0, count);
        let changed = table.rows.differences(first_slot, source, places.clone());
        if changed.is_empty() {
            return;
        }
        list.prefetch_room(1, count);
        let (span, steady_mark) = (changed.span(), just_changed(*mark));
        let marks = &table.marks[first_slot..][..span.end];
        let unsteady = match marks.iter().fold(0, |bits, mark| bits | (mark ^ steady_mark)) {
            0 => RowMask::default(),
            _ => changed.filter(|row| marks[row] != steady_mark),
        };
        let repeated =
            unsteady.filter(|row| !note_change(notes, *mark, component, table, first_slot + row));
        if table.rows.layout.root.width.is_some() {
            // One copy is quicker than several that leave out the rows which are the same.
            let places = places.start + span.start..places.start + span.end;
            table.rows.assign(first_slot + span.start, source, places);
        } else {
            for run in changed.runs(places.start) {
                table.rows.assign(first_slot + run.start - places.start, source, run);
            }
        }
        list.prefetch_room(2, count);
        for slots in changed.without(repeated).runs(first_slot) {
            table.marks[slots.clone()].fill(*mark + CHANGED);
            list.extend_from(&table.entities, &table.rows, slots);
        }
    }

    /// The lowest mark of this tick and the one for exchanged rows, unless it has a list of those.
    #[inline]
    pub fn marks_for_exchange(&self) -> Option<[u32; 2]> {
        self.exchanged.is_empty().then_some([self.mark, self.mark + EXCHANGED])
    }

    /// Takes the old values of the rows that were exchanged, and leaves an empty list.
    #[inline]
    pub fn keep_exchanged(&mut self, old: &mut RowList) {
        self.exchanged.clear();
        std::mem::swap(&mut self.exchanged, old);
    }

    pub fn remove(&mut self, component: usize, table: &Table, slot: usize) {
        let (notes, mark) = (self.notes.entry(component, &table.rows.layout), table.marks[slot]);
        if mark < self.mark {
            if mark != just_changed(self.mark) {
                notes.keep_old(table, slot);
            }
            notes.removed.push(table.entities[slot]);
        }
        notes.doubtful.push(table.entities[slot]);
        notes.doubts_listed_rows |= mark >= self.mark && mark != self.mark + ADDED;
    }

    /// Notes how a component's table differs from the one in `old`, which it is about to replace.
    pub fn note_swap(&mut self, component: usize, old: &State, new: &mut Table) {
        let (Table { entities, rows, marks, .. }, before) = (new, &old.tables[component]);
        if before.entities.is_empty() {
            if !entities.is_empty() {
                marks.fill(self.add(component, entities, &rows.layout));
            }
            return;
        }
        marks.fill(0);
        let mut is_kept = SmallVec::<[bool; 256]>::from_elem(false, before.entities.len());
        for (places, slot) in old.runs(component, entities) {
            let Some(slot) = slot else {
                marks[places.clone()].fill(self.add(component, &entities[places], &rows.layout));
                continue;
            };
            is_kept[slot..][..places.len()].fill(true);
            for slots in before.rows.differences(slot, rows, places.clone()).runs(slot) {
                let first = places.start + slots.start - slot;
                marks[first..][..slots.len()].fill(self.mark + EXCHANGED);
                let old_values = self.exchanged.entry(component, &rows.layout);
                old_values.extend_from(&before.entities, &before.rows, slots);
            }
        }
        for slot in (0..is_kept.len()).filter(|&slot| !is_kept[slot]) {
            self.remove(component, before, slot);
        }
    }

    /// Ends the tick, moving its net changes to `out`.
    pub fn settle(&mut self, state: &mut State, out: &mut SettledRows) {
        let Self { mark, changed, exchanged, notes, .. } = self;
        notes.for_each_mut(|component, notes| {
            if !notes.doubtful.is_empty() {
                notes.unlist_doubtful(changed.get_mut(component), exchanged.get_mut(component));
                notes.resolve_doubts(component, *mark, state, changed, &out.changed);
            }
            notes.added.sort_unstable();
            notes.added.dedup();
        });
        std::mem::swap(&mut self.exchanged, &mut out.exchanged);
        self.exchanged.clear();
        if !(self.notes.is_unused() && out.notes.is_unused()) {
            std::mem::swap(&mut self.notes, &mut out.notes);
            self.notes.clear();
        }
        std::mem::swap(&mut out.changed, &mut out.earlier);
        if !(self.changed.is_unused() && out.changed.is_unused()) {
            self.share_changed(&mut out.changed);
            self.changed.clear();
        }
        self.mark = self.mark.checked_add(MARKS_IN_A_TICK).unwrap_or_else(|| {
            state.tables.iter_mut().for_each(|table| table.marks.fill(0));
            FIRST_MARK
        });
    }

    /// Puts the open list in place of `shared`, and goes on in memory that no writer still reads.
    fn share_changed(&mut self, shared: &mut Arc<RowList>) {
        if Arc::get_mut(shared).is_none() {
            let free = self.retired.iter_mut().position(|list| Arc::get_mut(list).is_some());
            let free = free.map_or_else(Arc::default, |index| self.retired.remove(index));
            if self.retired.len() == RETIRED_LISTS {
                self.retired.remove(0);
            }
            self.retired.push(std::mem::replace(shared, free));
        }
        if let Some(list) = Arc::get_mut(shared) {
            std::mem::swap(list, &mut self.changed);
        }
    }
}

/// The mark of a row whose value is among the changes of the tick before.
#[inline(always)]
fn just_changed(tick_mark: u32) -> u32 {
    tick_mark - MARKS_IN_A_TICK + CHANGED
}

/// Notes a row that is about to be replaced, and did not change in the tick before or has been touched
/// since. True if it is as this tick found it.
fn note_change(
    notes: &mut ByComponent<RowNotes>,
    tick_mark: u32,
    component: usize,
    table: &mut Table,
    slot: usize,
) -> bool {
    let is_first = table.marks[slot] < tick_mark;
    if is_first {
        notes.entry(component, &table.rows.layout).keep_old(table, slot);
    } else if table.marks[slot] == tick_mark + CHANGED {
        table.marks[slot] = tick_mark + DOUBTFUL;
        let notes = notes.entry(component, &table.rows.layout);
        notes.doubtful.push(table.entities[slot]);
        notes.doubts_listed_rows = true;
    }
    is_first
}

impl RowNotes {
    #[inline]
    fn keep_old(&mut self, table: &Table, slot: usize) {
        self.old.extend_from(&table.entities, &table.rows, slot..slot + 1);
    }

    /// Takes the doubtful rows out of the tick's lists. `removed` is then all of them that were there
    /// when the tick began.
    fn unlist_doubtful(
        &mut self,
        changed: Option<&mut EntityRows>,
        exchanged: Option<&mut EntityRows>,
    ) {
        self.doubtful.sort_unstable();
        for (list, has_old_values) in [(changed, false), (exchanged, true)] {
            let Some(list) = list.filter(|_| self.doubts_listed_rows) else { continue };
            for place in (0..list.entities().len()).rev() {
                if self.doubtful.binary_search(&list.entities()[place]).is_ok() {
                    self.removed.push(list.entities()[place]);
                    if has_old_values {
                        self.old.extend_from(list.entities(), list.rows(), place..place + 1);
                    }
                    list.swap_remove(place);
                }
            }
        }
        self.removed.sort_unstable();
    }

    /// Compares each doubtful row with how the tick found it.
    fn resolve_doubts(
        &mut self,
        component: usize,
        tick_mark: u32,
        state: &mut State,
        changed: &mut RowList,
        earlier: &RowList,
    ) {
        let Self { added, removed, doubtful, old, .. } = self;
        let is_doubtful = |entity: &Entity| doubtful.binary_search(entity).is_ok();
        added.retain(|&entity| {
            let is_there = || state.look_up(RowId { component, entity }).is_some();
            !is_doubtful(&entity) || (removed.binary_search(&entity).is_err() && is_there())
        });
        let (mut old, mut next) = (OldRows::new(Some(old), earlier.get(component)), 0);
        removed.retain(|&entity| {
            let Some(slot) = state.slot(RowId { component, entity }, next) else { return true };
            let table = &mut state.tables[component];
            table.marks[slot] = 0;
            if old.find(entity) != Some(table.rows.get(slot)) {
                table.marks[slot] = tick_mark + CHANGED;
                let changed = changed.entry(component, &table.rows.layout);
                changed.extend_from(&table.entities, &table.rows, slot..slot + 1);
            }
            next = slot + 1;
            false
        });
    }
}

impl Entry for RowNotes {
    fn new(layout: &Arc<Layout>) -> Self {
        Self {
            added: Vec::new(),
            removed: Vec::new(),
            doubtful: Vec::new(),
            doubts_listed_rows: false,
            old: EntityRows::new(layout),
        }
    }

    #[inline]
    fn layout(&self) -> &Arc<Layout> {
        self.old.layout()
    }

    #[inline]
    fn is_empty(&self) -> bool {
        self.added.is_empty() && self.doubtful.is_empty() && self.old.is_empty()
    }

    fn clear(&mut self) {
        self.doubts_listed_rows = false;
        self.added.clear();
        self.removed.clear();
        self.doubtful.clear();
        self.old.clear();
    }
}

impl SettledRows {
    /// The components that may have changes, in order.
    pub fn components(&self) -> impl Iterator<Item = usize> {
        let mut noted = self.notes.iter().map(|(component, _)| component).peekable();
        let mut listed = [&*self.changed, &self.exchanged]
            .map(|list| list.iter().map(|(component, _)| component).peekable());
        std::iter::from_fn(move || {
            let [changed, exchanged] = &mut listed;
            let next =
                *[noted.peek(), changed.peek(), exchanged.peek()].into_iter().flatten().min()?;
            noted.next_if_eq(&next);
            changed.next_if_eq(&next);
            exchanged.next_if_eq(&next);
            Some(next)
        })
    }

    pub fn old_rows(&self, component: usize) -> OldRows<'_> {
        let kept = self.notes.get(component).map(|notes| &notes.old);
        OldRows::new(kept, self.earlier.get(component))
    }
}

impl<'a> OldRows<'a> {
    fn new(kept: Option<&'a EntityRows>, earlier: Option<&'a EntityRows>) -> Self {
        Self { sources: [(kept, 0), (earlier, 0)] }
    }

    /// How a row that changed or was removed had been.
    #[inline]
    pub fn find(&mut self, entity: Entity) -> Option<RowRef<'a>> {
        self.sources.iter_mut().find_map(|(rows, next)| rows.as_ref()?.find_after(entity, next))
    }
}

#[cfg(test)]
mod tests {
    use crate::{Replicate, Schema, World};

    #[derive(Replicate, Default)]
    struct Count(u32);

    #[test]
    fn old_values_stay_right_when_the_marks_run_out() {
        let mut world = World::new(&Schema::builder().component::<Count>().build().unwrap());
        world.journal.rows.mark = u32::MAX - 4 * super::MARKS_IN_A_TICK + 1;
        let entity = world.spawn("counter");
        for count in 0..10 {
            world.set(entity, &Count(count)).unwrap();
            let changes: Vec<_> = world.end_tick().changes().of::<Count>().collect();
            let [(_, old, new)] = &changes[..] else { panic!("{} changes", changes.len()) };
            let read = |value: &Option<Count>| value.as_ref().map(|value| value.0);
            assert_eq!((read(old), read(new)), (count.checked_sub(1), Some(count)));
        }
    }
}
