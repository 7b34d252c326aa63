//! Plain bits, lowest first. They learn no model, so a run of them can be copied between packets.

use crate::{Error, Result};

#[derive(Default)]
pub(super) struct BitWriter {
    words: Vec<u64>,
    /// The bits after those, of which there are fewer than 64.
    last: u64,
    used: u32,
}

impl BitWriter {
    pub fn with_capacity(bytes: usize) -> Self {
        Self { words: Vec::with_capacity(bytes.div_ceil(8)), ..Self::default() }
    }

    #[inline]
    pub fn len(&self) -> usize {
        64 * self.words.len() + self.used as usize
    }

    /// Takes a value that fits in `count` bits, 64 at most.
    #[inline]
    pub fn push(&mut self, count: u32, value: u64) {
        self.last |= value << self.used;
        if self.used + count >= 64 {
            self.words.push(self.last);
            self.last = value >> 1 >> (63 - self.used);
        }
        self.used = (self.used + count) % 64;
    }

    #[inline]
    pub fn flag(&mut self, value: bool) {
        self.push(1, value.into());
    }

    /// Takes any number: how long its width is, its width, and the bits below its highest.
    #[inline]
    pub fn number(&mut self, value: u64) {
        let width = width(value);
        let scale = (width + 1).ilog2();
        self.push(2 * scale + 1, (low(scale, (width + 1).into()) << 1 | 1) << scale);
        let below = width.saturating_sub(1);
        self.push(below, low(below, value));
    }

    /// Takes the first `length` bits of some words, whose other bits are clear.
    #[inline]
    pub fn append(&mut self, words: &[u64], length: usize) {
        let mut left = length;
        for &word in words {
            self.push(left.min(64) as u32, word);
            left = left.saturating_sub(64);
        }
    }

    pub fn truncate(&mut self, length: usize) {
        self.used = (length % 64) as u32;
        self.last = low(self.used, self.words.get(length / 64).copied().unwrap_or(self.last));
        self.words.truncate(length / 64);
    }

    /// Pads with zeros to a whole word.
    pub fn align(&mut self) {
        self.push((64 - self.used) % 64, 0);
    }

    /// The words that are full.
    #[inline]
    pub fn words(&self) -> &[u64] {
        &self.words
    }

    pub fn finish(self, out: &mut Vec<u8>) {
        out.extend(self.words.iter().flat_map(|word| word.to_le_bytes()));
        out.extend(&self.last.to_le_bytes()[..self.used.div_ceil(8) as usize]);
    }
}

pub(super) struct BitReader {
    /// With zeros after the input, so that a read is one load.
    bytes: Vec<u8>,
    length: usize,
    at: usize,
}

impl BitReader {
    pub fn new(bytes: &[u8]) -> Self {
        Self { bytes: [bytes, &[0; 16]].concat(), length: 8 * bytes.len(), at: 0 }
    }

    /// Reads up to 64 bits. Past the end they are zeros, and [`Self::check`] fails.
    #[inline]
    pub fn take(&mut self, count: u32) -> u64 {
        let window = self.bytes.get(self.at / 8..).and_then(<[u8]>::first_chunk);
        let value = window.map_or(0, |bytes| u128::from_le_bytes(*bytes) >> (self.at % 8));
        self.at += count as usize;
        low(count, value as u64)
    }

    #[inline]
    pub fn flag(&mut self) -> bool {
        self.take(1) == 1
    }

    pub fn number(&mut self) -> Result<u64> {
        let scale = (0..7).find(|_| self.flag());
        let width = scale.map(|scale| (1 << scale | self.take(scale)) as u32 - 1);
        self.check()?;
        match width {
            Some(width @ ..=64) => Ok(self.of_width(width)),
            _ => Err(Error::invalid("a packet has a number of more than 64 bits")),
        }
    }

    /// Reads a number whose highest bit, the last of `width`, was left out.
    #[inline]
    pub fn of_width(&mut self, width: u32) -> u64 {
        width.checked_sub(1).map_or(0, |below| 1 << below | self.take(below))
    }

    pub fn check(&self) -> Result<()> {
        match self.at <= self.length {
            true => Ok(()),
            false => Err(Error::invalid("a packet is too short")),
        }
    }
}

/// How many bits a number has, up to its highest.
#[inline]
pub(super) fn width(value: u64) -> u32 {
    64 - value.leading_zeros()
}

#[inline]
pub(super) fn low(count: u32, value: u64) -> u64 {
    value & !u64::MAX.unbounded_shl(count)
}

#[inline]
pub(super) fn zigzag(value: i64) -> u64 {
    (value << 1 ^ value >> 63) as u64
}

#[inline]
pub(super) fn unzigzag(value: u64) -> i64 {
    (value >> 1) as i64 ^ -((value & 1) as i64)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_of_every_width_survive_at_every_offset() {
        let numbers = (0..=64).map(|width| low(width, u64::MAX)).chain((0..64).map(|at| 1 << at));
        for offset in 0..64 {
            let (mut writer, mut bytes) = (BitWriter::default(), Vec::new());
            writer.push(offset, 0);
            for number in numbers.clone() {
                let length = writer.len();
                writer.number(!number);
                writer.truncate(length);
                writer.number(number);
            }
            writer.finish(&mut bytes);
            let mut reader = BitReader::new(&bytes);
            reader.take(offset);
            numbers.clone().for_each(|number| assert_eq!(reader.number().unwrap(), number));
            assert!(reader.number().is_err());
        }
    }
}
