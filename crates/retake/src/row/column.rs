//! The values of one field, for many rows.

use std::ops::Range;

use super::arena::Arena;
use super::processor::{prefetch_room, with_wide_vectors};
use crate::schema::layout::Word;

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

    #[inline(always)]
    pub fn push(&mut self, value: &[Word]) {
        self.widen_for(value);
        match &mut self.values {
            Storage::Narrow(values) => values.extend(value.iter().map(|&word| word as i32)),
            Storage::Wide(values) => values.extend_from_slice(value),
            Storage::Varied(arena) => arena.push(value),
        }
    }

    #[inline(always)]
    pub fn replace(&mut self, row: usize, value: &[Word]) {
        self.widen_for(value);
        let (start, width) = (row * self.width, self.width);
        match &mut self.values {
            Storage::Narrow(values) => {
                for (stored, &word) in values[start..][..width].iter_mut().zip(value) {
                    *stored = word as i32;
                }
            }
            Storage::Wide(values) => values[start..][..width].copy_from_slice(value),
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

    #[inline]
    pub fn prefetch_room(&mut self, rows: usize) {
        if let Storage::Narrow(values) = &mut self.values {
            prefetch_room(values, rows * self.width);
        }
    }

    /// Appends some rows of a column of the same field.
    #[inline]
    pub fn extend_from(&mut self, source: &Self, rows: Range<usize>) {
        let numbers = rows.start * self.width..rows.end * self.width;
        match (&mut self.values, &source.values) {
            (Storage::Narrow(to), Storage::Narrow(from)) => to.extend_from_slice(&from[numbers]),
            (Storage::Wide(to), Storage::Wide(from)) => to.extend_from_slice(&from[numbers]),
            _ => rows.for_each(|row| source.with_row(row, |value| self.push(value))),
        }
    }

    /// Replaces the rows from `first` on with some rows of a column of the same field.
    #[inline]
    pub fn assign(&mut self, first: usize, source: &Self, rows: Range<usize>) {
        let (start, numbers) = (first * self.width, rows.start * self.width..rows.end * self.width);
        match (&mut self.values, &source.values) {
            (Storage::Narrow(to), Storage::Narrow(from)) => {
                to[start..][..numbers.len()].copy_from_slice(&from[numbers]);
            }
            (Storage::Wide(to), Storage::Wide(from)) => {
                to[start..][..numbers.len()].copy_from_slice(&from[numbers]);
            }
            _ => {
                for (slot, row) in (first..).zip(rows) {
                    source.with_row(row, |value| self.replace(slot, value));
                }
            }
        }
    }

    /// Sets a flag for each row from `first` on that differs from those of `other` from `place` on.
    #[inline]
    pub fn find_differences(&self, first: usize, other: &Self, place: usize, flags: &mut [bool]) {
        match (&self.values, &other.values, self.width) {
            (Storage::Narrow(ours), Storage::Narrow(theirs), width @ 1..=4) => {
                let (ours, theirs) = (&ours[first * width..], &theirs[place * width..]);
                with_wide_vectors(
                    #[inline(always)]
                    || match width {
                        1 => compare::<1>(ours, theirs, flags),
                        2 => compare::<2>(ours, theirs, flags),
                        3 => compare::<3>(ours, theirs, flags),
                        _ => compare::<4>(ours, theirs, flags),
                    },
                );
            }
            _ => {
                for (row, flag) in flags.iter_mut().enumerate().filter(|(_, flag)| !**flag) {
                    *flag = !other.with_row(place + row, |value| self.holds(first + row, value));
                }
            }
        }
    }

    #[inline]
    fn with_row<T>(&self, row: usize, read: impl FnOnce(&[Word]) -> T) -> T {
        let width = self.width;
        match &self.values {
            Storage::Narrow(_) => {
                let mut words = smallvec::SmallVec::<[Word; 16]>::new();
                self.append_to(row, &mut words);
                read(&words)
            }
            Storage::Wide(values) => read(&values[row * width..][..width]),
            Storage::Varied(arena) => read(arena.get(row)),
        }
    }

    #[inline(always)]
    fn widen_for(&mut self, value: &[Word]) {
        if let Storage::Narrow(values) = &self.values
            && value.iter().any(|&word| i32::try_from(word).is_err())
        {
            self.values = widen(values);
        }
    }
}

#[inline(always)]
fn widened(number: &i32) -> Word {
    Word::from(*number)
}

#[cold]
fn widen(values: &[i32]) -> Storage {
    Storage::Wide(values.iter().map(widened).collect())
}

/// The width is known at compile time, and there is no branch, so that this vectorises.
#[inline(always)]
fn compare<const WIDTH: usize>(ours: &[i32], theirs: &[i32], flags: &mut [bool]) {
    let rows = ours.as_chunks::<WIDTH>().0.iter().zip(theirs.as_chunks::<WIDTH>().0);
    for ((ours, theirs), flag) in rows.zip(flags) {
        *flag |= (0..WIDTH).fold(0, |bits, part| bits | (ours[part] ^ theirs[part])) != 0;
    }
}
