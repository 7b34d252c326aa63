//! Adds, replaces and removes a state's rows.

use std::ops::Range;

use super::state::{State, Watch};
use super::table::ROW_OVERHEAD;
use crate::row::rows::{RowId, Rows};
use crate::schema::layout::Word;
use crate::{Entity, Result};

impl State {
    /// Finds a row that is about to be set.
    #[inline(always)]
    pub fn slot_to_set(&mut self, id: RowId) -> Option<usize> {
        self.tables[id.component].expected_slot(id.entity).or_else(|| {
            let slot = self.look_up(id)?;
            self.tables[id.component].note_detour(slot);
            Some(slot)
        })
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
        let Some(mut slot) = slot else {
            self.make_slot(id, watch)?;
            self.tables[id.component].rows.push(row);
            self.words += row.len() + ROW_OVERHEAD;
            return Ok(());
        };
        if !self.tables[id.component].rows.holds(slot, row) {
            slot = self.make_changeable(id.component, slot);
            let table = &mut self.tables[id.component];
            self.words = self.words + row.len() - table.rows.length(slot);
            watch.replace_row(id.component, table, slot, row);
        }
        self.tables[id.component].next = slot + 1;
        Ok(())
    }

    /// Adds or replaces a row of `source` for each of `entities`.
    ///
    /// An entity that is absent does not stop the others, and the first is reported.
    pub fn put_rows(
        &mut self,
        component: usize,
        entities: &[Entity],
        source: &Rows,
        watch: &mut impl Watch,
    ) -> Result<()> {
        let (words_before, mut result) = (self.tables[component].words(), Ok(()));
        let mut places = 0..entities.len();
        while let Some(place) = places.next() {
            let id = RowId { component, entity: entities[place] };
            let Some(slot) = self.slot_to_set(id) else {
                let added = self.make_slot(id, watch).map(|()| {
                    self.tables[component].rows.extend_from(source, place..place + 1);
                });
                result = result.and(added);
                continue;
            };
            let table = &mut self.tables[component];
            places.start = place + table.run_length(slot, &entities[place..]);
            table.next = slot + places.start - place;
            for changed in table.rows.differences(slot, source, place..places.start) {
                let first = slot + changed.start - place;
                self.replace_run(component, first, source, changed, watch);
            }
        }
        self.words = self.words + self.tables[component].words() - words_before;
        result
    }

    /// Replaces the rows from the slot `first` on, which all differ from those of `source`.
    #[inline]
    fn replace_run(
        &mut self,
        component: usize,
        first: usize,
        source: &Rows,
        places: Range<usize>,
        watch: &mut impl Watch,
    ) {
        let table = &mut self.tables[component];
        let settled = table.changeable().saturating_sub(first).min(places.len());
        if settled > 0 {
            watch.replace_rows(
                component,
                table,
                first,
                source,
                places.start..places.start + settled,
            );
        }
        // Each swaps with an earlier slot, so those yet to come stay where they are.
        for (slot, place) in (first..).zip(places).skip(settled) {
            let slot = self.make_changeable(component, slot);
            watch.replace_rows(
                component,
                &mut self.tables[component],
                slot,
                source,
                place..place + 1,
            );
        }
    }

    /// Moves a row among the busy ones, if it has to be. Returns where it is now.
    #[inline(always)]
    fn make_changeable(&mut self, component: usize, slot: usize) -> usize {
        let table = &mut self.tables[component];
        if slot < table.changeable() {
            return slot;
        }
        table.busy += 1;
        let front = table.busy - 1;
        self.swap(component, front, slot);
        front
    }

    #[cold]
    fn swap(&mut self, component: usize, a: usize, b: usize) {
        if a != b {
            self.tables[component].swap(a, b);
            self.note_slot(component, a);
            self.note_slot(component, b);
        }
    }

    /// Gives an entity the table's next slot. The caller appends the row.
    fn make_slot(&mut self, id: RowId, watch: &mut impl Watch) -> Result<()> {
        self.set_slot(id, self.tables[id.component].entities.len())?;
        let table = &mut self.tables[id.component];
        table.entities.push(id.entity);
        table.marks.push(watch.add_row(id, &table.rows.layout));
        Ok(())
    }

    /// Tells the entity whose row has come to this slot.
    fn note_slot(&mut self, component: usize, slot: usize) {
        if let Some(&entity) = self.tables[component].entities.get(slot) {
            // It is there, since it has a row.
            _ = self.set_slot(RowId { component, entity }, slot);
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
