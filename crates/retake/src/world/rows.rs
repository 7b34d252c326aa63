//! A world's rows by handle: what bindings, reflection and the derive are built on.

use super::state::absent;
use crate::row::mask::BLOCK;
use crate::row::prefetch::{AHEAD, Address, FEWEST_ROWS};
use crate::row::rows::{RowId, RowRef, Rows};
use crate::schema::layout::Word;
use crate::{
    Column, ComponentHandle, Entity, Error, FieldHandle, Number, Result, Row, RowBatch, World,
};

impl World {
    /// Gives each entity of a batch its row. Fastest if they come in the same order each tick.
    ///
    /// A field that the batch does not set keeps its value, or has its default if the component is
    /// new. A row that is refused does not stop the others, and the first such error is returned.
    ///
    /// Each row then counts as whole: fields that were [withheld](Row::withheld) hold their defaults.
    pub fn set_rows(&mut self, batch: &RowBatch) -> Result<()> {
        let component = self.schema().index_of(&batch.component)?;
        if !batch.refusals.is_empty() || !self.is_far_from_limits(component, &batch.rows) {
            return self.set_rows_with_care(component, batch);
        }
        let Self { state, journal, .. } = self;
        let result = state.put_rows(component, &batch.entities, &batch.rows, 0, journal);
        if (FEWEST_ROWS..=4 * BLOCK).contains(&batch.entities.len()) {
            self.expect_more(component, batch);
        }
        result
    }

    /// More batches are likely to follow on, so the table's memory for them starts to load.
    #[inline]
    fn expect_more(&self, component: usize, batch: &RowBatch) {
        let table = &self.state.tables[component];
        let (slot, count) = (table.next + AHEAD, batch.entities.len());
        Address::of(&table.entities, slot).prefetch::<Entity>(count);
        Address::of(&table.marks, slot).prefetch::<u32>(count);
        for (leaf, column) in table.rows.columns.iter().enumerate() {
            batch.expect(leaf, column.address(slot));
        }
    }

    /// Sets a row at a time, with each limit checked.
    #[cold]
    fn set_rows_with_care(&mut self, component: usize, batch: &RowBatch) -> Result<()> {
        let mut result = Ok(());
        for place in 0..batch.entities.len() {
            let refusal = batch.refusals.iter().find(|it| it.rows.binary_search(&place).is_ok());
            result = result.and(match refusal {
                Some(refusal) => Err(refusal.error.clone()),
                None => self.set_row_of_batch(component, batch, place),
            });
        }
        result
    }

    /// Adds or replaces a component with a row from another world, a change or a sample.
    pub fn set_row(&mut self, entity: Entity, row: Row<'_>) -> Result<()> {
        let component =
            self.schema().0.components.named(row.name()).map_err(|e| entity.blame(e))?;
        self.write(RowId { component, entity }, |layout, _, out, limits| {
            if !layout.holds_words_of(row.layout) {
                return layout.write_value(&row.to_marked_value(), None, out, limits);
            }
            row.source.append_to(out);
            limits.check_value_words(out.len() as u64).map(drop)
        })
    }

    /// Removes a component, if the entity has it.
    pub fn remove_row(&mut self, entity: Entity, component: &ComponentHandle) -> Result<()> {
        self.remove_at(RowId { component: self.schema().index_of(component)?, entity })
    }

    pub(crate) fn remove_at(&mut self, id: RowId) -> Result<()> {
        self.state.take(id, &mut self.journal)
    }

    pub(crate) fn set_words(&mut self, id: RowId, words: &[Word]) -> Result<()> {
        self.write(id, |_, _, out, _| {
            out.extend_from_slice(words);
            Ok(())
        })
    }

    /// An entity's component, if it has it.
    pub fn row_of(&self, entity: Entity, component: &ComponentHandle) -> Result<Option<Row<'_>>> {
        Ok(self.row_at(entity, self.schema().index_of(component)?))
    }

    /// The entities that have a component, in the order of its [columns](Self::column).
    ///
    /// That order means nothing, and holds only until the world changes.
    pub fn entities_with(&self, component: &ComponentHandle) -> Result<&[Entity]> {
        Ok(&self.state.tables[self.schema().index_of(component)?].entities)
    }

    /// The stored numbers of a field of fixed size, for all who have its component, with no copy.
    pub fn column(&self, field: &FieldHandle) -> Result<Column<'_>> {
        let table = &self.state.tables[self.schema().index_of(field.component())?];
        table.rows.columns[field.leaf].numbers().ok_or_else(|| field.varies())
    }

    /// Reads the [numbers](FieldHandle::numbers) of a field for some entities, row after row.
    ///
    /// It stops at an entity that lacks the component, or at a number that a `T` cannot hold.
    pub fn read<T: Number>(
        &self,
        field: &FieldHandle,
        entities: &[Entity],
        out: &mut [T],
    ) -> Result<()> {
        let count = field.check_count(entities.len(), out.len())?;
        self.read_numbers(field, entities, |row, part, number| out[row * count + part] = number)
    }

    /// Like [`read`](Self::read), into memory that is laid out as for [`RowBatch::set_strided`].
    pub fn read_strided<T: Number>(
        &self,
        field: &FieldHandle,
        entities: &[Entity],
        bytes: &mut [u8],
        stride: usize,
    ) -> Result<()> {
        field.check_stride::<T>(entities.len(), bytes.len(), stride)?;
        self.read_numbers(field, entities, |row, part, number: T| {
            number.store(&mut bytes[row * stride + part * size_of::<T>()..][..size_of::<T>()]);
        })
    }

    fn read_numbers<T: Number>(
        &self,
        field: &FieldHandle,
        entities: &[Entity],
        mut out: impl FnMut(usize, usize, T),
    ) -> Result<()> {
        let component = self.schema().index_of(field.component())?;
        let (rows, mut next) = (&self.state.tables[component].rows, 0);
        for (index, &entity) in entities.iter().enumerate() {
            let Some(slot) = self.state.slot(RowId { component, entity }, next) else {
                self.info(entity).ok_or_else(|| absent(entity))?;
                let reason = format_args!("it has no `{}`", rows.layout.name());
                return Err(entity.blame(Error::invalid(reason)));
            };
            let mut part = 0;
            let give = |number| {
                out(index, part, number);
                part += 1;
            };
            Row::stored(rows, slot).read_each(field, give).map_err(|e| entity.blame(e))?;
            next = slot + 1;
        }
        Ok(())
    }

    /// Whether no row of a batch can be too large, alone or together with the world.
    fn is_far_from_limits(&self, component: usize, given: &Rows) -> bool {
        let fits = |words: usize| self.schema().limits().check_value_words(words as u64).is_ok();
        // The fields that the batch leaves alone may be large too.
        let kept = || if given.is_whole() { 0 } else { self.state.tables[component].rows.words() };
        let defaults = given.layout.root.default.len();
        self.state.has_room_for(given)
            && (given.layout.root.width.is_some() || fits(given.words() + kept() + defaults))
    }

    fn set_row_of_batch(&mut self, component: usize, batch: &RowBatch, place: usize) -> Result<()> {
        self.write(
            RowId { component, entity: batch.entities[place] },
            |layout, old, out, limits| {
                let mut row = Rows::new(&batch.rows.layout);
                row.push(&old.unwrap_or(RowRef::Flat(&layout.root.default)).words());
                row.assign(0, &batch.rows, place..place + 1);
                row.get(0).append_to(out);
                limits
                    .check_value_words(out.len() as u64)
                    .map(drop)
                    .map_err(|e| e.within(layout.name()))
            },
        )
    }
}
