//! Writes the streams of a block.

use super::range::{Coder, Flag, PRECISION, Symbols};
use super::tabled::{Tabled, TabledWriter};
use crate::Result;
use std::hint::select_unpredictable;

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
        // The next block is likely to be as large.
        self.plain.reserve(plain.len() + plain.len() / 4);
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
