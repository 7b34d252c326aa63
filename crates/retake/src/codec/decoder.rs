//! Reads the streams of a block.

use super::meter::{CostCategory, Meter};
use super::range::{Coder, Flag, PRECISION, SLACK, Symbols, TOTAL};
use super::tabled::{Tabled, TabledReader};
use crate::{Error, Result};
use std::hint::select_unpredictable;

#[derive(Default)]
pub(crate) struct Decoder {
    code: u64,
    range: u64,
    coded: Vec<u8>,
    next_byte: usize,
    plain: Vec<u8>,
    next_bit: usize,
    /// The bits of `plain`, without its slack.
    plain_bits: usize,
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
        self.plain_bits = 8 * plain.len();
        self.tabled.restart();
        self.meter = meter;
    }

    /// Goes back to the tables that a segment starts with.
    pub fn forget_tables(&mut self) {
        self.tabled = TabledReader::default();
    }

    /// What a flag would be read as.
    pub fn peek(&self, model: Flag) -> bool {
        self.code >= (self.range >> PRECISION) * u64::from(model.low)
    }

    #[cold]
    #[inline(never)]
    fn with_meter(&mut self, switch: impl FnOnce(&mut Meter, f64)) {
        let bits = self.next_byte * 8 + self.next_bit + self.tabled.bits_read();
        if let Some(meter) = &mut self.meter {
            switch(meter, bits as f64 - (self.range as f64).log2());
        }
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
            self.with_meter(move |meter, position| meter.switch(account, position));
        }
    }

    #[inline(always)]
    fn charge_all<N: IntoIterator<Item = usize>>(&mut self, nodes: impl FnOnce() -> N) {
        if self.meter.is_some() {
            self.with_meter(move |meter, position| meter.switch_to_nodes(nodes(), position));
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
    fn three_fields(&mut self, counts @ [a, b, c]: [u32; 3], _: [u32; 3]) -> [u32; 3] {
        if a + b + c > 56 {
            return counts.map(|count| self.short_bits(count, 0) as u32);
        }
        let word =
            u64::from_le_bytes(padded(&self.plain, self.next_bit / 8)) >> (self.next_bit % 8);
        self.next_bit += (a + b + c) as usize;
        let field = |start: u32, count: u32| (word >> start & ((1 << count) - 1)) as u32;
        [field(0, a), field(a, b), field(a + b, c)]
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
            || self.next_bit > self.plain_bits
            || self.tabled.has_failed()
        {
            return Err(ends_too_soon());
        }
        Ok(())
    }
}
