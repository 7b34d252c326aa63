//! Rows that a host fills a field at a time, for a world to take in together.

use std::borrow::Borrow;
use std::fmt;

use super::column::ColumnData;
use super::number::write_numbers;
use super::prefetch::{Address, Destination};
use super::quantise::Quantiser;
use super::rows::Rows;
use crate::schema::layout::{Layout, Node, Shape, Word};
use crate::value::words::write_bytes;
use crate::{ComponentHandle, Entity, Error, FieldHandle, Limits, Number, Result, Schema, Value};

/// Rows of one component, filled a field at a time, for [`World::set_rows`](crate::World::set_rows).
///
/// It keeps its memory from one [`start`](Self::start) to the next. It is fastest if one batch is
/// filled again and again with 64 rows, since loading the world's memory then overlaps with that.
///
/// ```
/// use retake::{Definition, Field, RowBatch, Schema, Type, World};
///
/// let position = Field::new("position", Type::Vec2).precision(0.01);
/// let schema = Schema::builder().define_component(Definition::new("Body", [position]));
/// let mut world = World::new(&schema.build()?);
/// let body = world.schema().component_handle("Body")?;
/// let position = body.field("position")?;
///
/// let entities = [world.spawn("ball"), world.spawn("ball")];
/// let mut batch = RowBatch::new(world.schema(), &body)?;
/// batch.start(entities);
/// batch.set(&position, &[1.0_f32, 2.0, 3.0, 4.0])?;
/// world.set_rows(&batch)?;
///
/// let mut second = [0.0_f32; 2];
/// world.read(&position, &entities[1..], &mut second)?;
/// assert_eq!(second, [3.0, 4.0]);
/// # Ok::<(), retake::Error>(())
/// ```
pub struct RowBatch {
    pub(crate) component: ComponentHandle,
    pub(crate) entities: Vec<Entity>,
    pub(crate) rows: Rows,
    /// One for each leaf that was given a value which it cannot hold.
    pub(crate) refusals: Vec<Refusal>,
    pub(crate) limits: Limits,
    /// By leaf, for those that hold floats.
    quantisers: Vec<Option<Quantiser>>,
    /// By leaf.
    destinations: Vec<Destination>,
    floats: Vec<f32>,
    pub(crate) words: Vec<Word>,
}

pub(crate) struct Refusal {
    leaf: usize,
    /// In order.
    pub rows: Vec<usize>,
    /// Why the first of them was refused.
    pub error: Error,
}

impl RowBatch {
    /// Makes an empty batch for a component of this schema.
    pub fn new(schema: &Schema, component: &ComponentHandle) -> Result<Self> {
        Ok(Self::of(schema, schema.index_of(component)?))
    }

    pub(crate) fn of(schema: &Schema, component: usize) -> Self {
        let component = schema.handle_at(component);
        Self {
            rows: Rows::new(&component.layout),
            quantisers: Quantiser::for_leaves(&component.layout),
            destinations: component.layout.leaves().iter().map(|_| Default::default()).collect(),
            component,
            entities: Vec::new(),
            refusals: Vec::new(),
            limits: *schema.limits(),
            floats: Vec::new(),
            words: Vec::new(),
        }
    }

    /// Begins again, with a row for each of these entities and no field set.
    pub fn start(&mut self, entities: impl IntoIterator<Item = Entity>) {
        self.entities.clear();
        self.entities.extend(entities);
        self.clear_fields();
    }

    /// Begins again, for the entities that it has now.
    #[inline]
    pub(crate) fn clear_fields(&mut self) {
        self.rows.clear();
        self.rows.len = self.entities.len();
        self.refusals.clear();
        if self.rows.layout.root.restricts
            && let Some(withheld) = self.rows.columns.last_mut()
        {
            self.entities.iter().for_each(|_| withheld.push(&[0]));
        }
    }

