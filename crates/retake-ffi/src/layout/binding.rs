//! A layout with the handles of a schema's component, so that no row is looked up by name.

use std::collections::HashMap;
use std::ops::Range;
use std::slice;
use std::sync::{Arc, Weak};

use retake::{ComponentHandle, Entity, FieldHandle, Limits, Row, RowBatch, Type, Value, World};

use super::numbers::Numbers;
use super::{Count, Integer, Item, Layout, Member};
use crate::boundary::Strided;
use crate::status::{Failure, Result};
use crate::text::BorrowedBuffers;

/// The rows of one batch: few enough that the world loads the next ones while they are filled.
const BLOCK: usize = 64;

/// The layouts that have been used with one world, by address. The weak pointer reserves that.
#[derive(Default)]
pub(crate) struct Bindings(HashMap<usize, (Weak<Layout>, Binding)>);

pub(crate) struct Binding {
    pub component: ComponentHandle,
    columns: Vec<Column>,
    batch: RowBatch,
}

/// A field, and the member that holds it. That has its path as its name, and its offset in the row.
struct Column {
    field: FieldHandle,
    member: Member,
    access: Access,
}

enum Access {
    Numbers(Numbers),
    /// An enum with no data: the member's number for each variant that it has, and that one's index.
    Variants(Integer, Vec<(i128, u32)>),
    Values,
}

/// What a block's rows hold in a column that cannot be read where it lies.
#[derive(Default)]
struct Staged {
    variants: Vec<u32>,
    values: Vec<Value>,
}

impl Bindings {
    pub fn of(&mut self, layout: &Arc<Layout>, world: &World) -> Result<&mut Binding> {
        let address = Arc::as_ptr(layout).addr();
        // A playback that has no schema of the game's follows that of its replay.
        let known = self.0.get(&address);
        if known.is_none_or(|(_, binding)| world.entities_with(&binding.component).is_err()) {
            self.0.retain(|_, (layout, _)| layout.strong_count() > 0);
            self.0.insert(address, (Arc::downgrade(layout), Binding::new(layout, world)?));
        }
        Ok(&mut self.0.get_mut(&address).expect("it has just been found or made").1)
    }
}

impl Binding {
    fn new(layout: &Layout, world: &World) -> Result<Self> {
        let component = world.schema().component_handle(layout.name())?;
        let batch = RowBatch::new(world.schema(), &component)?;
        let mut binding = Self { component, columns: Vec::new(), batch };
        for member in &layout.members {
            binding.add(member.clone()).map_err(|e| e.at(layout.name()))?;
        }
        Ok(binding)
    }

    fn add(&mut self, member: Member) -> Result {
        match (self.component.field(&member.name), &member.item, member.count) {
            (Ok(field), ..) => {
                let access = Access::between(&member, &field);
                self.columns.push(Column { field, member, access });
                Ok(())
            }
            (_, Item::Struct(inner), Count::One) => inner.members.iter().try_for_each(|part| {
                let name = format!("{}.{}", member.name, part.name);
                self.add(Member { name, offset: member.offset + part.offset, ..part.clone() })
            }),
            _ => Err(member.not_in_schema()),
        }
    }

    fn name(&self) -> &str {
        &self.component.definition().name
    }

    /// Fills a caller's row.
    pub unsafe fn store(&self, row: Row<'_>, to: *mut u8, buffers: &mut BorrowedBuffers) -> Result {
        let mut columns = self.columns.iter();
        columns.try_for_each(|column| column.store(row, to, buffers)).map_err(|e| e.at(self.name()))
    }

    /// Sets `count` rows. It goes on past one that is refused, and returns the first failure.
    pub unsafe fn set(
        &mut self,
        world: &mut World,
        entity_at: impl Fn(usize) -> Result<Entity>,
        rows: Strided,
        count: usize,
    ) -> Result {
        let limits = *world.schema().limits();
        let columns = self.columns.iter().enumerate();
        let mut staged: Vec<_> = columns
            .filter(|(_, column)| !matches!(column.access, Access::Numbers(_)))
            .map(|(index, _)| (index, Staged::default()))
            .collect();
        let mut entities = [Entity::PLACEHOLDER; BLOCK];
        let mut result = Ok(());
        let mut start = 0;
        while start < count {
            let end = count.min(start + BLOCK);
            rows.prefetch(end..count.min(end + BLOCK));
            // A row that cannot be loaded ends its block.
            let mut length = 0;
            let mut loaded = entities.iter_mut().zip(start..end).try_for_each(|(entity, index)| {
                *entity = entity_at(index)?;
                length += 1;
                Ok(())
            });
            if !staged.is_empty() {
                for (place, &entity) in entities[..length].iter().enumerate() {
                    let row = rows.at(start + place);
                    if let Err(failure) = self.stage_row(row, place, &mut staged, &limits) {
                        loaded = Err(failure.at(format_args!("entity {entity}: {}", self.name())));
                        length = place;
                        break;
                    }
                }
            }
            let block = start..start + length;
            start = block.end + usize::from(loaded.is_err());
            if length > 0 {
                self.batch.start(entities[..length].iter().copied());
                result = result.and(self.set_block(world, rows, block, &mut staged));
            }
            result = result.and(loaded);
        }
        result
    }

