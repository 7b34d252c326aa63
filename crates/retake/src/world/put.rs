//! Adds, replaces and removes a state's rows.

use std::ops::Range;

use super::state::{State, Watch};
use super::table::ROW_OVERHEAD;
use crate::row::rows::{BLOCK, RowId, Rows};
use crate::schema::layout::Word;
use crate::{Entity, Result};

/// Up to a block of indices.
struct Indices {
    items: [u32; BLOCK],
    len: usize,
}

impl Indices {
    const EMPTY: Self = Self { items: [0; BLOCK], len: 0 };

    #[inline(always)]
    fn push_run(&mut self, first: usize, count: usize) {
        for (item, index) in self.items[self.len..][..count].iter_mut().zip(first as u32..) {
            *item = index;
        }
        self.len += count;
    }

    #[inline(always)]
    fn all(&self) -> &[u32] {
        &self.items[..self.len]
    }
}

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

    /// Adds or replaces the rows that `entities` and `source` have at some `places`.
    ///
    /// An entity that is absent does not stop the others, and the first is reported.
    pub fn put_rows(
        &mut self,
        component: usize,
        (entities, source): (&[Entity], &Rows),
        places: Range<usize>,
        watch: &mut impl Watch,
    ) -> Result<()> {
        let (words_before, mut result) = (self.tables[component].words(), Ok(()));
        for start in places.clone().step_by(BLOCK) {
            let block = start..places.end.min(start + BLOCK);
            let put = self.put_block(component, (entities, source), block, watch);
            result = result.and(put);
        }
        self.words = self.words + self.tables[component].words() - words_before;
        result
    }

    fn put_block(
        &mut self,
        component: usize,
        (entities, source): (&[Entity], &Rows),
        mut block: Range<usize>,
        watch: &mut impl Watch,
    ) -> Result<()> {
        let (mut added, mut places, mut slots) = (Indices::EMPTY, Indices::EMPTY, Indices::EMPTY);
        let (mut result, mut end_of_slots) = (Ok(()), 0);
        while !block.is_empty() {
            let id = RowId { component, entity: entities[block.start] };
            let Some(slot) = self.slot_to_set(id) else {
                match self.make_slot(id, watch) {
                    Ok(()) => added.push_run(block.start, 1),
                    Err(error) => result = result.and(Err(error)),
                }
                block.start += 1;
                continue;
            };
            let table = &mut self.tables[component];
            let pairs = entities[block.clone()].iter().zip(&table.entities[slot..]);
            let run = pairs.take_while(|(given, stored)| given == stored).count();
            places.push_run(block.start, run);
            slots.push_run(slot, run);
            table.next = slot + run;
            end_of_slots = end_of_slots.max(table.next);
            block.start += run;
        }
        let table = &mut self.tables[component];
        if added.len > 0 {
            table.rows.extend_from(source, added.all());
        }
        let differs = &mut [false; BLOCK][..slots.len];
        table.rows.find_differences(slots.all(), source, places.all(), differs);
        if !differs.contains(&true) {
            return result;
        }
        if end_of_slots > table.changeable() {
            let entities = places.all().iter().map(|&place| entities[place as usize]);
            self.gather_changing(component, entities, differs, &mut slots.items[..slots.len]);
        }
        let table = &mut self.tables[component];
        watch.replace_rows(component, table, slots.all(), differs, |rows| {
            rows.assign(slots.all(), source, places.all());
        });
        result
    }

    /// Moves the rows that are about to change among the busy ones, and corrects all `slots`.
    fn gather_changing(
        &mut self,
        component: usize,
        entities: impl Iterator<Item = Entity> + Clone,
        differs: &[bool],
        slots: &mut [u32],
    ) {
        let (busy, changeable) = (self.tables[component].busy, self.tables[component].changeable());
        for ((entity, &slot), &differs) in entities.clone().zip(&*slots).zip(differs) {
            if differs
                && slot as usize >= changeable
                && let Some(slot) = self.slot(RowId { component, entity }, slot as usize)
            {
                self.make_changeable(component, slot);
            }
        }
        if self.tables[component].busy > busy {
            for (entity, slot) in entities.zip(slots) {
                let found = self.slot(RowId { component, entity }, *slot as usize);
                *slot = found.map_or(*slot, |slot| slot as u32);
            }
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