    /// The entities that it has rows for.
    pub fn entities(&self) -> &[Entity] {
        &self.entities
    }

    /// Sets a field of fixed size from its [numbers](FieldHandle::numbers), row after row.
    ///
    /// As with each setter, the error is for a call that makes no sense. A value that the field
    /// cannot hold only costs its own row, which `set_rows` reports.
    pub fn set<T: Number>(&mut self, field: &FieldHandle, numbers: &[T]) -> Result<()> {
        field.check_in(&self.rows.layout)?;
        let count = field.check_count(self.entities.len(), numbers.len())?;
        self.rows.columns[field.leaf].clear();
        self.destinations[field.leaf].take().prefetch::<i32>(numbers.len());
        if !T::as_singles(numbers).is_some_and(|floats| self.quantise(field.leaf, floats)) {
            let rows = (0..self.entities.len()).map(|row| &numbers[row * count..][..count]);
            self.fill(field, rows, |node, mut row, out, _| write_numbers(node, &mut row, out));
        }
        Ok(())
    }

    /// Like [`set`](Self::set), from memory in which rows start `stride` bytes apart.
    ///
    /// That is a member of an array of structs. `bytes` starts at the first row's member, needs no
    /// alignment, and holds `T`s in this machine's byte order. Rows may not overlap.
    pub fn set_strided<T: Number>(
        &mut self,
        field: &FieldHandle,
        bytes: &[u8],
        stride: usize,
    ) -> Result<()> {
        field.check_in(&self.rows.layout)?;
        let size = field.check_stride::<T>(self.entities.len(), bytes.len(), stride)?;
        let rows = (0..self.entities.len()).map(|row| &bytes[row * stride..][..size]);
        let quantised = T::as_singles(&[]).is_some()
            && match size {
                4 => self.set_floats::<1>(field.leaf, |slots| load_floats(bytes, stride, slots)),
                8 => self.set_floats::<2>(field.leaf, |slots| load_floats(bytes, stride, slots)),
                12 => self.set_floats::<3>(field.leaf, |slots| load_floats(bytes, stride, slots)),
                16 => self.set_floats::<4>(field.leaf, |slots| load_floats(bytes, stride, slots)),
                _ => false,
            };
        if !quantised {
            self.fill(field, rows, |node, row, out, _| {
                let numbers = row.chunks_exact(size_of::<T>()).map(T::load);
                write_numbers(node, &mut &numbers.collect::<smallvec::SmallVec<[T; 16]>>()[..], out)
            });
        }
        Ok(())
    }

    /// Sets a field of strings or of bytes, from one text for each row. A string must be UTF-8.
    pub fn set_texts(
        &mut self,
        field: &FieldHandle,
        texts: impl IntoIterator<Item: AsRef<[u8]>, IntoIter: ExactSizeIterator>,
    ) -> Result<()> {
        let texts = self.one_for_each_row(field, texts)?;
        if !matches!(field.node().shape, Shape::String | Shape::Bytes) {
            return Err(field.blame(Error::invalid("it holds neither a string nor bytes")));
        }
        self.fill(field, texts, |node, text, out, limits| {
            if let Shape::String = node.shape {
                str::from_utf8(text.as_ref()).map_err(Error::invalid)?;
            }
            write_bytes(text.as_ref(), out, limits)
        });
        Ok(())
    }

    /// Sets a field of any type, from one value for each row.
    pub fn set_values(
        &mut self,
        field: &FieldHandle,
        values: impl IntoIterator<Item: Borrow<Value>, IntoIter: ExactSizeIterator>,
    ) -> Result<()> {
        let values = self.one_for_each_row(field, values)?;
        self.fill(field, values, |node, value, out, limits| {
            node.write(value.borrow(), None, out, limits)
        });
        Ok(())
    }

