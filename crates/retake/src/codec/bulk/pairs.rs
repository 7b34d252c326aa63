//! Tables of the lengths of two residuals.

use crate::codec::number::Number;
use crate::codec::range::Coder;
use crate::codec::table::Table;
use crate::{Error, Result};

pub(super) const STATE_BITS: u32 = 10;
pub(super) const STATES: usize = 1 << STATE_BITS;
/// A symbol is `LENGTHS * first + second`. A pair with a longer residual escapes.
pub(super) const LENGTHS: usize = 24;
pub(super) const ESCAPE: usize = LENGTHS * LENGTHS;
pub(super) const SYMBOLS: usize = ESCAPE + 1;

pub(super) type PairTable = Table<STATES, SYMBOLS>;

#[derive(Default)]
pub(super) struct TableModel {
    count: Number,
    gap: Number,
    share: Number,
}

impl TableModel {
    /// Writes a table, or reads one.
    pub fn code<C: Coder>(&mut self, c: &mut C, given: &PairTable) -> Result<PairTable> {
        let bad = || Error::damaged("a table of lengths is not valid");
        let (mut shares, mut next, mut left) = (Vec::new(), 0, STATES as u64);
        for index in 0..self.count.count(c, given.0.len() - 1).min(SYMBOLS as u64) as usize {
            let (symbol, share) = given.0.get(index).copied().unwrap_or_default();
            let gap = self.gap.count(c, usize::from(symbol).wrapping_sub(next));
            let symbol = next + gap.min(SYMBOLS as u64) as usize;
            let share = self.share.unsigned(c, u64::from(share).wrapping_sub(1)).saturating_add(1);
            if symbol >= ESCAPE || share >= left {
                return Err(bad());
            }
            shares.push((symbol as u16, share as u16));
            next = symbol + 1;
            left -= share;
        }
        shares.push((ESCAPE as u16, left as u16));
        Ok(Table(shares))
    }
}
