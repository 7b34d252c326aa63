//! The values of one field, for many rows.

use std::ops::Range;

use smallvec::SmallVec;

use super::arena::{Arena, held_bytes};
use super::mask::{BLOCK, RowMask};
use super::prefetch::Address;
use super::processor::{unrolled, with_wide_vectors};
use crate::schema::layout::Word;

/// Up to this many rows of a block are compared one by one, and more in a loop that vectorises.
const FEW_ROWS: usize = 8;

/// A field's numbers as they are stored, row after row, with a vector's parts side by side.
///
/// A number with a precision is a count of its steps, a flag is 0 or 1, an enum is its variant's
/// index, and an entity is its id or 0. A float with no precision is its bits, with all but the sign
/// inverted if it is negative. A list of fixed length starts with that length.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Column<'a> {
    /// Every number so far has fitted in 32 bits.
    I32(&'a [i32]),
    /// Some number has not.
    I64(&'a [i64]),
}

#[derive(Clone)]
pub(crate) struct ColumnData {
    /// The numbers in each row, or 0 if that varies.
    width: usize,
    values: Storage,
}

#[derive(Clone)]
enum Storage {
    Narrow(Vec<i32>),
    Wide(Vec<i64>),
    Varied(Arena),
}

impl ColumnData {
    pub fn new(width: Option<usize>) -> Self {
        match width {
            Some(width) => Self { width, values: Storage::Narrow(Vec::new()) },
            None => Self { width: 0, values: Storage::Varied(Arena::default()) },
        }
    }

    #[inline]
    pub fn width(&self) -> Option<usize> {
        (self.width > 0).then_some(self.width)
    }

    /// The words that it holds, as limits count them.
    #[inline]
    pub fn words(&self) -> usize {
        match &self.values {
            Storage::Narrow(values) => values.len(),
            Storage::Wide(values) => values.len(),
            Storage::Varied(arena) => arena.live_words(),
        }
    }

    pub fn bytes(&self) -> usize {
        self.words() * if matches!(self.values, Storage::Narrow(_)) { 4 } else { 8 }
    }

    pub fn held_bytes(&self) -> usize {
        match &self.values {
            Storage::Narrow(values) => held_bytes(values),
            Storage::Wide(values) => held_bytes(values),
            Storage::Varied(arena) => arena.held_bytes(),
        }
    }

    pub fn reserve_exact(&mut self, rows: usize) {
        match &mut self.values {
            Storage::Narrow(values) => values.reserve_exact(rows * self.width),
            Storage::Wide(values) => values.reserve_exact(rows * self.width),
            Storage::Varied(_) => {}
        }
    }

    pub fn numbers(&self) -> Option<Column<'_>> {
        match &self.values {
            Storage::Narrow(values) => Some(Column::I32(values)),
            Storage::Wide(values) => Some(Column::I64(values)),
            Storage::Varied(_) => None,
        }
    }

    /// A row's words, if they vary in number and so are stored as they are.
    #[inline]
    pub fn varied(&self, row: usize) -> Option<&[Word]> {
        if let Storage::Varied(arena) = &self.values { Some(arena.get(row)) } else { None }
    }

    /// Its numbers, to be filled in place, unless it has had to widen.
    #[inline]
    pub fn narrow_mut(&mut self) -> Option<&mut Vec<i32>> {
        if let Storage::Narrow(values) = &mut self.values { Some(values) } else { None }
    }

    #[inline(always)]
    pub fn append_to(&self, row: usize, out: &mut impl Extend<Word>) {
        let (start, width) = (row * self.width, self.width);
        match &self.values {
            Storage::Narrow(values) => out.extend(values[start..][..width].iter().map(widened)),
            Storage::Wide(values) => out.extend(values[start..][..width].iter().copied()),
            Storage::Varied(arena) => out.extend(arena.get(row).iter().copied()),
        }
    }

    /// Copies a row of fixed size to the front of `out`, and returns the rest of that.
    #[inline(always)]
    pub fn copy_to<'a>(&self, row: usize, out: &'a mut [Word]) -> &'a mut [Word] {
        let (out, rest) = out.split_at_mut(self.width);
        match &self.values {
            Storage::Narrow(values) => unrolled(
                self.width,
                #[inline(always)]
                |width| {
                    let pairs = out[..width].iter_mut().zip(&values[row * width..][..width]);
                    pairs.for_each(|(word, number)| *word = widened(number));
                },
            ),
            _ => self.with_row(row, |value| out.copy_from_slice(value)),
        }
        rest
    }

    #[inline(always)]
    pub fn holds(&self, row: usize, value: &[Word]) -> bool {
        let (start, width) = (row * self.width, self.width);
        match &self.values {
            Storage::Narrow(values) => {
                values[start..][..width].iter().zip(value).all(|(a, b)| widened(a) == *b)
            }
            Storage::Wide(values) => values[start..][..width] == *value,
            Storage::Varied(arena) => arena.get(row) == value,
        }
    }

    /// Appends one value, or any number if their size is fixed.
    #[inline(always)]
    pub fn push(&mut self, value: &[Word]) {
        let is_done = match &mut self.values {
            Storage::Narrow(values) => unrolled(
                value.len(),
                #[inline(always)]
                |count| {
                    let is_narrow = is_narrow(&value[..count]);
                    if is_narrow {
                        values.extend(value[..count].iter().map(|&word| word as i32));
                    }
                    is_narrow
                },
            ),
            _ => false,
        };
        if !is_done {
            self.push_words(value);
        }
    }

    /// Appends a value whose words are known to fit in 32 bits.
    #[inline(always)]
    pub fn push_narrow(&mut self, value: &[i32]) {
        match &mut self.values {
            Storage::Narrow(values) => values.extend_from_slice(value),
            _ => self.push_widened(value),
        }
    }

    #[cold]
    fn push_widened(&mut self, value: &[i32]) {
        self.push_words(&value.iter().map(widened).collect::<SmallVec<[Word; 4]>>());
    }

    #[inline(never)]
    fn push_words(&mut self, value: &[Word]) {
        match &mut self.values {
            Storage::Narrow(values) => {
                self.values = Storage::Wide(
                    values.iter().map(widened).chain(value.iter().copied()).collect(),
                );
            }
            Storage::Wide(values) => values.extend_from_slice(value),
            Storage::Varied(arena) => arena.push(value),
        }
    }

    #[inline(always)]
    pub fn replace(&mut self, row: usize, value: &[Word]) {
        let is_done = match &mut self.values {
            Storage::Narrow(values) => unrolled(
                self.width,
                #[inline(always)]
                |width| {
                    let pairs = values[row * width..][..width].iter_mut().zip(&value[..width]);
                    pairs.for_each(|(number, &word)| *number = word as i32);
                    is_narrow(&value[..width])
                },
            ),
            _ => false,
        };
        if !is_done {
            self.replace_words(row, value);
        }
    }

    /// Replaces a row, and also appends the value to `copy`.
    #[inline(always)]
    pub fn replace_and_push(&mut self, row: usize, value: &[Word], copy: &mut Self) {
        let is_done = match (&mut self.values, &mut copy.values) {
            (Storage::Narrow(values), Storage::Narrow(copies)) => unrolled(
                value.len(),
                #[inline(always)]
                |width| {
                    let (stored, value) = (&mut values[row * width..][..width], &value[..width]);
                    is_narrow(value) && {
                        stored.iter_mut().zip(value).for_each(|(to, &word)| *to = word as i32);
                        copies.extend(value.iter().map(|&word| word as i32));
                        true
                    }
                },
            ),
            _ => false,
        };
        if !is_done {
            self.replace_and_push_words(row, value, copy);
        }
    }

    #[inline(never)]
    fn replace_and_push_words(&mut self, row: usize, value: &[Word], copy: &mut Self) {
        self.replace(row, value);
        copy.push(value);
    }

    #[inline(never)]
    fn replace_words(&mut self, row: usize, value: &[Word]) {
        match &mut self.values {
            Storage::Narrow(values) => {
                self.values = Storage::Wide(values.iter().map(widened).collect());
                self.replace_words(row, value);
            }
            Storage::Wide(values) => {
                values[row * self.width..][..self.width].copy_from_slice(value)
            }
            Storage::Varied(arena) => arena.replace(row, value),
        }
    }

    pub fn swap(&mut self, a: usize, b: usize) {
        let pairs = (0..self.width).map(|part| (a * self.width + part, b * self.width + part));
        match &mut self.values {
            Storage::Narrow(values) => pairs.for_each(|(a, b)| values.swap(a, b)),
            Storage::Wide(values) => pairs.for_each(|(a, b)| values.swap(a, b)),
            Storage::Varied(arena) => arena.swap(a, b),
        }
    }

    /// Fills a row's place with the last row.
    pub fn swap_remove(&mut self, row: usize) {
        fn fill<T: Copy>(values: &mut Vec<T>, row: usize, width: usize) {
            let last = values.len() - width;
            values.copy_within(last.., row * width);
            values.truncate(last);
        }
        match &mut self.values {
            Storage::Narrow(values) => fill(values, row, self.width),
            Storage::Wide(values) => fill(values, row, self.width),
            Storage::Varied(arena) => arena.swap_remove(row),
        }
    }

    #[inline]
    pub fn clear(&mut self) {
        match &mut self.values {
            Storage::Narrow(values) => values.clear(),
            Storage::Wide(values) => values.clear(),
            Storage::Varied(arena) => arena.clear(),
        }
    }

    /// Where a row of 32-bit numbers is, or will be.
    #[inline]
    pub fn address(&self, row: usize) -> Address {
        match &self.values {
            Storage::Narrow(values) => Address::of(values, row * self.width),
            _ => Address::default(),
        }
    }

    /// Appends some rows of a column of the same field.
    #[inline(always)]
    pub fn extend_from(&mut self, source: &Self, rows: Range<usize>) {
        match (&mut self.values, &source.values) {
            (Storage::Narrow(to), Storage::Narrow(from)) => unrolled(
                rows.len() * self.width,
                #[inline(always)]
                |count| to.extend_from_slice(&from[rows.start * source.width..][..count]),
            ),
            _ => self.extend_with_words(source, rows),
        }
    }

    #[inline(never)]
    fn extend_with_words(&mut self, source: &Self, rows: Range<usize>) {
        match (&mut self.values, &source.values) {
            (Storage::Varied(to), Storage::Varied(from)) => {
                rows.for_each(|row| to.push(from.get(row)))
            }
            (_, Storage::Wide(from)) => {
                self.push(&from[rows.start * self.width..rows.end * self.width])
            }
            _ => rows.for_each(|row| source.with_row(row, |value| self.push(value))),
        }
    }

    /// Replaces the rows from `first` on with some rows of a column of the same field.
    #[inline(always)]
    pub fn assign(&mut self, first: usize, source: &Self, rows: Range<usize>) {
        let width = self.width;
        match (&mut self.values, &source.values) {
            (Storage::Narrow(to), Storage::Narrow(from)) => unrolled(
                rows.len() * width,
                #[inline(always)]
                |count| {
                    to[first * width..][..count]
                        .copy_from_slice(&from[rows.start * width..][..count]);
                },
            ),
            _ => self.assign_words(first, source, rows),
        }
    }

    #[inline(never)]
    fn assign_words(&mut self, first: usize, source: &Self, rows: Range<usize>) {
        if let (Storage::Wide(to), Storage::Wide(from)) = (&mut self.values, &source.values) {
            let from = &from[rows.start * self.width..rows.end * self.width];
            return to[first * self.width..][..from.len()].copy_from_slice(from);
        }
        for (slot, row) in (first..).zip(rows) {
            source.with_row(row, |value| self.replace(slot, value));
        }
    }

    /// Like [`assign`](Self::assign), but `other` gets the old values in return.
    #[inline(always)]
    pub fn exchange(&mut self, first: usize, other: &mut Self, rows: Range<usize>) {
        let width = self.width;
        match (&mut self.values, &mut other.values) {
            (Storage::Narrow(ours), Storage::Narrow(theirs)) => unrolled(
                rows.len() * width,
                #[inline(always)]
                |count| {
                    let theirs = &mut theirs[rows.start * width..][..count];
                    swap_numbers(&mut ours[first * width..][..count], theirs);
                },
            ),
            _ => self.exchange_words(first, other, rows),
        }
    }

    /// The same for one row.
    #[inline(always)]
    pub fn exchange_one(&mut self, slot: usize, other: &mut Self, row: usize) {
        #[inline(always)]
        fn swap<const WIDTH: usize>(ours: &mut [i32], slot: usize, theirs: &mut [i32], row: usize) {
            let ours = &mut ours.as_chunks_mut::<WIDTH>().0[slot];
            let theirs = &mut theirs.as_chunks_mut::<WIDTH>().0[row];
            (*ours, *theirs) = (*theirs, *ours);
        }
        match (&mut self.values, &mut other.values) {
            (Storage::Narrow(ours), Storage::Narrow(theirs)) if self.width <= 4 => match self.width
            {
                1 => swap::<1>(ours, slot, theirs, row),
                3 => swap::<3>(ours, slot, theirs, row),
                4 => swap::<4>(ours, slot, theirs, row),
                _ => swap::<2>(ours, slot, theirs, row),
            },
            _ => self.exchange_words(slot, other, row..row + 1),
        }
    }

    #[inline(never)]
    fn exchange_words(&mut self, first: usize, other: &mut Self, rows: Range<usize>) {
        match (&mut self.values, &mut other.values) {
            (Storage::Wide(ours), Storage::Wide(theirs)) => {
                let theirs = &mut theirs[rows.start * self.width..rows.end * self.width];
                ours[first * self.width..][..theirs.len()].swap_with_slice(theirs);
            }
            (Storage::Varied(ours), Storage::Varied(theirs)) => {
                (first..).zip(rows).for_each(|(slot, row)| ours.exchange(slot, theirs, row));
            }
            _ => {
                for (slot, row) in (first..).zip(rows) {
                    let old = self.with_row(slot, SmallVec::<[Word; 16]>::from_slice);
                    other.with_row(row, |new| self.replace(slot, new));
                    other.replace(row, &old);
                }
            }
        }
    }

    /// Those `among` the rows from `first` on that are the same as those of `other` from `place` on.
    #[inline]
    pub fn find_same(&self, first: usize, other: &Self, place: usize, among: RowMask) -> RowMask {
        let (Storage::Narrow(ours), Storage::Narrow(theirs)) = (&self.values, &other.values) else {
            return among
                .filter(|row| other.with_row(place + row, |value| self.holds(first + row, value)));
        };
        let (width, count) = (self.width, among.span().end * self.width);
        let (ours, theirs) = (&ours[first * width..][..count], &theirs[place * width..][..count]);
        if width > 4 || among.count() <= FEW_ROWS {
            return among.filter(|row| {
                let pairs = ours[row * width..][..width].iter().zip(&theirs[row * width..]);
                pairs.into_iter().all(|(ours, theirs)| ours == theirs)
            });
        }
        among.without(with_wide_vectors(
            #[inline(always)]
            || match width {
                1 => differences::<1>(ours, theirs),
                2 => differences::<2>(ours, theirs),
                3 => differences::<3>(ours, theirs),
                _ => differences::<4>(ours, theirs),
            },
        ))
    }

    #[inline]
    fn with_row<T>(&self, row: usize, read: impl FnOnce(&[Word]) -> T) -> T {
        let width = self.width;
        match &self.values {
            Storage::Narrow(_) => {
                let mut words = SmallVec::<[Word; 16]>::new();
                self.append_to(row, &mut words);
                read(&words)
            }
            Storage::Wide(values) => read(&values[row * width..][..width]),
            Storage::Varied(arena) => read(arena.get(row)),
        }
    }
}

