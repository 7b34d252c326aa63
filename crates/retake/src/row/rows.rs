//! The rows of one component, as a column for each field.

use std::ops::{Deref, Range};
use std::sync::Arc;

use smallvec::SmallVec;

use super::column::ColumnData;
use super::mask::RowMask;
use crate::Entity;
use crate::schema::layout::{Layout, Word};

/// How many words of a row are gathered on the stack.
const SHORT_ROW: usize = 24;

/// One component of one entity. Sorts by component first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct RowId {
    pub component: usize,
    pub entity: Entity,
}

#[derive(Clone)]
pub(crate) struct Rows {
    pub layout: Arc<Layout>,
    /// One for each of the layout's leaves. In a batch, one that is empty was not given.
    pub columns: Vec<ColumnData>,
    pub len: usize,
}

/// One row, wherever it lies.
#[derive(Clone, Copy)]
pub(crate) enum RowRef<'a> {
    Flat(&'a [Word]),
    InColumns(&'a Rows, usize),
}

/// A row's words, side by side.
pub(crate) enum Words<'a> {
    Borrowed(&'a [Word]),
    Gathered(SmallVec<[Word; SHORT_ROW]>),
}

impl Rows {
    pub fn new(layout: &Arc<Layout>) -> Self {
        let columns = layout.leaves().iter().map(|leaf| ColumnData::new(leaf.width)).collect();
        Self { layout: layout.clone(), columns, len: 0 }
    }

    /// The words of all rows together.
    #[inline]
    pub fn words(&self) -> usize {
        match self.layout.root.width {
            Some(width) => self.len * width,
            None => self.columns.iter().map(ColumnData::words).sum(),
        }
    }

    /// Whether no field is left out, as one may be in a batch.
    pub fn is_whole(&self) -> bool {
        self.columns.iter().all(|column| column.words() > 0)
    }

    /// The words of one row.
    #[inline]
    pub fn length(&self, row: usize) -> usize {
        let of = |column: &ColumnData| column.width().or(column.varied(row).map(<[Word]>::len));
        self.layout.root.width.unwrap_or_else(|| self.columns.iter().filter_map(of).sum())
    }

    pub fn bytes(&self) -> usize {
        self.columns.iter().map(|column| size_of::<ColumnData>() + column.bytes()).sum()
    }

    #[inline]
    pub fn get(&self, row: usize) -> RowRef<'_> {
        RowRef::InColumns(self, row)
    }

    /// Whether rows can move between the two column by column.
    #[inline]
    pub fn has_columns_of(&self, other: &Self) -> bool {
        let (ours, theirs) = (self.columns.iter(), other.columns.iter());
        Arc::ptr_eq(&self.layout, &other.layout)
            || ours.map(ColumnData::width).eq(theirs.map(ColumnData::width))
    }

    #[inline]
    pub fn holds(&self, row: usize, mut words: &[Word]) -> bool {
        self.columns.iter().enumerate().all(|(leaf, column)| {
            column.holds(row, take_value(&self.layout, leaf, column, &mut words))
        })
    }

    #[inline(always)]
    pub fn push(&mut self, words: &[Word]) {
        match (&mut self.columns[..], words) {
            ([column], &[word]) => column.push(&[word]),
            _ => _ = self.push_leaves(0, words),
        }
        self.len += 1;
    }

    /// Appends to the columns from `first` on, for as far as the words go. Returns how many.
    #[inline]
    pub fn push_leaves(&mut self, first: usize, mut words: &[Word]) -> usize {
        let mut leaf = first;
        while !words.is_empty() {
            let column = &mut self.columns[leaf];
            column.push(take_value(&self.layout, leaf, column, &mut words));
            leaf += 1;
        }
        leaf - first
    }

    #[inline]
    pub fn replace(&mut self, row: usize, mut words: &[Word]) {
        for (leaf, column) in self.columns.iter_mut().enumerate() {
            column.replace(row, take_value(&self.layout, leaf, column, &mut words));
        }
    }

    /// Replaces a row, and also appends the new one to `copy`, which has the same columns.
    #[inline]
    pub fn replace_and_push(&mut self, row: usize, mut words: &[Word], copy: &mut Self) {
        for (leaf, (column, copy)) in self.columns.iter_mut().zip(&mut copy.columns).enumerate() {
            column.replace_and_push(row, take_value(&self.layout, leaf, column, &mut words), copy);
        }
        copy.len += 1;
    }

    pub fn swap(&mut self, a: usize, b: usize) {
        self.columns.iter_mut().for_each(|column| column.swap(a, b));
    }

    pub fn swap_remove(&mut self, row: usize) {
        self.columns.iter_mut().for_each(|column| column.swap_remove(row));
        self.len -= 1;
    }

    #[inline]
    pub fn clear(&mut self) {
        self.columns.iter_mut().for_each(ColumnData::clear);
        self.len = 0;
    }

    /// Appends some of the rows of `source`. The fields that it lacks get their defaults.
    #[inline]
    pub fn extend_from(&mut self, source: &Self, rows: Range<usize>) {
        if !self.has_columns_of(source) {
            return rows.for_each(|row| self.push(&source.get(row).words()));
        }
        for (leaf, (column, given)) in self.columns.iter_mut().zip(&source.columns).enumerate() {
            if given.words() > 0 {
                column.extend_from(given, rows.clone());
            } else {
                rows.clone().for_each(|_| column.push(self.layout.leaf_default(leaf)));
            }
        }
        self.len += rows.len();
    }

    /// Gives the rows from `first` on the fields that `source` has in its `rows`.
    #[inline]
    pub fn assign(&mut self, first: usize, source: &Self, rows: Range<usize>) {
        if !self.has_columns_of(source) {
            let pairs = (first..).zip(rows);
            return pairs.for_each(|(slot, row)| self.replace(slot, &source.get(row).words()));
        }
        for (column, given) in self.columns.iter_mut().zip(&source.columns) {
            if given.words() > 0 {
                column.assign(first, given, rows.clone());
            }
        }
    }

    /// Swaps the rows from `first` on with some of `other`, which has the same columns.
    #[inline]
    pub fn exchange(&mut self, first: usize, other: &mut Self, rows: Range<usize>) {
        for (ours, theirs) in self.columns.iter_mut().zip(&mut other.columns) {
            ours.exchange(first, theirs, rows.clone());
        }
    }

    /// Those of `rows`, up to a block of them, that [`assign`](Self::assign) would change.
    #[inline]
    pub fn differences(&self, first: usize, other: &Self, rows: Range<usize>) -> RowMask {
        let all = RowMask::first(rows.len());
        if !self.has_columns_of(other) {
            return all
                .filter(|row| !self.holds(first + row, &other.get(rows.start + row).words()));
        }
        let mut same = all;
        let columns = self.columns.iter().zip(&other.columns);
        for (column, given) in columns.filter(|(_, given)| given.words() > 0) {
            same = column.find_same(first, given, rows.start, same);
            // Rows that move mostly differ in their first field, which spares reading the others.
            if same.is_empty() {
                break;
            }
        }
        all.without(same)
    }

    /// Fills `out` with a row of fixed size.
    fn copy_row(&self, row: usize, out: &mut [Word]) {
        self.columns.iter().fold(out, |out, column| column.copy_to(row, out));
    }
}

