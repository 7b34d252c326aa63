//! A set of the rows of one block, as bits.

use std::ops::Range;

/// How many rows a bulk operation takes at a time. They are few, so that loading the memory for one
/// block overlaps with quantising the next.
pub(crate) const BLOCK: usize = u64::BITS as usize;

/// Rows count from the start of their block.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct RowMask(u64);

impl RowMask {
    /// The first `count` rows, which are at least one.
    #[inline]
    pub fn first(count: usize) -> Self {
        Self(u64::MAX >> (BLOCK - count))
    }

    /// The rows whose flag is set. It has no branch on them, so that working them out vectorises.
    #[inline(always)]
    pub fn of(flags: impl Iterator<Item = bool>) -> Self {
        /// Multiplying by this brings the lowest bit of each byte into the top byte.
        const GATHER: u64 = 0x0102_0408_1020_4080;
        let mut bytes = [0; BLOCK];
        bytes.iter_mut().zip(flags).for_each(|(byte, flag)| *byte = u8::from(flag));
        let eights = bytes.as_chunks().0.iter().rev().map(|&eight| u64::from_le_bytes(eight));
        Self(eights.fold(0, |bits, eight| (bits << 8) | (eight.wrapping_mul(GATHER) >> 56)))
    }

    #[inline]
    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    #[inline]
    pub fn count(self) -> usize {
        self.0.count_ones() as usize
    }

    /// From its first row to its last. It must not be empty.
    #[inline]
    pub fn span(self) -> Range<usize> {
        self.0.trailing_zeros() as usize..BLOCK - self.0.leading_zeros() as usize
    }

    #[inline]
    pub fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    #[inline(always)]
    pub fn filter(self, mut keeps: impl FnMut(usize) -> bool) -> Self {
        Self(self.rows().fold(0, |bits, row| bits | (u64::from(keeps(row)) << row)))
    }

    #[inline]
    pub fn rows(self) -> impl Iterator<Item = usize> {
        let mut left = self.0;
        std::iter::from_fn(move || {
            let row = (left != 0).then(|| left.trailing_zeros())?;
            left &= left - 1;
            Some(row as usize)
        })
    }

    /// Each run of rows, in a block that starts at `first`.
    #[inline]
    pub fn runs(self, first: usize) -> impl Iterator<Item = Range<usize>> {
        let mut left = self.0;
        std::iter::from_fn(move || {
            let start = (left != 0).then(|| left.trailing_zeros())?;
            // The carry clears the run, and stops just after it.
            let carried = left.wrapping_add(1 << start);
            left &= carried;
            Some(first + start as usize..first + carried.trailing_zeros() as usize)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::{BLOCK, RowMask};

    #[test]
    fn rows_and_runs_are_those_of_the_flags() {
        let rows = [0, 1, 7, 8, 9, 40, 62, 63];
        let mask = RowMask::of((0..BLOCK).map(|row| rows.contains(&row)));
        assert!(mask.rows().eq(rows));
        assert!(mask.runs(100).eq([100..102, 107..110, 140..141, 162..164]));
        assert_eq!(mask.filter(|row| row % 8 == 1).span(), 1..10);
        assert!(RowMask::first(BLOCK).runs(0).eq(std::iter::once(0..BLOCK)));
        assert_eq!(RowMask::first(9).without(mask).count(), 5);
    }
}
