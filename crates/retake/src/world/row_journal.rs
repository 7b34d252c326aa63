//! Notes which rows change in a tick, with their new values as columns that a writer can share.
//!
//! A row that also changed in the tick before has its old value in that tick's columns, so what
//! keeps moving is never copied for the sake of a reader who may not come.

use std::ops::Range;
use std::sync::Arc;

use super::state::State;
use super::table::Table;
use crate::Entity;
use crate::diff::by_component::{ByComponent, Entry};
use crate::diff::row_list::{EntityRows, RowList};
use crate::row::rows::{BLOCK, RowId, RowRef, Rows};
use crate::schema::layout::{Layout, Word};

/// A row's mark is the mark of a tick plus one of these.
const CHANGED: u32 = 0;
const ADDED: u32 = 1;
/// Set more than once, so it may be as it was.
const DOUBTFUL: u32 = 2;
const MARKS_IN_A_TICK: u32 = 4;
/// Leaves room below for the tick before, and for rows that have no mark.
const FIRST_MARK: u32 = 2 * MARKS_IN_A_TICK;

/// How many lists may wait for writers to let go of them.
const RETIRED_LISTS: usize = 3;

pub(crate) struct RowJournal {
    /// That of the open tick.
    mark: u32,
    changed: RowList,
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
    /// There is one for each component that was touched.
    pub notes: ByComponent<RowNotes>,
}

pub(crate) struct RowNotes {
    is_touched: bool,
    /// In order of id once the tick has ended, as `removed` is.
    pub added: Vec<Entity>,
    pub removed: Vec<Entity>,
    /// Those that were removed or set again, whose net change is worked out at the end.
    doubtful: Vec<Entity>,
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
            notes: ByComponent::default(),
            retired: Vec::new(),
        }
    }
}

impl RowJournal {
    pub fn is_untouched(&self) -> bool {
        self.notes.is_empty()
    }

    /// Returns the mark for the new row.
    #[inline]
    pub fn add(&mut self, id: RowId, layout: &Arc<Layout>) -> u32 {
        touch(&mut self.notes, id.component, layout).added.push(id.entity);
        self.mark + ADDED
    }

    #[inline]
    pub fn replace_one(&mut self, component: usize, table: &mut Table, slot: usize, row: &[Word]) {
        let notes = touch(&mut self.notes, component, &table.rows.layout);
        if notes.note_change(self.mark, table, slot) {
            self.changed.entry(component, &table.rows.layout).push(table.entities[slot], row);
        }
        table.rows.replace(slot, row);
    }

    /// Replaces the rows from `first_slot` on with some of `source`, which all differ.
    #[inline]
    pub fn replace(
        &mut self,
        component: usize,
        table: &mut Table,
        first_slot: usize,
        source: &Rows,
        places: Range<usize>,
    ) {
        let notes = touch(&mut self.notes, component, &table.rows.layout);
        let list = self.changed.entry(component, &table.rows.layout);
        let slots = first_slot..first_slot + places.len();
        let just_changed = self.mark - MARKS_IN_A_TICK + CHANGED;
        let marks = &mut table.marks[slots.clone()];
        if marks.iter().fold(0, |bits, mark| bits | (mark ^ just_changed)) == 0 {
            marks.fill(self.mark + CHANGED);
            table.rows.assign(first_slot, source, places);
            return list.extend_from(&table.entities, &table.rows, slots);
        }
        let is_first = &mut [false; BLOCK][..slots.len()];
        for (slot, is_first) in slots.zip(&mut *is_first) {
            *is_first = notes.note_change(self.mark, table, slot);
        }
        table.rows.assign(first_slot, source, places);
        let mut start = first_slot;
        for run in is_first.chunk_by(|a, b| a == b) {
            if run[0] {
                list.extend_from(&table.entities, &table.rows, start..start + run.len());
            }
            start += run.len();
        }
    }

    /// Readies the memory for a block of changes that is likely to come next.
    pub fn expect_block(&mut self, component: usize, layout: &Arc<Layout>) {
        self.changed.entry(component, layout).prefetch_room(BLOCK);
    }

    pub fn remove(&mut self, component: usize, table: &Table, slot: usize) {
        let notes = touch(&mut self.notes, component, &table.rows.layout);
        if table.marks[slot] < self.mark {
            notes.keep_old(self.mark, table, slot);
            notes.removed.push(table.entities[slot]);
        }
        notes.doubtful.push(table.entities[slot]);
    }

    /// Ends the tick, moving its net changes to `out`.
    pub fn settle(&mut self, state: &mut State, out: &mut SettledRows) {
        for (component, notes) in self.notes.iter_mut() {
            if !notes.doubtful.is_empty() {
                let changed = self.changed.entry(component, notes.old.layout());
                notes.resolve_doubts(component, self.mark, state, changed, &out.changed);
            }
            notes.added.sort_unstable();
            notes.added.dedup();
        }
        std::mem::swap(&mut self.notes, &mut out.notes);
        self.notes.clear();
        std::mem::swap(&mut out.changed, &mut out.earlier);
        self.share_changed(&mut out.changed);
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
        self.changed.clear();
    }
}

#[inline(always)]
fn touch<'a>(
    notes: &'a mut ByComponent<RowNotes>,
    component: usize,
    layout: &Arc<Layout>,
) -> &'a mut RowNotes {
    let notes = notes.entry(component, layout);
    notes.is_touched = true;
    notes
}

impl RowNotes {
    /// Marks a row that is about to be replaced. True if it was as the tick had found it.
    #[inline]
    fn note_change(&mut self, tick_mark: u32, table: &mut Table, slot: usize) -> bool {
        let is_first = table.marks[slot] < tick_mark;
        if is_first {
            self.keep_old(tick_mark, table, slot);
            table.marks[slot] = tick_mark + CHANGED;
        } else if table.marks[slot] == tick_mark + CHANGED {
            table.marks[slot] = tick_mark + DOUBTFUL;
            self.doubtful.push(table.entities[slot]);
        }
        is_first
    }

    #[inline]
    fn keep_old(&mut self, tick_mark: u32, table: &Table, slot: usize) {
        if table.marks[slot] != tick_mark - MARKS_IN_A_TICK + CHANGED {
            self.old.extend_from(&table.entities, &table.rows, slot..slot + 1);
        }
    }

    /// Compares each doubtful row with how the tick found it.
    fn resolve_doubts(
        &mut self,
        component: usize,
        tick_mark: u32,
        state: &mut State,
        changed: &mut EntityRows,
        earlier: &RowList,
    ) {
        let Self { added, removed, doubtful, old, .. } = self;
        doubtful.sort_unstable();
        let is_doubtful = |entity: &Entity| doubtful.binary_search(entity).is_ok();
        // For now, `removed` is all of them that were there when the tick began.
        for place in (0..changed.entities().len()).rev() {
            if is_doubtful(&changed.entities()[place]) {
                removed.push(changed.entities()[place]);
                changed.swap_remove(place);
            }
        }
        removed.sort_unstable();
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
            is_touched: false,
            added: Vec::new(),
            removed: Vec::new(),
            doubtful: Vec::new(),
            old: EntityRows::new(layout),
        }
    }

    #[inline]
    fn layout(&self) -> &Arc<Layout> {
        self.old.layout()
    }

    #[inline]
    fn is_empty(&self) -> bool {
        !self.is_touched
    }

    fn clear(&mut self) {
        self.is_touched = false;
        self.added.clear();
        self.removed.clear();
        self.doubtful.clear();
        self.old.clear();
    }
}

impl SettledRows {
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
