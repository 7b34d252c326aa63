//! Strings and bytes, coded against the old value or one seen earlier.

use std::sync::Arc;

use foldhash::HashMap;

use super::number::Number;
use super::range::{Coder, Flag, Symbols};
use crate::{Error, Limits, Result};

const MAX_REMEMBERED: usize = 4096;
const MAX_REMEMBERED_BYTES: usize = 255;
/// How far back a writer looks for a text that begins the same way.
const SEARCHED: usize = 64;

#[derive(Default)]
pub(super) struct Texts {
    seen: Vec<Arc<[u8]>>,
    /// Only a writer fills this.
    places: HashMap<Arc<[u8]>, usize>,
    base: Number,
    exact: Flag,
    lengths: [Number; 3],
    /// The high half of a byte, by that of the byte before; then the low half, by the high.
    halves: [[Symbols; 16]; 2],
}

fn shared<'a>(a: impl Iterator<Item = &'a u8>, b: impl Iterator<Item = &'a u8>) -> usize {
    a.zip(b).take_while(|(a, b)| a == b).count()
}

impl Texts {
    pub fn code<C: Coder>(
        &mut self,
        c: &mut C,
        old: &[u8],
        new: &[u8],
        limits: &Limits,
    ) -> Result<Vec<u8>> {
        let back = if C::READS { 0 } else { self.choose_base(old, new) };
        let base = match self.base.count(c, back) {
            0 => old,
            back if back <= self.seen.len() as u64 => &self.seen[self.seen.len() - back as usize],
            _ => return Err(Error::damaged("a text refers to one that was never seen")),
        };
        if c.flag(&mut self.exact, base == new) {
            return Ok(base.to_vec());
        }
        let head = shared(base.iter(), new.iter());
        let tail = shared(base[head..].iter().rev(), new[head..].iter().rev());
        let fresh = &new[head..new.len() - tail];
        let head = self.lengths[0].count(c, head);
        let tail = self.lengths[1].count(c, tail);
        let count = self.lengths[2].count(c, fresh.len());
        if head.saturating_add(tail) > base.len() as u64 {
            return Err(Error::damaged("a text keeps more than there was"));
        }
        limits.check_value_bytes(count.saturating_add(head + tail))?;
        let mut text = base[..head as usize].to_vec();
        for index in 0..count as usize {
            let byte = usize::from(fresh.get(index).copied().unwrap_or(0));
            let before = usize::from(text.last().copied().unwrap_or(0) >> 4);
            let high = c.symbol(&mut self.halves[0][before], byte >> 4);
            text.push((high << 4 | c.symbol(&mut self.halves[1][high], byte & 15)) as u8);
            c.check()?;
        }
        text.extend(&base[base.len() - tail as usize..]);
        if text.len() <= MAX_REMEMBERED_BYTES && self.seen.len() < MAX_REMEMBERED {
            let shared: Arc<[u8]> = text[..].into();
            if !C::READS {
                self.places.insert(shared.clone(), self.seen.len());
            }
            self.seen.push(shared);
        }
        Ok(text)
    }

    pub fn name<C: Coder>(
        &mut self,
        c: &mut C,
        old: &str,
        new: &str,
        limits: &Limits,
    ) -> Result<Arc<str>> {
        utf8(&self.code(c, old.as_bytes(), new.as_bytes(), limits)?).map(Arc::from)
    }

    /// 0 for the old value, or how far back the best of the texts seen is.
    fn choose_base(&self, old: &[u8], new: &[u8]) -> usize {
        if old == new {
            return 0;
        }
        if let Some(place) = self.places.get(new) {
            return self.seen.len() - place;
        }
        let saving = |base: &[u8]| {
            shared(base.iter(), new.iter()) + shared(base.iter().rev(), new.iter().rev())
        };
        let recent =
            self.seen.iter().rev().take(SEARCHED).map(|seen| saving(seen).saturating_sub(1));
        let savings = std::iter::once(saving(old)).chain(recent).enumerate();
        savings.min_by_key(|&(_, saving)| std::cmp::Reverse(saving)).map_or(0, |(back, _)| back)
    }
}

pub(super) fn utf8(bytes: &[u8]) -> Result<&str> {
    str::from_utf8(bytes).map_err(|_| Error::damaged("a string is not UTF-8"))
}