    unsafe fn stage_row(
        &self,
        row: *const u8,
        place: usize,
        staged: &mut [(usize, Staged)],
        limits: &Limits,
    ) -> Result {
        for (column, staged) in staged {
            self.columns[*column].stage(row, place, staged, limits)?;
        }
        Ok(())
    }

    unsafe fn set_block(
        &mut self,
        world: &mut World,
        rows: Strided,
        block: Range<usize>,
        staged: &mut [(usize, Staged)],
    ) -> Result {
        for Column { field, member, access } in &self.columns {
            if let Access::Numbers(numbers) = access {
                let first = rows.at(block.start).add(member.offset);
                let length = (block.len() - 1) * rows.stride() + member.size();
                let bytes = slice::from_raw_parts(first, length);
                (numbers.set)(&mut self.batch, field, bytes, rows.stride())?;
            }
        }
        for (column, Staged { variants, values }) in staged {
            let Column { field, access, .. } = &self.columns[*column];
            if let Access::Variants(..) = access {
                self.batch.set(field, &variants[..block.len()])?;
                continue;
            }
            // An optional struct is a single field, of which a layout may still name only a part.
            if let Type::Struct(_) = field.definition().ty {
                let mut whole = Vec::new();
                for (value, &entity) in values.iter().zip(self.batch.entities()) {
                    let old = world.row_of(entity, &self.component)?.map(|row| row.value(field));
                    whole.push(overlaid(old.transpose()?.unwrap_or_default(), value));
                }
                self.batch.set_values(field, whole)?;
            } else {
                self.batch.set_values(field, &values[..block.len()])?;
            }
        }
        Ok(world.set_rows(&self.batch)?)
    }
}

/// `new`, with the fields of `old` that it does not name.
fn overlaid(old: Value, new: &Value) -> Value {
    let (Value::Struct(mut fields), Value::Struct(given)) = (old, new) else { return new.clone() };
    for (name, value) in given {
        match fields.iter_mut().find(|(each, _)| each == name) {
            Some((_, old)) => *old = overlaid(std::mem::take(old), value),
            None => fields.push((name.clone(), value.clone())),
        }
    }
    Value::Struct(fields)
}

impl Access {
    fn between(member: &Member, field: &FieldHandle) -> Self {
        if let (Item::Enum(integer, named), Count::One, Type::Enum(variants), Some(1)) =
            (&member.item, member.count, &field.definition().ty, field.numbers())
        {
            let indices = named.iter().map(|(name, number)| {
                Some((*number, variants.iter().position(|it| it.name == *name)? as u32))
            });
            if let Some(indices) = indices.collect() {
                return Self::Variants(*integer, indices);
            }
        }
        Numbers::between(member, field.definition()).map_or(Self::Values, Self::Numbers)
    }
}

impl Column {
    /// Loads the member of the row that is at `place` in its block.
    unsafe fn stage(
        &self,
        row: *const u8,
        place: usize,
        Staged { variants, values }: &mut Staged,
        limits: &Limits,
    ) -> Result {
        if let Access::Variants(integer, indices) = &self.access {
            let number = integer.load(row.add(self.member.offset));
            let unknown =
                || Failure::invalid(format_args!("no variant is {number}")).at(&self.member.name);
            let (_, index) =
                indices.iter().find(|(each, _)| *each == number).ok_or_else(unknown)?;
            variants.truncate(place);
            variants.push(*index);
            return Ok(());
        }
        if place == values.len() {
            values.push(Value::Null);
        }
        self.member.load(row, &mut values[place], limits)
    }

    unsafe fn store(&self, row: Row<'_>, to: *mut u8, buffers: &mut BorrowedBuffers) -> Result {
        let at = to.wrapping_add(self.member.offset);
        match &self.access {
            Access::Numbers(numbers) if (numbers.store)(row, &self.field, at).is_ok() => {
                return Ok(());
            }
            Access::Variants(integer, indices) => {
                let mut index = [0];
                row.read(&self.field, &mut index)?;
                if let Some((number, _)) = indices.iter().find(|(_, each)| [*each] == index) {
                    return integer.store(*number, at);
                }
            }
            _ => {}
        }
        // This also says why a plain member cannot hold its value.
        self.member.store(&row.value(&self.field)?, to, buffers)
    }
}
