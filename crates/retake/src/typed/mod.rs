//! Rust values to rows of words and back, with no [`Value`](crate::Value) in between.

mod collections;
mod columns;
mod describe;
mod facts;
mod scalars;
pub mod support;
mod wrappers;

use crate::schema::layout::{Layout, Node, Word};
use crate::value::words::write_each;
use crate::{Definition, Field, Limits, Result, RowBatch, Schema, Type};
use columns::{ColumnSource, ColumnWriter, Values};
use facts::Facts;

/// A Rust type that can be a component or an event. Derive it: see [the macro](macro@crate::Replicate).
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a component or an event",
    note = "add `#[derive(retake::Replicate)]` to it, or wrap it in a struct that has it"
)]
pub trait Replicate: Sized + 'static {
    /// Its name and fields, as a schema holds them.
    fn definition() -> Definition;

    #[doc(hidden)]
    fn write_fields(&self, nodes: &[Node], out: &mut Vec<Word>, limits: &Limits) -> Result<()>;

    #[doc(hidden)]
    fn write_columns(
        source: impl ColumnSource<Self>,
        nodes: &[Node],
        out: &mut ColumnWriter<'_>,
    ) -> Option<()>;

    #[doc(hidden)]
    fn read_fields(nodes: &[Node], words: &mut &[Word]) -> Self;
}

/// A type that a field may hold. [Deriving `Replicate`](macro@crate::Replicate) implements it.
#[diagnostic::on_unimplemented(
    message = "a replicated field cannot hold `{Self}`",
    label = "Retake cannot record this type",
    note = "derive `Replicate` for it, convert it with `#[retake(via = \"Type\")]`, or leave it out with `#[retake(skip)]`"
)]
pub trait FieldType: Sized {
    /// Made from the facts of the types inside, so a recursive type is a cycle of constants.
    #[doc(hidden)]
    const FACTS: Facts;

    /// Describes it, with no name.
    #[doc(hidden)]
    fn field() -> Field;

    /// Appends it. `node` was compiled from `field`.
    #[doc(hidden)]
    fn write(&self, node: &Node, out: &mut Vec<Word>, limits: &Limits) -> Result<()>;

    /// Fills the columns that `node` covers. `None` if a value is refused.
    #[doc(hidden)]
    #[inline]
    fn write_column(
        source: impl ColumnSource<Self>,
        node: &Node,
        out: &mut ColumnWriter<'_>,
    ) -> Option<()> {
        out.by_row(source, node, |value, words, limits| value.write(node, words, limits))
    }

    /// Takes it from the front of `words`.
    #[doc(hidden)]
    fn read(node: &Node, words: &mut &[Word]) -> Self;

    // The rest stand in for specialisation: `f32` makes vectors of arrays, and `u8` bytes of slices.

    #[doc(hidden)]
    fn array_field(length: usize) -> Field {
        list_field(Self::field()).length(length)
    }

    #[doc(hidden)]
    #[inline]
    fn write_array<const N: usize>(
        items: &[Self; N],
        node: &Node,
        out: &mut Vec<Word>,
        limits: &Limits,
    ) -> Result<()> {
        write_list(items.iter(), node, out, limits)
    }

    #[doc(hidden)]
    #[inline]
    fn write_array_column<const N: usize>(
        source: impl ColumnSource<[Self; N]>,
        node: &Node,
        out: &mut ColumnWriter<'_>,
    ) -> Option<()> {
        out.by_row(source, node, |items, words, limits| items.write(node, words, limits))
    }

    #[doc(hidden)]
    #[inline]
    fn read_array<const N: usize>(node: &Node, words: &mut &[Word]) -> [Self; N] {
        read_array(node, words)
    }

    #[doc(hidden)]
    fn slice_field() -> Field {
        list_field(Self::field())
    }

    #[doc(hidden)]
    #[inline]
    fn write_slice(
        items: &[Self],
        node: &Node,
        out: &mut Vec<Word>,
        limits: &Limits,
    ) -> Result<()> {
        write_list(items.iter(), node, out, limits)
    }

    #[doc(hidden)]
    #[inline]
    fn read_slice(node: &Node, words: &mut &[Word]) -> Vec<Self> {
        read_list(node, words)
    }
}

impl Schema {
    /// The component that a Rust type stands for.
    pub fn component_of<T: Replicate>(&self) -> Result<&Definition> {
        Ok(&self.0.components.layouts[self.0.components.of_type::<T>()?].definition)
    }

    /// The event that a Rust type stands for.
    pub fn event_of<T: Replicate>(&self) -> Result<&Definition> {
        Ok(&self.0.events.layouts[self.0.events.of_type::<T>()?].definition)
    }

    /// Whether it was built with `T` as a component.
    pub fn has_component<T: Replicate>(&self) -> bool {
        self.0.components.find_type::<T>().is_some()
    }
}

/// Appends the row for `value`. `layout` must have been built from `T`.
#[inline(always)]
pub(crate) fn write_row<T: Replicate>(
    value: &T,
    layout: &Layout,
    out: &mut Vec<Word>,
    limits: &Limits,
) -> Result<()> {
    let start = out.len();
    let written = value.write_fields(layout.fields(), out, limits).and_then(|()| {
        layout.end_row(None, out);
        limits.check_value_words((out.len() - start) as u64)
    });
    written.map(drop).map_err(|e| e.within(layout.name()))
}

/// Fills a batch that has a row for each value, and was made for `T`. False if one is refused.
#[inline]
pub(crate) fn write_batch<T: Replicate>(
    values: &[&T],
    layout: &Layout,
    batch: &mut RowBatch,
) -> bool {
    T::write_columns(Values(values), layout.fields(), &mut ColumnWriter::new(batch)).is_some()
}

/// The value of a row. `layout` must have been built from `T`.
#[inline]
pub(crate) fn read_row<T: Replicate>(layout: &Layout, mut words: &[Word]) -> T {
    T::read_fields(layout.fields(), &mut words)
}

/// Takes `count` words from the front.
#[inline]
fn take<'a>(words: &mut &'a [Word], count: usize) -> &'a [Word] {
    let (taken, rest) = words.split_at(count);
    *words = rest;
    taken
}

/// A list of `item`. Items cannot be withheld one by one, so the list takes their audience.
fn list_field(mut item: Field) -> Field {
    let audience = std::mem::take(&mut item.audience);
    Field::from(Type::list(item)).audience(audience)
}

#[inline]
fn write_list<'a, T: FieldType + 'a>(
    items: impl ExactSizeIterator<Item = &'a T>,
    node: &Node,
    out: &mut Vec<Word>,
    limits: &Limits,
) -> Result<()> {
    let node = &node.children()[0];
    write_each(items, out, limits, |item, out| item.write(node, out, limits))
}

#[inline]
fn read_list<T: FieldType, C: FromIterator<T>>(node: &Node, words: &mut &[Word]) -> C {
    let node = &node.children()[0];
    (0..take_one(words) as usize).map(|_| T::read(node, words)).collect()
}

#[inline]
fn read_array<T: FieldType, const N: usize>(node: &Node, words: &mut &[Word]) -> [T; N] {
    let node = &node.children()[0];
    let _count = take_one(words);
    std::array::from_fn(|_| T::read(node, words))
}

#[inline]
fn take_one(words: &mut &[Word]) -> Word {
    take(words, 1)[0]
}

#[cold]
fn wrong_shape() -> ! {
    unreachable!("a layout is only used with the type that it was built from")
}
