//! Adds, replaces and removes a state's rows.

use std::ops::Range;

use super::state::{State, Watch, absent};
use super::table::{LARGE, ROW_OVERHEAD};
use crate::diff::row_list::{EntityRows, RowList};
use crate::row::mask::BLOCK;
use crate::row::processor::with_wide_vectors;
use crate::row::rows::{RowId, Rows};
use crate::schema::layout::Word;
use crate::{Entity, Result};

/// So many rows are exchanged sooner one by one than by looking for runs.
const FEW: usize = 16;

impl State {
    /// Finds a row that is about to be set.
    #[inline(always)]
    pub fn slot_to_set(&mut self, id: RowId) -> Option<usize> {
        let table = &self.tables[id.component];
        if table.entities.get(table.next) == Some(&id.entity) {
            return Some(table.next);
        }
        let slot = table.guess(id.entity).or_else(|| self.look_up_and_remember(id))?;
        self.tables[id.component].note_jump(slot);
        Some(slot)
    }

    fn look_up_and_remember(&mut self, id: RowId) -> Option<usize> {
        let slot = self.recorded_slot(id)?;
        self.tables[id.component].remember(slot);
        Some(slot)
    }

    /// Checks that the world may hold a row of `words` in place of any at `slot`.
    #[inline(always)]
    pub fn check_room(&self, component: usize, slot: Option<usize>, words: usize) -> Result<()> {
        let old = slot.map_or(0, |slot| self.tables[component].rows.length(slot) + ROW_OVERHEAD);
        let total = self.words + words + ROW_OVERHEAD - old;
        self.schema.limits().check_world_words(total as u64).map(drop)
    }

    /// Whether the world could hold all these rows besides those that it has.
    pub fn has_room_for(&self, rows: &Rows) -> bool {
        let words = rows.words() + rows.len * (rows.layout.root.default.len() + ROW_OVERHEAD);
        self.schema.limits().check_world_words((self.words + words) as u64).is_ok()
    }

    /// Adds or replaces a row, whose `slot` has been looked up.
    #[inline]
    pub fn put(
        &mut self,
        id: RowId,
        slot: Option<usize>,
        row: &[Word],
        watch: &mut impl Watch,
    ) -> Result<()> {
        let Some(slot) = slot else {
            if self.make_slots(id.component, &[id.entity], watch) == 0 {
                return Err(absent(id.entity));
            }
            self.tables[id.component].rows.push(row);
            self.words += row.len() + ROW_OVERHEAD;
            return Ok(());
        };
        let gathers = self.tables[id.component].gathers(1);
        let slot = self.visit(id.component, slot, &[id.entity], gathers).start;
        let table = &mut self.tables[id.component];
        if !table.rows.holds(slot, row) {
            self.words = self.words + row.len() - table.rows.length(slot);
            watch.replace_row(id.component, table, slot, row);
        }
        Ok(())
    }

    /// Adds or replaces a row of `source` for each of `entities` from the place `first` on.
    ///
    /// An entity that is absent does not stop the others, and the first is reported.
    #[inline]
    pub fn put_rows(
        &mut self,
        component: usize,
        entities: &[Entity],
        source: &Rows,
        first: usize,
        watch: &mut impl Watch,
    ) -> Result<()> {
        let table = &self.tables[component];
        let (words_before, gathers) = (table.words(), table.gathers(entities.len()));
        let (mut place, mut first_absent) = (first, None);
        while let rest @ &[entity, ..] = &entities[place..] {
            if let Some(slot) = self.slot_to_set(RowId { component, entity }) {
                let slots = self.visit(component, slot, rest, gathers);
                let places = place..place + slots.len();
                place = places.end;
                let table = &mut self.tables[component];
                watch.replace_rows(component, table, slots.start, source, places);
                continue;
            }
            let count = self.make_slots(component, rest, watch);
            if count == 0 {
                first_absent.get_or_insert(entity);
            }
            self.tables[component].rows.extend_from(source, place..place + count);
            place += count.max(1);
        }
        self.words = self.words + self.tables[component].words() - words_before;
        first_absent.map_or(Ok(()), |entity| Err(absent(entity)))
    }

    #[inline]
    pub(super) fn put_list(&mut self, list: &RowList, watch: &mut impl Watch) -> Result<()> {
        list.iter().try_for_each(|(component, rows)| {
            self.put_rows(component, rows.entities(), rows.rows(), 0, watch)
        })
    }

    /// Like [`put_rows`](Self::put_rows) for rows that are new. A large list gives up its memory.
    pub(super) fn move_rows_in(
        &mut self,
        component: usize,
        list: &mut EntityRows,
        watch: &mut impl Watch,
    ) -> Result<()> {
        let table = &self.tables[component];
        if list.entities().len() < LARGE
            || !table.entities.is_empty()
            || !table.rows.has_columns_of(list.rows())
        {
            return self.put_rows(component, list.entities(), list.rows(), 0, watch);
        }
        let (entities, rows) = list.take();
        let count = self.make_slots(component, &entities, watch);
        let table = &mut self.tables[component];
        if count < entities.len() {
            table.rows.extend_from(&rows, 0..count);
            self.words += table.words();
            return self.put_rows(component, &entities, &rows, count, watch);
        }
        table.rows.columns = rows.columns;
        table.rows.len = count;
        self.words += table.words();
        Ok(())
    }

