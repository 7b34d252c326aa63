//! What a reader and a writer of tabled residuals share.

use wide::i32x4;

use super::priors::SHARES;
use crate::codec::table::Table;

pub(super) const STATE_BITS: u32 = 8;
pub(super) const STATES: usize = 1 << STATE_BITS;
/// A symbol is a length, less the bits that are skipped if a long one is expected, or 0 for no residual.
pub(super) const SYMBOLS: usize = 16;
pub(super) const ESCAPE: usize = SYMBOLS - 1;
pub(super) const ESCAPED_LENGTH_BITS: u32 = 7;
pub(super) const CONTEXT_BITS: u32 = 6;
/// The context of a length that is known to be 0, and takes no bits.
pub(crate) const UNCODED: usize = (1 << CONTEXT_BITS) - 1;
pub(super) type LengthTable = Table<STATES, SYMBOLS>;

/// Writes or reads residuals.
pub(crate) trait Tabled {
    /// Gives the residual, and the number of bits in its size, of which at most 32 are `skipped`.
    fn residual(&mut self, context: usize, skipped: u32, residual: i64) -> (i64, u32);

    /// Gives only the lengths of four residuals, each below 128. Their bits are coded elsewhere.
    fn lengths(&mut self, contexts: i32x4, skipped: i32x4, lengths: i32x4) -> i32x4;
}

pub(super) fn table_of(shares: [u8; ESCAPE]) -> Option<LengthTable> {
    let left = STATES.checked_sub(shares.iter().map(|&share| usize::from(share)).sum())?;
    let shares = (0..).zip(shares.map(u16::from)).filter(|&(_, share)| share > 0);
    (left > 0).then(|| Table(shares.chain([(ESCAPE as u16, left as u16)]).collect()))
}

pub(super) fn first_tables() -> impl Iterator<Item = LengthTable> {
    SHARES.into_iter().filter_map(table_of)
}

#[inline(always)]
pub(super) fn mask(bits: u32) -> u64 {
    (1 << (bits & 63)) - 1
}