    /// Sets a leaf from floats, unless some value [needs more care](Quantiser::quantise).
    #[inline]
    pub(crate) fn set_floats<const N: usize>(
        &mut self,
        leaf: usize,
        load: impl FnOnce(&mut [[f32; N]]),
    ) -> bool {
        let (mut floats, count) = (std::mem::take(&mut self.floats), self.entities.len() * N);
        floats.resize(floats.len().max(count), 0.0);
        self.destinations[leaf].take().prefetch::<i32>(count);
        load(floats[..count].as_chunks_mut().0);
        let quantised = self.quantise(leaf, &floats[..count]);
        self.floats = floats;
        quantised
    }

    /// Learns where the next rows of a leaf will go. For floats, that is loaded as they are set.
    #[inline]
    pub(crate) fn expect(&self, leaf: usize, address: Address) {
        match self.quantisers[leaf] {
            Some(_) => self.destinations[leaf].set(address),
            None => address.prefetch::<i32>(self.rows.columns[leaf].words()),
        }
    }

    pub(crate) fn layout(&self) -> &Layout {
        &self.rows.layout
    }

    #[inline]
    fn quantise(&mut self, leaf: usize, floats: &[f32]) -> bool {
        self.refusals.retain(|refusal| refusal.leaf != leaf);
        let column = &mut self.rows.columns[leaf];
        // One wide value must not keep later batches from the quick path.
        if self.quantisers[leaf].is_some() && column.narrow_mut().is_none() {
            *column = ColumnData::new(column.width());
        }
        let narrow = self.quantisers[leaf].as_ref().zip(column.narrow_mut());
        let done = narrow.is_some_and(|(quantiser, out)| quantiser.quantise(floats, out));
        if !done {
            column.clear();
        }
        done
    }

    fn one_for_each_row<I: IntoIterator<IntoIter: ExactSizeIterator>>(
        &self,
        field: &FieldHandle,
        items: I,
    ) -> Result<I::IntoIter> {
        field.check_in(self.layout())?;
        let (items, rows) = (items.into_iter(), self.entities.len());
        if items.len() != rows {
            let reason = format_args!("{} values do not make {rows} rows", items.len());
            return Err(field.blame(Error::invalid(reason)));
        }
        Ok(items)
    }

    /// Sets a field a row at a time. A refused row gets the default, to keep the others in place.
    fn fill<T>(
        &mut self,
        field: &FieldHandle,
        mut rows: impl Iterator<Item = T>,
        mut write: impl FnMut(&Node, T, &mut Vec<Word>, &Limits) -> Result<()>,
    ) {
        let (node, column) = (field.node(), &mut self.rows.columns[field.leaf]);
        column.clear();
        self.refusals.retain(|refusal| refusal.leaf != field.leaf);
        for (index, entity) in self.entities.iter().enumerate() {
            self.words.clear();
            let row = rows.next().ok_or_else(|| Error::invalid("no value is given"));
            match row.and_then(|row| write(node, row, &mut self.words, &self.limits)) {
                Ok(()) => column.push(&self.words),
                Err(error) => {
                    column.push(&node.default);
                    match self.refusals.last_mut().filter(|last| last.leaf == field.leaf) {
                        Some(refusal) => refusal.rows.push(index),
                        None => self.refusals.push(Refusal {
                            leaf: field.leaf,
                            rows: vec![index],
                            error: entity.blame(field.blame(error)),
                        }),
                    }
                }
            }
        }
    }
}

#[inline]
fn load_floats<const N: usize>(bytes: &[u8], stride: usize, slots: &mut [[f32; N]]) {
    for (row, slot) in slots.iter_mut().enumerate() {
        let (parts, _) = bytes[row * stride..row * stride + 4 * N].as_chunks();
        *slot = std::array::from_fn(|part| f32::from_ne_bytes(parts[part]));
    }
}

impl fmt::Debug for RowBatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut out = f.debug_struct("RowBatch");
        out.field("component", &self.layout().name()).field("rows", &self.entities.len()).finish()
    }
}
