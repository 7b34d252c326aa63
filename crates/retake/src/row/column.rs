//! The values of one field, for many rows.

use super::arena::Arena;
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

/// Calls a function for a width that is known at compile time, so that a row moves in registers.
macro_rules! by_width {
    ($width:expr, $function:ident $arguments:tt, else $otherwise:expr) => {
        match $width {
            1 => $function::<1> $arguments,
            2 => $function::<2> $arguments,
            3 => $function::<3> $arguments,
            4 => $function::<4> $arguments,
            _ => $otherwise,
        }
    };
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

    /// Appends some rows of a column of the same field.
    pub fn extend_from(&mut self, source: &Self, rows: &[u32]) {
        match (&mut self.values, &source.values) {
            (Storage::Narrow(to), Storage::Narrow(from)) => {
                by_width!(self.width, extend(to, from, rows), else self.extend_by_row(source, rows));
            }
            _ => self.extend_by_row(source, rows),
        }
    }

    /// Replaces the rows at `slots` with the `rows` of a column of the same field.
    pub fn assign(&mut self, slots: &[u32], source: &Self, rows: &[u32]) {
        match (&mut self.values, &source.values) {
            (Storage::Narrow(to), Storage::Narrow(from)) => by_width!(
                self.width,
                assign(to, slots, from, rows),
                else self.assign_by_row(slots, source, rows)
            ),
            _ => self.assign_by_row(slots, source, rows),
        }
    }

    /// Sets the flag of each slot that does not hold its row of `other`.
    pub fn find_differences(&self, slots: &[u32], other: &Self, rows: &[u32], flags: &mut [bool]) {
        match (&self.values, &other.values) {
            (Storage::Narrow(ours), Storage::Narrow(theirs)) => by_width!(
                self.width,
                compare(ours, slots, theirs, rows, flags),
                else self.compare_by_row(slots, other, rows, flags)
            ),
            _ => self.compare_by_row(slots, other, rows, flags),
        }
    }

    fn extend_by_row(&mut self, source: &Self, rows: &[u32]) {
        rows.iter().for_each(|&row| source.with_row(row, |value| self.push(value)));
    }

    fn assign_by_row(&mut self, slots: &[u32], source: &Self, rows: &[u32]) {
        for (&slot, &row) in slots.iter().zip(rows) {
            source.with_row(row, |value| self.replace(slot as usize, value));
        }
    }

    fn compare_by_row(&self, slots: &[u32], other: &Self, rows: &[u32], flags: &mut [bool]) {
        for ((&slot, &row), flag) in slots.iter().zip(rows).zip(flags) {
            *flag = *flag || !other.with_row(row, |value| self.holds(slot as usize, value));
        }
    }

    #[inline]
    fn with_row<T>(&self, row: u32, read: impl FnOnce(&[Word]) -> T) -> T {
        let (row, width) = (row as usize, self.width);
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

#[inline]
fn extend<const WIDTH: usize>(to: &mut Vec<i32>, from: &[i32], rows: &[u32]) {
    let (from, _) = from.as_chunks::<WIDTH>();
    to.extend(rows.iter().flat_map(|&row| from[row as usize]));
}

#[inline]
fn assign<const WIDTH: usize>(to: &mut [i32], slots: &[u32], from: &[i32], rows: &[u32]) {
    let ((to, _), (from, _)) = (to.as_chunks_mut::<WIDTH>(), from.as_chunks::<WIDTH>());
    for (&slot, &row) in slots.iter().zip(rows) {
        to[slot as usize] = from[row as usize];
    }
}

#[inline]
fn compare<const WIDTH: usize>(
    ours: &[i32],
    slots: &[u32],
    theirs: &[i32],
    rows: &[u32],
    flags: &mut [bool],
) {
    let ((ours, _), (theirs, _)) = (ours.as_chunks::<WIDTH>(), theirs.as_chunks::<WIDTH>());
    for ((&slot, &row), flag) in slots.iter().zip(rows).zip(flags) {
        if !*flag {
            *flag = ours[slot as usize] != theirs[row as usize];
        }
    }
}
