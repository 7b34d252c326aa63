//! A range coder with adaptive models, beside a stream of plain bits.

use super::meter::{Account, Meter};
use crate::{Error, Result};

const PRECISION: u32 = 15;
const TOTAL: u32 = 1 << PRECISION;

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
    /// Fails once a reader has run past its input. Every loop over a count calls it.
    fn check(&self) -> Result<()>;

    /// Says what the next bits are for, in case they are being counted.
    #[inline]
    fn charge(&mut self, _: Account) {}

    #[inline]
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
    seen: u8,
}

impl Default for Flag {
    fn default() -> Self {
        Self { low: (TOTAL / 2) as u16, seen: 0 }
    }
}

impl Flag {
    #[inline]
    fn learn(&mut self, value: bool) {
        let shift = (self.seen + 2).ilog2();
        self.seen += u8::from(self.seen < 62);
        let (down, up) = (self.low >> shift, (TOTAL as u16 - self.low) >> shift);
        self.low = if value { self.low - down } else { self.low + up };
    }
}

/// Learns how often each of 16 symbols occurs.
#[derive(Clone, Copy)]
pub(crate) struct Symbols {
    /// The share of all symbols below each.
    below: [i16; 16],
    seen: u8,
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
        let (mut below, mut symbol) = ([0; 16], 1);
        while symbol < 16 {
            below[symbol] = below[symbol - 1] + ((weights[symbol - 1] as i16) << 8);
            symbol += 1;
        }
        Self { below, seen }
    }

    #[inline]
    fn share(&self, symbol: usize) -> (u64, u64) {
        let end = self.below.get(symbol + 1).map_or(TOTAL.into(), |&end| end as u64);
        (self.below[symbol] as u64, end - self.below[symbol] as u64)
    }

    #[inline]
    fn learn(&mut self, symbol: usize) {
        let shift = (self.seen + 4).ilog2();
        self.seen += u8::from(self.seen < 124);
        for (below, target) in self.below.iter_mut().zip(TARGETS[symbol]) {
            *below += (target - *below) >> shift;
        }
    }
}

pub(crate) struct Encoder {
    low: u64,
    range: u64,
    coded: Vec<u8>,
    plain: Vec<u8>,
    held: u64,
    held_bits: u32,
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
        }
    }
}

impl Encoder {
    /// Roughly the bytes written so far.
    pub fn len(&self) -> usize {
        self.coded.len() + self.plain.len()
    }

    #[inline]
    fn narrow(&mut self, start: u64, range: u64) {
        self.advance(start);
        self.range = range;
        if range < 1 << 32 {
            self.coded.extend(((self.low >> 32) as u32).to_be_bytes());
            (self.low, self.range) = (self.low << 32, range << 32);
        }
    }

    #[inline]
    fn advance(&mut self, by: u64) {
        let mut carry;
        (self.low, carry) = self.low.overflowing_add(by);
        let mut bytes = self.coded.iter_mut().rev();
        while carry && let Some(byte) = bytes.next() {
            (*byte, carry) = byte.overflowing_add(1);
        }
    }

    /// Gives the coded bytes and the plain ones, and starts afresh.
    pub fn finish(&mut self) -> [Vec<u8>; 2] {
        // The number in range with the most zero bytes at its end, which a reader supplies.
        let mask = (1 << self.range.ilog2()) - 1;
        self.advance(self.low.wrapping_neg() & mask);
        self.coded.extend(&self.low.to_be_bytes()[..8 - self.low.trailing_zeros() as usize / 8]);
        self.plain.extend(&self.held.to_le_bytes()[..self.held_bits.div_ceil(8) as usize]);
        let Self { coded, plain, .. } = std::mem::take(self);
        [coded, plain]
    }
}

impl Coder for Encoder {
    const READS: bool = false;

    #[inline]
    fn flag(&mut self, model: &mut Flag, value: bool) -> bool {
        let split = (self.range >> PRECISION) * u64::from(model.low);
        let (start, range) = if value { (split, self.range - split) } else { (0, split) };
        self.narrow(start, range);
        model.learn(value);
        value
    }

    #[inline]
    fn symbol(&mut self, model: &mut Symbols, value: usize) -> usize {
        let (unit, (start, share)) = (self.range >> PRECISION, model.share(value));
        self.narrow(unit * start, unit * share);
        model.learn(value);
        value
    }

    #[inline]
    fn short_bits(&mut self, count: u32, value: u64) -> u64 {
        let value = value & ((1 << count) - 1);
        self.held |= value << self.held_bits;
        self.held_bits += count;
        if self.held_bits >= 32 {
            self.plain.extend((self.held as u32).to_le_bytes());
            (self.held, self.held_bits) = (self.held >> 32, self.held_bits - 32);
        }
        value
    }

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
    meter: Option<Meter>,
}

impl Decoder {
    pub fn new([coded, plain]: [&[u8]; 2], meter: Option<Meter>) -> Self {
        let code = u64::from_be_bytes(padded(coded, 0));
        Self {
            code,
            range: u64::MAX,
            coded: coded.into(),
            next_byte: 8,
            plain: plain.into(),
            next_bit: 0,
            meter,
        }
    }

    #[inline]
    fn narrow(&mut self, start: u64, range: u64) {
        (self.code, self.range) = (self.code - start, range);
        if range < 1 << 32 {
            self.code = self.code << 32
                | u64::from(u32::from_be_bytes(padded(&self.coded, self.next_byte)));
            self.range <<= 32;
            self.next_byte += 4;
        }
    }
}

/// The bytes at `start`, with zeros past the end.
#[inline]
fn padded<const N: usize>(bytes: &[u8], start: usize) -> [u8; N] {
    let rest = bytes.get(start..).unwrap_or_default();
    rest.first_chunk()
        .copied()
        .unwrap_or_else(|| std::array::from_fn(|i| rest.get(i).copied().unwrap_or(0)))
}

impl Coder for Decoder {
    const READS: bool = true;

    #[inline]
    fn charge(&mut self, account: Account) {
        if let Some(meter) = &mut self.meter {
            meter.switch(
                account,
                (self.next_byte * 8 + self.next_bit) as f64 - (self.range as f64).log2(),
            );
        }
    }

    #[inline]
    fn flag(&mut self, model: &mut Flag, _: bool) -> bool {
        let split = (self.range >> PRECISION) * u64::from(model.low);
        let value = self.code >= split;
        let (start, range) = if value { (split, self.range - split) } else { (0, split) };
        self.narrow(start, range);
        model.learn(value);
        value
    }

    #[inline]
    fn symbol(&mut self, model: &mut Symbols, _: usize) -> usize {
        let unit = self.range >> PRECISION;
        let point = (self.code / unit).min(u64::from(TOTAL) - 1) as i16;
        let at_or_below: i16 = model.below.iter().map(|&below| i16::from(below <= point)).sum();
        let value = (at_or_below as usize - 1) & 15;
        let (start, share) = model.share(value);
        self.narrow(unit * start, unit * share);
        model.learn(value);
        value
    }

    #[inline]
    fn short_bits(&mut self, count: u32, _: u64) -> u64 {
        let word =
            u64::from_le_bytes(padded(&self.plain, self.next_bit / 8)) >> (self.next_bit % 8);
        self.next_bit += count as usize;
        word & ((1 << count) - 1)
    }

    #[inline]
    fn check(&self) -> Result<()> {
        if self.next_byte > self.coded.len() + 8 || self.next_bit.div_ceil(8) > self.plain.len() {
            return Err(Error::damaged("a block ends too soon"));
        }
        Ok(())
    }
}
