//! Setting and reading components.

use std::borrow::Borrow;

use crate::row::mask::BLOCK;
use crate::row::prefetch::prefetch_following;
use crate::row::rows::{RowId, RowRef};
use crate::schema::layout::{Layout, Word};
use crate::{Entity, Limits, Replicate, Result, Row, RowBatch, Value, World, typed};

/// Values that `set_many` is given are held on the stack a block at a time, if they are this small.
const LARGEST_BUFFERED: usize = 512;

impl World {
    /// Adds or replaces a component.
    pub fn set<T: Replicate>(&mut self, entity: Entity, value: &T) -> Result<()> {
        let component = self.schema().0.components.of_type::<T>()?;
        self.set_typed(RowId { component, entity }, value)
    }

    /// Sets one component on many entities. Fastest if they come in the same order each tick.
    ///
    /// A value that is refused does not stop the others. The first such error is returned.
    pub fn set_many<T: Replicate, V: Borrow<T>>(
        &mut self,
        values: impl IntoIterator<Item = (Entity, V)>,
    ) -> Result<()> {
        let component = self.schema().0.components.of_type::<T>()?;
        if size_of::<V>() > LARGEST_BUFFERED {
            return self.set_each(component, values.into_iter());
        }
        self.batches.resize_with(self.batches.len().max(component + 1), || None);
        let new = || Box::new(RowBatch::of(&self.state.schema, component));
        let mut batch = self.batches[component].take().unwrap_or_else(new);
        let result = self.set_by_block(&mut batch, values.into_iter());
        self.batches[component] = Some(batch);
        result
    }

    #[inline(never)]
    fn set_by_block<T: Replicate, V: Borrow<T>>(
        &mut self,
        batch: &mut RowBatch,
        values: impl Iterator<Item = (Entity, V)>,
    ) -> Result<()> {
        let (component, mut result) = (batch.component.index, Ok(()));
        let (mut values, mut block) = (values.fuse(), [const { None }; BLOCK]);
        loop {
            let mut count = 0;
            batch.entities.resize(BLOCK, Entity::PLACEHOLDER);
            for (entity, value) in batch.entities.iter_mut().zip(&mut block) {
                let Some(next) = values.next() else { break };
                *entity = next.0;
                *value = Some(next.1);
                count += 1;
            }
            let Some(first) = block[0].as_ref().filter(|_| count > 0).map(V::borrow) else {
                return result;
            };
            // With no gaps to test for, the loop over each field is half as long.
            let borrowed: [&T; BLOCK] =
                std::array::from_fn(|index| block[index].as_ref().map_or(first, V::borrow));
            let borrowed = &borrowed[..count];
            prefetch_following(borrowed);
            batch.entities.truncate(count);
            batch.clear_fields();
            let set = match typed::write_batch(borrowed, self.schema().layout(component), batch) {
                true => self.set_rows(batch),
                // A row at a time, only the refused ones are lost.
                false => {
                    let values = batch.entities.iter().copied().zip(borrowed.iter().copied());
                    self.set_each::<T>(component, values)
                }
            };
            result = result.and(set);
        }
    }

    fn set_each<T: Replicate>(
        &mut self,
        component: usize,
        values: impl Iterator<Item = (Entity, impl Borrow<T>)>,
    ) -> Result<()> {
        let mut result = Ok(());
        for (entity, value) in values {
            result = result.and(self.set_typed(RowId { component, entity }, value.borrow()));
        }
        result
    }

    #[inline]
    fn set_typed<T: Replicate>(&mut self, id: RowId, value: &T) -> Result<()> {
        self.write(id, |layout, _, out, limits| typed::write_row(value, layout, out, limits))
    }

    /// Sets some fields of a component, adding it if it is absent. The others keep their values.
    pub fn set_value(&mut self, entity: Entity, component: &str, fields: &Value) -> Result<()> {
        let component = self.schema().0.components.named(component).map_err(|e| entity.blame(e))?;
        let id = RowId { component, entity };
        self.write(id, |layout, old, out, limits| {
            layout.write_value(fields, old.map(RowRef::words).as_deref(), out, limits)
        })
    }

    /// Removes a component, if the entity has it.
    pub fn remove<T: Replicate>(&mut self, entity: Entity) -> Result<()> {
        let component = self.schema().0.components.of_type::<T>()?;
        self.remove_at(RowId { component, entity })
    }

    /// Removes a component by name, if the entity has it.
    pub fn remove_named(&mut self, entity: Entity, component: &str) -> Result<()> {
        let component = self.schema().0.components.named(component).map_err(|e| entity.blame(e))?;
        self.remove_at(RowId { component, entity })
    }

    /// An entity's `T` as it is recorded, if it has one.
    ///
    /// The schema must have been built with `T`. A debug build panics if it was not.
    #[track_caller]
    pub fn get<T: Replicate>(&self, entity: Entity) -> Option<T> {
        self.row_at(entity, self.schema().0.components.expect_type::<T>()?).map(Row::typed)
    }

    /// Every entity that has a `T`, in no particular order. The schema must have `T`, as for `get`.
    #[track_caller]
    pub fn iter<T: Replicate>(&self) -> impl Iterator<Item = (Entity, T)> {
        let rows = self.rows_at(self.schema().0.components.expect_type::<T>());
        rows.map(|(entity, row)| (entity, row.typed()))
    }

    /// Like [`iter`](Self::iter), by the component's name.
    pub fn iter_named(&self, component: &str) -> impl Iterator<Item = (Entity, Row<'_>)> + use<'_> {
        self.rows_at(self.schema().0.components.find(component))
    }

    /// An entity's component by name, if it has it.
    pub fn row(&self, entity: Entity, component: &str) -> Option<Row<'_>> {
        self.row_at(entity, self.schema().0.components.find(component)?)
    }

    /// An entity's components, in the schema's order.
    pub fn rows(&self, entity: Entity) -> impl Iterator<Item = Row<'_>> {
        self.state.rows(entity).map(|(_, row)| row)
    }

    #[inline]
    pub(super) fn row_at(&self, entity: Entity, component: usize) -> Option<Row<'_>> {
        self.state.row(RowId { component, entity })
    }

    fn rows_at(&self, component: Option<usize>) -> impl Iterator<Item = (Entity, Row<'_>)> {
        component.into_iter().flat_map(|component| {
            let table = &self.state.tables[component];
            let entities = table.entities.iter().enumerate();
            entities.map(|(slot, &entity)| (entity, Row::stored(&table.rows, slot)))
        })
    }

    /// Builds the row aside first, so that a refused value changes nothing.
    #[inline(always)]
    pub(super) fn write(
        &mut self,
        id: RowId,
        write: impl FnOnce(&Layout, Option<RowRef<'_>>, &mut Vec<Word>, &Limits) -> Result<()>,
    ) -> Result<()> {
        let Self { state, scratch, journal, .. } = self;
        let slot = state.slot_to_set(id);
        let rows = &state.tables[id.component].rows;
        scratch.clear();
        write(&rows.layout, slot.map(|slot| rows.get(slot)), scratch, state.schema.limits())
            .and_then(|()| state.check_room(id.component, slot, scratch.len()))
            .map_err(|e| id.entity.blame(e))?;
        state.put(id, slot, scratch, journal)
    }
}