/// Takes one leaf's words from the front of a row.
#[inline(always)]
fn take_value<'a>(
    layout: &Layout,
    leaf: usize,
    column: &ColumnData,
    words: &mut &'a [Word],
) -> &'a [Word] {
    let length = column.width().unwrap_or_else(|| match leaf + 1 == layout.leaves().len() {
        true => words.len(),
        false => layout.leaf_node(leaf).span(words),
    });
    let (value, rest) = words.split_at(length);
    *words = rest;
    value
}

impl<'a> RowRef<'a> {
    #[inline]
    pub fn words(self) -> Words<'a> {
        if let Some(words) = self.borrowed() {
            return Words::Borrowed(words);
        }
        let mut words = SmallVec::new();
        match self.of_fixed_size() {
            Some((rows, row, width @ ..=SHORT_ROW)) => {
                words = SmallVec::from_buf_and_len([0; SHORT_ROW], width);
                rows.copy_row(row, &mut words);
            }
            _ => self.append_to(&mut words),
        }
        Words::Gathered(words)
    }

    /// Shows its [`words`](Self::words), which spares moving them.
    #[inline(always)]
    pub fn with_words<T>(self, read: impl FnOnce(&[Word]) -> T) -> T {
        let (mut short, other);
        read(match self.of_fixed_size() {
            Some((rows, row, width @ ..=SHORT_ROW)) => {
                short = [0; SHORT_ROW];
                rows.copy_row(row, &mut short);
                &short[..width]
            }
            _ => {
                other = self.words();
                &other
            }
        })
    }

    /// Like [`words`](Self::words), with a buffer that a loop can reuse.
    #[inline]
    pub fn words_in<'b>(self, buffer: &'b mut Vec<Word>) -> &'b [Word]
    where
        'a: 'b,
    {
        if let Some((rows, row, width)) = self.of_fixed_size() {
            if buffer.len() < width {
                buffer.resize(width, 0);
            }
            rows.copy_row(row, buffer);
            buffer.truncate(width);
            return buffer;
        }
        self.borrowed().unwrap_or_else(|| {
            buffer.clear();
            self.append_to(buffer);
            buffer
        })
    }

    /// Its columns, its place in them and its width, if that is fixed.
    #[inline(always)]
    fn of_fixed_size(self) -> Option<(&'a Rows, usize, usize)> {
        let Self::InColumns(rows, row) = self else { return None };
        Some((rows, row, rows.layout.root.width?))
    }

    #[inline(always)]
    pub fn append_to(self, out: &mut impl Extend<Word>) {
        match self {
            Self::Flat(words) => out.extend(words.iter().copied()),
            Self::InColumns(rows, row) => {
                rows.columns.iter().for_each(|column| column.append_to(row, out));
            }
        }
    }

    /// The words of one leaf, without touching the others if they lie apart.
    #[inline]
    pub fn leaf(self, layout: &'a Layout, leaf: usize) -> Words<'a> {
        match self {
            Self::Flat(words) => Words::Borrowed(layout.leaf_words(leaf, words)),
            Self::InColumns(rows, row) => match rows.columns[leaf].varied(row) {
                Some(words) => Words::Borrowed(words),
                None => {
                    let mut words = SmallVec::new();
                    rows.columns[leaf].append_to(row, &mut words);
                    Words::Gathered(words)
                }
            },
        }
    }

    #[inline(always)]
    fn borrowed(self) -> Option<&'a [Word]> {
        match self {
            Self::Flat(words) => Some(words),
            Self::InColumns(rows, row) => match &rows.columns[..] {
                [only] => only.varied(row),
                _ => None,
            },
        }
    }
}

impl PartialEq for RowRef<'_> {
    fn eq(&self, other: &Self) -> bool {
        match (*self, *other) {
            (Self::InColumns(ours, row), Self::InColumns(theirs, place)) => {
                ours.differences(row, theirs, place..place + 1).is_empty()
            }
            (Self::InColumns(rows, row), other) | (other, Self::InColumns(rows, row)) => {
                rows.holds(row, &other.words())
            }
            (Self::Flat(a), Self::Flat(b)) => a == b,
        }
    }
}

impl Deref for Words<'_> {
    type Target = [Word];

    #[inline]
    fn deref(&self) -> &[Word] {
        match self {
            Self::Borrowed(words) => words,
            Self::Gathered(words) => words,
        }
    }
}
