//! The adaptive models of a range coder, and what both of its ends can do.

use super::meter::CostCategory;
use super::tabled::Tabled;
use crate::Result;
use std::hint::select_unpredictable;
use wide::i16x16;

pub(super) const PRECISION: u32 = 15;
pub(super) const TOTAL: u32 = 1 << PRECISION;

/// The zeros that a reader puts after its input, so that it can load whole words near the end.
pub(super) const SLACK: usize = 8;

/// `LOGARITHMS[n]` is `n.ilog2()`. Older x86-64 processors have no fast instruction for it.
static LOGARITHMS: [u8; 256] = {
    let (mut table, mut n) = ([0; 256], 1);
    while n < 256 {
        table[n] = n.ilog2() as u8;
        n += 1;
    }
    table
};

/// Writes or reads. Each call takes the value to write, and returns the value written or read.
///
/// Every model is written once, against this trait, so a reader cannot drift from its writer.
pub(crate) trait Coder {
    const READS: bool;

    fn flag(&mut self, model: &mut Flag, value: bool) -> bool;
    /// A number below 16.
    fn symbol(&mut self, model: &mut Symbols, value: usize) -> usize;
    /// The low `count` bits of `value`, at most 32.
    fn short_bits(&mut self, count: u32, value: u64) -> u64;
    /// The coder of residuals by tables.
    fn tabled(&mut self) -> impl Tabled;
    /// So many whole plain bytes. A reader gets [`SLACK`] more, which mean nothing.
    fn bytes<'a>(&'a mut self, count: u64, value: &'a [u8]) -> Result<&'a [u8]>;
    /// Fails once a reader has run past its input. Every loop over a count calls it.
    fn check(&self) -> Result<()>;

    /// Says what the next bits are for, in case they are being counted.
    #[inline]
    fn charge(&mut self, _: CostCategory) {}

    /// Says that the next bits are shared evenly by some nodes of a component.
    #[inline]
    fn charge_all<N: IntoIterator<Item = usize>>(&mut self, _nodes: impl FnOnce() -> N) {}

    /// Three runs of up to 32 plain bits.
    #[inline(always)]
    fn three_fields(&mut self, counts: [u32; 3], values: [u32; 3]) -> [u32; 3] {
        [0, 1, 2].map(|field| self.short_bits(counts[field], values[field].into()) as u32)
    }

    #[inline(always)]
    fn bits(&mut self, count: u32, value: u64) -> u64 {
        if count <= 32 {
            return self.short_bits(count, value);
        }
        self.short_bits(32, value) | self.short_bits(count - 32, value >> 32) << 32
    }
}

/// Learns how often a flag is false.
#[derive(Clone, Copy)]
pub(crate) struct Flag {
    pub low: u16,
    /// How many it has seen, up to a point, and 2 more. It learns by about one part in this many.
    weight: u8,
}

impl Default for Flag {
    fn default() -> Self {
        Self { low: (TOTAL / 2) as u16, weight: 2 }
    }
}

impl Flag {
    #[inline(always)]
    pub fn learn(&mut self, value: bool) {
        let shift = LOGARITHMS[usize::from(self.weight)] & 7;
        self.weight += u8::from(self.weight < 64);
        let (down, up) = (self.low >> shift, (TOTAL as u16 - self.low) >> shift);
        self.low = select_unpredictable(value, self.low - down, self.low + up);
    }
}

/// Learns how often each of 16 symbols occurs.
#[derive(Clone, Copy)]
pub(crate) struct Symbols {
    /// The share of all symbols below each. The last is the total, which wraps.
    below: [i16; 17],
    /// As a flag's, but from 4.
    weight: u8,
}

impl Default for Symbols {
    fn default() -> Self {
        const { Self::expecting([8; 16], 0) }
    }
}

/// What `below` would be if only one symbol ever occurred. Each keeps a share of at least 1.
static TARGETS: [[i16; 16]; 16] = {
    let mut targets = [[0; 16]; 16];
    let mut cell = 0;
    while cell < 256 {
        let (symbol, i) = (cell / 16, cell % 16);
        targets[symbol][i] = if i <= symbol { i } else { TOTAL as usize - 16 + i } as i16;
        cell += 1;
    }
    targets
};

impl Symbols {
    /// Starts from `weights` that sum to 128, trusting them as if `seen` symbols had shown them.
    pub const fn expecting(weights: [u8; 16], seen: u8) -> Self {
        let (mut below, mut symbol) = ([0_i16; 17], 0);
        while symbol < 16 {
            below[symbol + 1] = below[symbol].wrapping_add((weights[symbol] as i16) << 8);
            symbol += 1;
        }
        Self { below, weight: seen + 4 }
    }

    /// Roughly what a symbol would take, in sixteenths of a bit.
    pub fn cost(&self, symbol: usize) -> u32 {
        // The top bits of a float are close to its logarithm, and are the same on every platform.
        let logarithm = |share: u64| (share as f32).to_bits() >> 19;
        logarithm(TOTAL.into()) - logarithm(self.share(symbol).1)
    }

    #[inline(always)]
    fn lanes(&self) -> i16x16 {
        let [below @ .., _] = self.below;
        i16x16::from_array(below)
    }

    /// The symbol whose share holds `point`.
    #[inline(always)]
    pub fn find(&self, point: i16) -> usize {
        let above = self.lanes().simd_gt(i16x16::splat(point)).to_bitmask();
        (above >> 1 | 1 << 15).trailing_zeros() as usize & 15
    }

    #[inline(always)]
    pub fn share(&self, symbol: usize) -> (u64, u64) {
        let [start, end] = [self.below[symbol], self.below[symbol + 1]].map(|it| it as u16);
        (start.into(), (end - start).into())
    }

    #[inline(always)]
    pub fn learn(&mut self, symbol: usize) {
        let (shift, below) = (u32::from(LOGARITHMS[usize::from(self.weight)]), self.lanes());
        self.weight += u8::from(self.weight < 128);
        let learnt = below + ((i16x16::from_array(TARGETS[symbol]) - below) >> shift);
        self.below[..16].copy_from_slice(learnt.as_array());
    }
}