#[inline(always)]
fn widened(number: &i32) -> Word {
    Word::from(*number)
}

#[inline(always)]
fn swap_numbers(ours: &mut [i32], theirs: &mut [i32]) {
    if ours.len() < BLOCK {
        return ours.swap_with_slice(theirs);
    }
    with_wide_vectors(
        #[inline(always)]
        || {
            let ((ours, our_rest), (theirs, their_rest)) =
                (ours.as_chunks_mut::<8>(), theirs.as_chunks_mut::<8>());
            for (ours, theirs) in ours.iter_mut().zip(theirs) {
                (*ours, *theirs) = (*theirs, *ours);
            }
            our_rest.swap_with_slice(their_rest);
        },
    );
}

/// Whether all fit in 32 bits.
#[inline(always)]
fn is_narrow(words: &[Word]) -> bool {
    words.iter().fold(0, |bits, word| bits | word.wrapping_sub(i32::MIN.into())) >> 32 == 0
}

/// The width is known at compile time, and there is no branch, so that this vectorises.
#[inline(always)]
fn differences<const WIDTH: usize>(ours: &[i32], theirs: &[i32]) -> RowMask {
    let rows = ours.as_chunks::<WIDTH>().0.iter().zip(theirs.as_chunks::<WIDTH>().0);
    RowMask::of(rows.map(|(ours, theirs)| {
        (0..WIDTH).fold(0, |bits, part| bits | (ours[part] ^ theirs[part])) != 0
    }))
}
