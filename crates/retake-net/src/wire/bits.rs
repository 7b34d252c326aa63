//! Plain bits, lowest first. They learn no model, so a run of them can be copied between packets.

use std::hint::select_unpredictable;

use crate::{Error, Result};

/// Most patches fit in one of these, so copying them is no loop to mispredict.
pub(super) type Block = [u64; 2];
pub(super) const BLOCK_BITS: usize = 128;

/// Writing has no branch that depends on the data, as a wrong guess costs more than the rest.
#[derive(Default)]
pub(super) struct BitWriter {
    /// Those past the length mean nothing.
    words: Vec<u64>,
    length: usize,
    /// The bits after the last full word.
    last: u64,
}

impl BitWriter {
    pub fn with_capacity(bytes: usize) -> Self {
        Self { words: vec![0; bytes.div_ceil(8)], ..Self::default() }
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.length
    }

    /// Takes a value that fits in `count` bits, 64 at most.
    #[inline(always)]
    pub fn push(&mut self, count: u32, value: u64) {
        let (at, used) = (self.length / 64, (self.length % 64) as u32);
        let word = self.last | value << used;
        match self.words.get_mut(at) {
            Some(place) => *place = word,
            None => self.grow(at, &[word]),
        }
        self.last = select_unpredictable(used + count < 64, word, value >> 1 >> (63 - used));
        self.length += count as usize;
    }

    #[cold]
    fn grow(&mut self, at: usize, words: &[u64]) {
        self.words.truncate(at);
        self.words.extend_from_slice(words);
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

    /// Takes the first `length` bits of some blocks, whose other bits are clear.
    #[inline(always)]
    pub fn append(&mut self, blocks: &[Block], length: usize) {
        let mut left = length;
        for &[low, high] in blocks {
            let (at, used, count) = (self.length / 64, self.length % 64, left.min(BLOCK_BITS));
            let words = [self.last | low << used, low >> 1 >> (63 - used) | high << used];
            match self.words.get_mut(at..at + 2) {
                Some(places) => places.copy_from_slice(&words),
                None => self.grow(at, &words),
            }
            let beyond =
                select_unpredictable(used + count < 128, words[1], high >> 1 >> (63 - used));
            self.last = select_unpredictable(used + count < 64, words[0], beyond);
            self.length += count;
            left -= count;
        }
    }

    pub fn truncate(&mut self, length: usize) {
        let word = if length / 64 < self.length / 64 { self.words[length / 64] } else { self.last };
        (self.length, self.last) = (length, low((length % 64) as u32, word));
    }

    /// Pads with zeros to a whole block.
    #[inline]
    pub fn align(&mut self) {
        let padding = (self.length.next_multiple_of(BLOCK_BITS) - self.length) as u32;
        self.push(padding.saturating_sub(64), 0);
        self.push(padding.min(64), 0);
    }

    /// The blocks that hold `length` bits from the block `first` on.
    #[inline]
    pub fn blocks(&self, first: usize, length: usize) -> &[Block] {
        &self.words.as_chunks().0[first..][..length.div_ceil(BLOCK_BITS)]
    }

    pub fn append_to(&self, out: &mut Vec<u8>) {
        out.extend(self.words[..self.length / 64].iter().flat_map(|word| word.to_le_bytes()));
        out.extend(&self.last.to_le_bytes()[..(self.length % 64).div_ceil(8)]);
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
    fn blocks_of_every_length_are_appended_at_every_offset() {
        let mut dice = fastrand::Rng::with_seed(1);
        for (offset, length) in (0..64).flat_map(|offset| (0..260).map(move |it| (offset, it))) {
            let [mut source, mut whole, mut one_by_one] = [(); 3].map(|()| BitWriter::default());
            [&mut whole, &mut one_by_one].into_iter().for_each(|it| it.push(offset, 0));
            for bit in (0..length).map(|_| dice.bool()) {
                [&mut source, &mut one_by_one].into_iter().for_each(|it| it.flag(bit));
            }
            source.align();
            whole.append(source.blocks(0, length), length);
            let [whole, one_by_one] = [whole, one_by_one].map(|mut writer| {
                let mut bytes = Vec::new();
                writer.number(12_345);
                writer.append_to(&mut bytes);
                bytes
            });
            assert_eq!(whole, one_by_one, "{length} bits at {offset}");
        }
    }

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
            writer.append_to(&mut bytes);
            let mut reader = BitReader::new(&bytes);
            reader.take(offset);
            numbers.clone().for_each(|number| assert_eq!(reader.number().unwrap(), number));
            assert!(reader.number().is_err());
        }
    }
}