    /// Like [`put_rows`](Self::put_rows), but the list gets the old values in return, and those that
    /// are left in it have `mark`. A row that has a mark from `tick_mark` up is told to `watch` instead.
    #[inline]
    pub(super) fn exchange_rows(
        &mut self,
        component: usize,
        list: &mut EntityRows,
        [tick_mark, mark]: [u32; 2],
        watch: &mut impl Watch,
    ) -> Result<()> {
        let (entities, rows) = list.entities_and_values_mut();
        let table = &mut self.tables[component];
        let (mut place, fits) = (0, table.rows.has_columns_of(rows));
        if fits && entities.len() <= FEW && table.entities.len() < LARGE {
            place = table.exchange_few(entities, rows, [tick_mark, mark]);
            if place == entities.len() {
                return Ok(());
            }
        }
        let (words_before, gathers) = (table.words(), table.gathers(entities.len()));
        while fits
            && let rest @ &[entity, ..] = &entities[place..]
            && let Some(slot) = self.slot_to_set(RowId { component, entity })
        {
            let slots = self.visit(component, slot, rest, gathers);
            let table = &mut self.tables[component];
            if !replace_marks(&mut table.marks[slots.clone()], tick_mark, mark) {
                break;
            }
            table.rows.exchange(slots.start, rows, place..place + slots.len());
            place += slots.len();
        }
        self.words = self.words + self.tables[component].words() - words_before;
        if place == entities.len() { Ok(()) } else { self.put_rest(component, list, place, watch) }
    }

    /// Puts the rows of a list from `first` on, and takes them out of it.
    #[cold]
    fn put_rest(
        &mut self,
        component: usize,
        list: &mut EntityRows,
        first: usize,
        watch: &mut impl Watch,
    ) -> Result<()> {
        let result = self.put_rows(component, list.entities(), list.rows(), first, watch);
        (first..list.entities().len()).rev().for_each(|last| list.swap_remove(last));
        result
    }

    /// The slots of as many of `entities` as lie together. The first was found at `slot`.
    ///
    /// If the table `gathers`, they are then among its busy rows.
    #[inline(always)]
    fn visit(
        &mut self,
        component: usize,
        slot: usize,
        entities: &[Entity],
        gathers: bool,
    ) -> Range<usize> {
        let table = &mut self.tables[component];
        if gathers && slot > table.busy {
            return self.bring_forward(component, slot);
        }
        table.next = slot + table.run_length(slot, entities);
        if gathers {
            table.busy = table.busy.max(table.next);
        }
        slot..table.next
    }

    /// Makes a row the last of the busy ones.
    #[cold]
    fn bring_forward(&mut self, component: usize, slot: usize) -> Range<usize> {
        let table = &mut self.tables[component];
        let front = table.busy;
        table.busy += 1;
        table.next = table.busy;
        table.swap(front, slot);
        self.note_slot(component, slot);
        self.note_slot(component, front);
        front..front + 1
    }

    /// Gives the table's next slots to `entities`, up to one that is absent or has the component.
    /// Returns how many. The caller appends their rows.
    fn make_slots(
        &mut self,
        component: usize,
        entities: &[Entity],
        watch: &mut impl Watch,
    ) -> usize {
        let slots = self.tables[component].entities.len()..;
        let is_new = |&(&entity, slot): &_| self.add_slot(RowId { component, entity }, slot);
        let added = &entities[..entities.iter().zip(slots).take_while(is_new).count()];
        let table = &mut self.tables[component];
        if !added.is_empty() {
            table.append(added, watch.add_rows(component, added, &table.rows.layout));
        }
        added.len()
    }

    /// Tells the entity whose row has come to this slot.
    fn note_slot(&mut self, component: usize, slot: usize) {
        if let Some(&entity) = self.tables[component].entities.get(slot) {
            self.tables[component].remember(slot);
            self.move_slot(RowId { component, entity }, slot);
        }
    }

    /// Removes a row, if the entity has it.
    pub fn take(&mut self, id: RowId, watch: &mut impl Watch) -> Result<()> {
        if let Some(slot) = self.forget_slot(id)? {
            self.vacate(id.component, slot, watch);
        }
        Ok(())
    }

    pub(super) fn vacate(&mut self, component: usize, mut slot: usize, watch: &mut impl Watch) {
        let table = &mut self.tables[component];
        watch.remove_row(component, table, slot);
        self.words -= table.rows.length(slot) + ROW_OVERHEAD;
        if slot < table.busy {
            table.busy -= 1;
            table.swap(slot, table.busy);
            let emptied = std::mem::replace(&mut slot, table.busy);
            if emptied != slot {
                self.note_slot(component, emptied);
            }
        }
        self.tables[component].swap_remove(slot);
        self.note_slot(component, slot);
    }
}

/// Makes all of them `mark`, unless one is `limit` or more.
#[inline(always)]
fn replace_marks(marks: &mut [u32], limit: u32, mark: u32) -> bool {
    let highest = match marks.len() {
        ..BLOCK => highest(marks),
        _ => with_wide_vectors(
            #[inline(always)]
            || highest(marks),
        ),
    };
    if highest >= limit {
        return false;
    }
    marks.fill(mark);
    true
}

#[inline(always)]
fn highest(marks: &[u32]) -> u32 {
    marks.iter().fold(0, |highest, &mark| mark.max(highest))
}
