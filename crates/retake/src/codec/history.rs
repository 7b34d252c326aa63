//! Finds and codes repeats of the bytes that a stream's texts have had so far.

use super::number::Number;
use super::range::Coder;
use super::runs::shared;
use crate::{Error, Result};

/// A history that has outgrown this is forgotten before the next text.
const MAX_BYTES: usize = 1 << 20;
/// How much of a part that a text keeps is added.
const KEPT_BYTES: usize = 64;
const SHORTEST: usize = 4;
const HASH_BITS: u32 = 11;

#[derive(Default)]
pub(super) struct History {
    bytes: Vec<u8>,
    literals: Number,
    length: Number,
    /// For a writer: the latest places of each hash of four bytes, counted from 1.
    places: Vec<[u32; 4]>,
    /// The bytes before this are among the places.
    indexed: usize,
}

/// Bytes that are spelt out, and then perhaps a repeat.
#[derive(Clone, Copy, Default)]
struct Sequence {
    literals: usize,
    from: usize,
    length: usize,
}

impl History {
    pub fn start_text(&mut self) {
        if self.bytes.len() > MAX_BYTES {
            self.bytes = Vec::new();
            self.places = Vec::new();
            self.indexed = 0;
        }
    }

    /// Takes in a part that a text kept from another.
    pub fn keep(&mut self, part: &[u8]) {
        self.bytes.extend_from_slice(&part[..part.len().min(KEPT_BYTES)]);
    }

    /// Appends `count` bytes to `text`. `spell` does so for those that are no repeat.
    pub fn code<C: Coder>(
        &mut self,
        c: &mut C,
        (fresh, count): (&[u8], usize),
        text: &mut Vec<u8>,
        mut spell: impl FnMut(&mut C, &[u8], usize, &mut Vec<u8>) -> Result<()>,
    ) -> Result<()> {
        let bad = || Error::damaged("a text repeats what there never was");
        let (start, end) = (text.len(), text.len() + count);
        while text.len() < end {
            let (at, left) = (text.len(), end - text.len());
            let fresh = fresh.get(at - start..).unwrap_or_default();
            let given = if C::READS { Sequence::default() } else { self.find(fresh) };
            // 0 stands for all that is left.
            let named = if given.length == 0 { 0 } else { given.literals + 1 };
            let named = if left < SHORTEST { 0 } else { self.literals.count(c, named) };
            if named > 0 && named - 1 > (left - SHORTEST) as u64 {
                return Err(bad());
            }
            let literals = if named == 0 { left } else { named as usize - 1 };
            spell(c, fresh, literals, text)?;
            self.bytes.extend_from_slice(&text[at..]);
            if named > 0 {
                let known = self.bytes.len();
                let from = c.bits(usize::BITS - known.leading_zeros(), given.from as u64);
                let more = self.length.count(c, given.length.wrapping_sub(SHORTEST));
                if from >= known as u64 || more > (left - literals - SHORTEST) as u64 {
                    return Err(bad());
                }
                self.repeat(from as usize, more as usize + SHORTEST);
                text.extend_from_slice(&self.bytes[known..]);
                c.check()?;
            }
        }
        Ok(())
    }

    /// A repeat may run on into itself.
    fn repeat(&mut self, from: usize, length: usize) {
        let end = self.bytes.len() + length;
        while self.bytes.len() < end {
            let length = (end - self.bytes.len()).min(self.bytes.len() - from);
            self.bytes.extend_from_within(from..from + length);
        }
    }

    /// The first repeat in `fresh` that is worth naming.
    fn find(&mut self, fresh: &[u8]) -> Sequence {
        self.places.resize(1 << HASH_BITS, [0; 4]);
        let known = self.bytes.len();
        // A far repeat takes more bits to name.
        let shortest = SHORTEST + usize::from(known > 1 << 14);
        for literals in 0..fresh.len().saturating_sub(SHORTEST - 1) {
            let earlier = |from: usize| {
                let (old, new) = (self.bytes.get(from..), &fresh[from.saturating_sub(known)..]);
                old.unwrap_or_default().iter().chain(new)
            };
            while self.indexed < known + literals {
                let places = &mut self.places[hash(earlier(self.indexed))];
                self.indexed += 1;
                *places = [self.indexed as u32, places[0], places[1], places[2]];
            }
            let places = self.places[hash(fresh[literals..].iter())];
            let starts = places.into_iter().filter_map(|place| (place as usize).checked_sub(1));
            let repeats = starts.map(|from| Sequence {
                literals,
                from,
                length: shared(earlier(from), fresh[literals..].iter()),
            });
            if let Some(best) = repeats.max_by_key(|repeat| repeat.length)
                && best.length >= shortest
            {
                return best;
            }
        }
        Sequence::default()
    }
}

/// The same on every platform, so that a recording is too.
fn hash<'a>(bytes: impl Iterator<Item = &'a u8>) -> usize {
    let word = bytes.take(SHORTEST).fold(0_u32, |word, &byte| word << 8 | u32::from(byte));
    (word.wrapping_mul(0x9e37_79b1) >> (32 - HASH_BITS)) as usize
}
