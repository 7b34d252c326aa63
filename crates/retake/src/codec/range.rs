//! A range coder with adaptive models, beside a stream of plain bits.

use std::hint::select_unpredictable;

use wide::i16x16;

use super::meter::{CostCategory, Meter};
use super::tabled::{Tabled, TabledReader, TabledWriter};
use crate::{Error, Result};

const PRECISION: u32 = 15;
const TOTAL: u32 = 1 << PRECISION;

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
    low: u16,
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
    fn learn(&mut self, value: bool) {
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
    fn find(&self, point: i16) -> usize {
        let above = self.lanes().simd_gt(i16x16::splat(point)).to_bitmask();
        (above >> 1 | 1 << 15).trailing_zeros() as usize & 15
    }

    #[inline(always)]
    fn share(&self, symbol: usize) -> (u64, u64) {
        let [start, end] = [self.below[symbol], self.below[symbol + 1]].map(|it| it as u16);
        (start.into(), (end - start).into())
    }

    #[inline(always)]
    fn learn(&mut self, symbol: usize) {
        let (shift, below) = (u32::from(LOGARITHMS[usize::from(self.weight)]), self.lanes());
        self.weight += u8::from(self.weight < 128);
        let learnt = below + ((i16x16::from_array(TARGETS[symbol]) - below) >> shift);
        self.below[..16].copy_from_slice(learnt.as_array());
    }
}

pub(crate) struct Encoder {
    low: u64,
    range: u64,
    coded: Vec<u8>,
    plain: Vec<u8>,
    held: u64,
    held_bits: u32,
    tabled: TabledWriter,
}

impl Default for Encoder {
    fn default() -> Self {
        Self {
            low: 0,
            range: u64::MAX,
            coded: Vec::new(),
            plain: Vec::new(),
            held: 0,
            held_bits: 0,
            tabled: TabledWriter::default(),
        }
    }
}

impl Encoder {
    /// Roughly the bytes written so far.
    #[inline]
    pub fn len(&self) -> usize {
        self.coded.len() + self.plain.len() + self.tabled.bytes()
    }

    /// The most that they can come to, besides the few that end a block.
    pub fn most_bytes(&self) -> usize {
        self.coded.len() + self.plain.len() + self.tabled.most_bytes()
    }

    #[inline(always)]
    fn narrow(&mut self, start: u64, range: u64) {
        self.advance(start);
        self.range = range;
        if range < 1 << 32 {
            self.coded.extend(((self.low >> 32) as u32).to_be_bytes());
            self.low <<= 32;
            self.range = range << 32;
        }
    }

    #[inline(always)]
    fn advance(&mut self, by: u64) {
        let mut carry;
        (self.low, carry) = self.low.overflowing_add(by);
        let mut bytes = self.coded.iter_mut().rev();
        while carry && let Some(byte) = bytes.next() {
            (*byte, carry) = byte.overflowing_add(1);
        }
    }

    fn end_plain_byte(&mut self) {
        self.plain.extend(&self.held.to_le_bytes()[..self.held_bits.div_ceil(8) as usize]);
        self.held = 0;
        self.held_bits = 0;
    }

    /// Gives the coded bytes and the plain ones, and starts afresh with the same tables.
    pub fn finish(&mut self) -> [Vec<u8>; 2] {
        // The number in range with the most zero bytes at its end, which a reader supplies.
        let mask = (1 << self.range.ilog2()) - 1;
        self.advance(self.low.wrapping_neg() & mask);
        self.coded.extend(&self.low.to_be_bytes()[..8 - self.low.trailing_zeros() as usize / 8]);
        self.end_plain_byte();
        self.tabled.finish(&mut self.plain);
        let Self { coded, plain, tabled, .. } = std::mem::take(self);
        self.tabled = tabled;
        [coded, plain]
    }
}

impl Coder for Encoder {
    const READS: bool = false;

    #[inline(always)]
    fn flag(&mut self, model: &mut Flag, value: bool) -> bool {
        let split = (self.range >> PRECISION) * u64::from(model.low);
        let (start, range) = select_unpredictable(value, (split, self.range - split), (0, split));
        self.narrow(start, range);
        model.learn(value);
        value
    }

    #[inline(always)]
    fn symbol(&mut self, model: &mut Symbols, value: usize) -> usize {
        let (unit, (start, share)) = (self.range >> PRECISION, model.share(value));
        self.narrow(unit * start, unit * share);
        model.learn(value);
        value
    }

    #[inline(always)]
    fn short_bits(&mut self, count: u32, value: u64) -> u64 {
        let value = value & ((1 << count) - 1);
        self.held |= value << self.held_bits;
        self.held_bits += count;
        if self.held_bits >= 32 {
            self.plain.extend((self.held as u32).to_le_bytes());
            self.held >>= 32;
            self.held_bits -= 32;
        }
        value
    }

    #[inline(always)]
    fn tabled(&mut self) -> impl Tabled {
        &mut self.tabled
    }

