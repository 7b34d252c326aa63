//! Many Rust values to the columns of a batch, a field at a time.

use std::marker::PhantomData;

use crate::schema::layout::{Node, Shape, Word};
use crate::{Limits, Result, RowBatch};

/// The same field of many values.
pub trait ColumnSource<T>: Copy {
    /// Shows each value in order, together with the next of `slots`.
    fn each_with<S>(self, slots: impl Iterator<Item = S>, visit: impl FnMut(&T, S));

    /// Shows each value in order.
    #[inline(always)]
    fn each(self, mut visit: impl FnMut(&T)) {
        self.each_with(std::iter::repeat(()), |value, ()| visit(value));
    }
}

/// Fills a batch's columns from first to last.
#[derive(Debug)]
pub struct ColumnWriter<'a> {
    batch: &'a mut RowBatch,
    next_leaf: usize,
}

impl<'a> ColumnWriter<'a> {
    pub(super) fn new(batch: &'a mut RowBatch) -> Self {
        Self { batch, next_leaf: 0 }
    }

    /// Writes a field of any type. `None` if a value is refused.
    #[inline]
    pub(super) fn by_row<T>(
        &mut self,
        source: impl ColumnSource<T>,
        node: &Node,
        write: impl Fn(&T, &mut Vec<Word>, &Limits) -> Result<()>,
    ) -> Option<()> {
        let RowBatch { rows, words, limits, .. } = &mut *self.batch;
        let (first, mut is_sound) = (self.next_leaf, true);
        words.clear();
        if node.width.is_some() && !matches!(node.shape, Shape::Struct(_)) {
            source.each(|value| is_sound &= write(value, words, limits).is_ok());
            rows.columns[first].push(words);
            self.next_leaf += 1;
        } else {
            source.each(|value| {
                is_sound = is_sound && write(value, words, limits).is_ok();
                if is_sound {
                    self.next_leaf = first + rows.push_leaves(first, words);
                }
                words.clear();
            });
        }
        is_sound.then_some(())
    }

    /// Writes a field of floats the fast way, unless some value needs more care.
    #[inline]
    pub(super) fn floats<const N: usize>(
        &mut self,
        source: impl ColumnSource<[f32; N]>,
    ) -> Option<()> {
        let written = self.batch.set_floats(self.next_leaf, |slots| {
            source.each_with(slots.iter_mut(), |value, slot| *slot = *value);
        });
        written.then(|| self.next_leaf += 1)
    }
}

/// Whole values.
pub(super) struct Values<'a, T>(pub &'a [&'a T]);

impl<T> Clone for Values<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Values<'_, T> {}

impl<T> ColumnSource<T> for Values<'_, T> {
    #[inline(always)]
    fn each_with<S>(self, slots: impl Iterator<Item = S>, mut visit: impl FnMut(&T, S)) {
        self.0.iter().zip(slots).for_each(|(value, slot)| visit(value, slot));
    }
}

/// A member of each value.
#[inline(always)]
pub fn member<P, T>(
    source: impl ColumnSource<P>,
    get: impl Fn(&P) -> &T + Copy,
) -> impl ColumnSource<T> {
    Projected((source, get, PhantomData))
}

/// What each value is turned into.
#[inline(always)]
pub fn converted<P, T>(
    source: impl ColumnSource<P>,
    convert: impl Fn(&P) -> T + Copy,
) -> impl ColumnSource<T> {
    Converted((source, convert, PhantomData))
}

type Mapping<S, F, P> = (S, F, PhantomData<fn(&P)>);

#[derive(Clone, Copy)]
struct Projected<M>(M);

#[derive(Clone, Copy)]
struct Converted<M>(M);

impl<P, T, S: ColumnSource<P>, F: Fn(&P) -> &T + Copy> ColumnSource<T>
    for Projected<Mapping<S, F, P>>
{
    #[inline(always)]
    fn each_with<I>(self, slots: impl Iterator<Item = I>, mut visit: impl FnMut(&T, I)) {
        let (source, get, _) = self.0;
        source.each_with(slots, |whole, slot| visit(get(whole), slot));
    }
}

impl<P, T, S: ColumnSource<P>, F: Fn(&P) -> T + Copy> ColumnSource<T>
    for Converted<Mapping<S, F, P>>
{
    #[inline(always)]
    fn each_with<I>(self, slots: impl Iterator<Item = I>, mut visit: impl FnMut(&T, I)) {
        let (source, convert, _) = self.0;
        source.each_with(slots, |whole, slot| visit(&convert(whole), slot));
    }
}
