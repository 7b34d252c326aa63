//! What the code from `#[derive(Replicate)]` calls. It may change in any release.

use std::marker::PhantomData;

pub use super::columns::{ColumnSource, ColumnWriter, converted, member};
pub use super::describe::{nested, quat, restrict, transparent, with_default};
pub use super::facts::Facts;
pub use crate::schema::layout::Node;

use super::take_one;
use crate::schema::layout::Word;
use crate::{Error, Result};

/// The nodes of a struct's fields.
#[inline]
pub fn children(node: &Node) -> &[Node] {
    node.children()
}

/// Adds the name of a field or variant to the path of an error.
#[inline]
pub fn within(node: &Node, result: Result<()>) -> Result<()> {
    result.map_err(|e: Error| e.within(&node.name))
}

/// Appends the index of a variant, then has its fields written.
#[inline]
pub fn write_variant(
    node: &Node,
    index: usize,
    out: &mut Vec<Word>,
    write_fields: impl FnOnce(&[Node], &mut Vec<Word>) -> Result<()>,
) -> Result<()> {
    let variant = &node.children()[index];
    out.push(index as Word);
    within(variant, write_fields(variant.children(), out))
}

/// Takes the index of a variant, and gives the nodes of its fields with it.
#[inline]
pub fn read_variant<'a>(node: &'a Node, words: &mut &[Word]) -> (usize, &'a [Node]) {
    let index = take_one(words) as usize;
    (index, node.children()[index].children())
}

/// Finds out whether `T` has a default: `(&Probe::<T>(PhantomData)).default_if_any()`.
///
/// Method lookup tries [`HasDefault`] first, because [`NoDefault`] needs one more borrow.
#[derive(Debug)]
pub struct Probe<T>(pub PhantomData<T>);

/// See [`Probe`].
pub trait HasDefault<T> {
    /// The default.
    fn default_if_any(&self) -> Option<T>;
}

impl<T: Default> HasDefault<T> for Probe<T> {
    fn default_if_any(&self) -> Option<T> {
        Some(T::default())
    }
}

/// See [`Probe`].
pub trait NoDefault<T> {
    /// Nothing.
    fn default_if_any(&self) -> Option<T> {
        None
    }
}

impl<T> NoDefault<T> for &Probe<T> {}