    fn bytes<'a>(&'a mut self, _: u64, value: &'a [u8]) -> Result<&'a [u8]> {
        self.end_plain_byte();
        self.plain.extend_from_slice(value);
        Ok(value)
    }

    #[inline]
    fn check(&self) -> Result<()> {
        Ok(())
    }
}

#[derive(Default)]
pub(crate) struct Decoder {
    code: u64,
    range: u64,
    coded: Vec<u8>,
    next_byte: usize,
    plain: Vec<u8>,
    next_bit: usize,
    tabled: TabledReader,
    meter: Option<Meter>,
}

impl Decoder {
    pub fn new(streams: [&[u8]; 2], meter: Option<Meter>) -> Self {
        let mut decoder = Self::default();
        decoder.restart(streams, meter);
        decoder
    }

    /// Goes on to the next block, and keeps its memory and its tables.
    pub fn restart(&mut self, [coded, plain]: [&[u8]; 2], meter: Option<Meter>) {
        for (kept, bytes) in [(&mut self.coded, coded), (&mut self.plain, plain)] {
            kept.clear();
            kept.reserve(bytes.len() + SLACK);
            kept.extend_from_slice(bytes);
            kept.extend([0; SLACK]);
        }
        self.code = u64::from_be_bytes(padded(&self.coded, 0));
        self.range = u64::MAX;
        self.next_byte = 8;
        self.next_bit = 0;
        self.tabled.restart();
        self.meter = meter;
    }

    /// What a flag would be read as.
    pub fn peek(&self, model: Flag) -> bool {
        self.code >= (self.range >> PRECISION) * u64::from(model.low)
    }

    #[cold]
    #[inline(never)]
    fn switch_meter(&mut self, account: CostCategory) {
        let bits = self.next_byte * 8 + self.next_bit + self.tabled.bits_read();
        let position = bits as f64 - (self.range as f64).log2();
        self.meter.iter_mut().for_each(|meter| meter.switch(account, position));
    }

    #[inline(always)]
    fn narrow(&mut self, start: u64, range: u64) {
        self.code -= start;
        self.range = range;
        if range < 1 << 32 {
            self.code = self.code << 32
                | u64::from(u32::from_be_bytes(padded(&self.coded, self.next_byte)));
            self.range <<= 32;
            self.next_byte += 4;
        }
    }
}

/// The bytes at `start` of an input that ends in its slack, and zeros past that.
#[inline(always)]
fn padded<const N: usize>(bytes: &[u8], start: usize) -> [u8; N] {
    let whole = bytes.get(start..start.wrapping_add(N)).and_then(<[u8]>::first_chunk);
    whole.copied().unwrap_or([0; N])
}

fn ends_too_soon() -> Error {
    Error::damaged("a block ends too soon")
}

impl Coder for Decoder {
    const READS: bool = true;

    #[inline(always)]
    fn charge(&mut self, account: CostCategory) {
        if self.meter.is_some() {
            self.switch_meter(account);
        }
    }

    #[inline(always)]
    fn flag(&mut self, model: &mut Flag, _: bool) -> bool {
        let split = (self.range >> PRECISION) * u64::from(model.low);
        let value = self.code >= split;
        let (start, range) = select_unpredictable(value, (split, self.range - split), (0, split));
        self.narrow(start, range);
        model.learn(value);
        value
    }

    #[inline(always)]
    fn symbol(&mut self, model: &mut Symbols, _: usize) -> usize {
        let unit = self.range >> PRECISION;
        let value = model.find((self.code / unit).min(u64::from(TOTAL) - 1) as i16);
        let (start, share) = model.share(value);
        self.narrow(unit * start, unit * share);
        model.learn(value);
        value
    }

    #[inline(always)]
    fn short_bits(&mut self, count: u32, _: u64) -> u64 {
        let word =
            u64::from_le_bytes(padded(&self.plain, self.next_bit / 8)) >> (self.next_bit % 8);
        self.next_bit += count as usize;
        word & ((1 << count) - 1)
    }

    #[inline(always)]
    fn tabled(&mut self) -> impl Tabled {
        self.tabled.cursor(&self.plain, SLACK)
    }

    fn bytes<'a>(&'a mut self, count: u64, _: &'a [u8]) -> Result<&'a [u8]> {
        let start = self.next_bit.div_ceil(8);
        let rest = self.plain.get(start..).unwrap_or_default();
        if count.saturating_add(SLACK as u64) > rest.len() as u64 {
            return Err(ends_too_soon());
        }
        self.next_bit = (start + count as usize) * 8;
        Ok(&rest[..count as usize + SLACK])
    }

    #[inline(always)]
    fn check(&self) -> Result<()> {
        if self.next_byte > self.coded.len()
            || self.next_bit.div_ceil(8) + SLACK > self.plain.len()
            || self.tabled.has_failed()
        {
            return Err(ends_too_soon());
        }
        Ok(())
    }
}
