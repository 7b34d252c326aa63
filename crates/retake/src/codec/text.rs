//! Strings and bytes, coded against the old value or one seen earlier.

use std::sync::Arc;

use foldhash::HashMap;
use smallvec::SmallVec;

use super::history::History;
use super::number::Number;
use super::range::{Coder, Flag, Symbols};
use super::runs::{Patch, Run, shared};
use super::version::Codec;
use crate::{Error, Limits, Result};

const MAX_REMEMBERED: usize = 4096;
const MAX_REMEMBERED_BYTES: usize = 255;
/// How far back a writer looks for a text that begins the same way.
const SEARCHED: usize = 64;
/// The memory that is kept from one text for the next.
const KEPT_BYTES: usize = 4096;

pub(super) type Text = SmallVec<[u8; 64]>;

/// By default it has no history, as in a packet.
#[derive(Default)]
pub(super) struct Texts {
    seen: Seen,
    /// Only a writer fills this.
    places: HashMap<Box<[u8]>, usize>,
    base: Number,
    exact: Flag,
    spelling: CharacterModel,
    /// The latest text that was spelt out.
    spelt: Vec<u8>,
}

/// The texts that are remembered, end to end.
#[derive(Default)]
struct Seen {
    bytes: Vec<u8>,
    starts: Vec<u32>,
}

impl Seen {
    fn len(&self) -> usize {
        self.starts.len()
    }

    fn push(&mut self, text: &[u8]) {
        self.starts.push(self.bytes.len() as u32);
        self.bytes.extend_from_slice(text);
    }

    /// The latest is 1 back.
    fn back(&self, back: usize) -> &[u8] {
        let end =
            self.starts.get(self.len() - back + 1).map_or(self.bytes.len(), |&end| end as usize);
        &self.bytes[self.starts[self.len() - back] as usize..end]
    }
}

/// The models of a text that is not one seen before.
#[derive(Default)]
struct CharacterModel {
    head: Number,
    tail: Number,
    count: Number,
    more: Flag,
    /// Of kept runs. Made when first used, as a packet starts these models afresh.
    runs: Option<Box<RunModels>>,
    halves: Halves,
    history: Option<Box<History>>,
}

/// The high half of a byte, by that of the byte before; then the low half, by the high.
#[derive(Default)]
struct Halves([[Symbols; 16]; 2]);

#[derive(Default)]
struct RunModels {
    start: Number,
    length: Number,
    count: Number,
    again: Flag,
}

impl Texts {
    pub fn new(codec: Codec) -> Self {
        let mut texts = Self::default();
        if codec == Codec::Second {
            texts.spelling.halves = Halves::OF_NAMES;
            texts.spelling.history = Some(Box::default());
        }
        texts
    }

    pub fn code<'a, C: Coder>(
        &'a mut self,
        c: &mut C,
        old: &'a [u8],
        new: &[u8],
        limits: &Limits,
    ) -> Result<&'a [u8]> {
        let (back, patch) = if C::READS { Default::default() } else { self.choose_base(old, new) };
        let back = self.base.count(c, back);
        if back > self.seen.len() as u64 {
            return Err(Error::damaged("a text refers to one that was never seen"));
        }
        if c.flag(&mut self.exact, patch.is_none()) {
            return Ok(if back == 0 { old } else { self.seen.back(back as usize) });
        }
        let base = if back == 0 { old } else { self.seen.back(back as usize) };
        self.spelt.clear();
        self.spelt.shrink_to(KEPT_BYTES);
        self.spelling.code(c, (base, new, &patch.unwrap_or_default()), limits, &mut self.spelt)?;
        if self.spelt.len() <= MAX_REMEMBERED_BYTES && self.seen.len() < MAX_REMEMBERED {
            if !C::READS {
                self.places.insert(self.spelt[..].into(), self.seen.len());
            }
            self.seen.push(&self.spelt);
        }
        Ok(&self.spelt)
    }

    pub fn name<C: Coder>(
        &mut self,
        c: &mut C,
        old: &Arc<str>,
        new: &str,
        limits: &Limits,
    ) -> Result<Arc<str>> {
        let name = self.code(c, old.as_bytes(), new.as_bytes(), limits)?;
        // A crowd shares one copy of its template's name.
        if name == old.as_bytes() { Ok(old.clone()) } else { utf8(name).map(Arc::from) }
    }

    /// 0 for the old value, or how far back the best of the texts seen is. One that is not
    /// exactly right comes with a patch.
    fn choose_base(&self, old: &[u8], new: &[u8]) -> (usize, Option<Patch>) {
        if old == new {
            return Default::default();
        }
        if let Some(place) = self.places.get(new) {
            return (self.seen.len() - place, None);
        }
        let saving = |base: &[u8]| {
            shared(base.iter(), new.iter()) + shared(base.iter().rev(), new.iter().rev())
        };
        let patch = Patch::between(old, new);
        let recent = (1..=SEARCHED.min(self.seen.len())).map(|back| (back, self.seen.back(back)));
        let savings = recent.map(|(back, seen)| (saving(seen).saturating_sub(1), back, seen));
        match savings.min_by_key(|&(saving, ..)| std::cmp::Reverse(saving)) {
            Some((saving, back, seen)) if saving > patch.saving() => {
                (back, Some(Patch::between(seen, new)))
            }
            _ => (0, Some(patch)),
        }
    }
}

impl CharacterModel {
    fn code<C: Coder>(
        &mut self,
        c: &mut C,
        (base, new, patch): (&[u8], &[u8], &Patch),
        limits: &Limits,
        text: &mut Vec<u8>,
    ) -> Result<()> {
        let too_much = || Error::damaged("a text keeps more than there was");
        let (head, tail) = (self.head.count(c, patch.head), self.tail.count(c, patch.tail));
        let middle =
            (base.len() as u64).checked_sub(head.saturating_add(tail)).ok_or_else(too_much)?;
        self.history.iter_mut().for_each(|history| history.start_text());
        let mut runs = patch.runs.iter();
        self.keep(&base[..head as usize], text);
        let (mut from, mut first) = (head, true);
        loop {
            let run = runs.next();
            let fresh = new.get(text.len()..run.map_or(new.len() - patch.tail, |run| run.new));
            let fresh = fresh.unwrap_or_default();
            let (count, more) = match &mut self.runs {
                Some(runs) if !first => (&mut runs.count, &mut runs.again),
                _ => (&mut self.count, &mut self.more),
            };
            let count = count.count(c, fresh.len());
            let more = middle >= Patch::LEAST_MIDDLE as u64 && c.flag(more, run.is_some());
            limits.check_value_bytes(count.saturating_add(text.len() as u64 + tail))?;
            let mut spell = |c: &mut C, fresh: &[u8], count, text: &mut Vec<u8>| {
                self.halves.spell(c, fresh, count, text)
            };
            match &mut self.history {
                Some(history) => history.code(c, (fresh, count as usize), text, spell)?,
                None => spell(c, fresh, count as usize, text)?,
            }
            if !more {
                break;
            }
            let (models, Run { old, length, .. }) =
                (self.runs.get_or_insert_default(), run.copied().unwrap_or_default());
            let start = models.start.near(c, (from + count) as i64, old as i64) as u64;
            from = start
                .saturating_add(models.length.count(c, length.wrapping_sub(1)))
                .saturating_add(1);
            if from > base.len() as u64 {
                return Err(too_much());
            }
            limits.check_value_bytes(text.len() as u64 + from - start)?;
            self.keep(&base[start as usize..from as usize], text);
            first = false;
            c.check()?;
        }
        self.keep(&base[base.len() - tail as usize..], text);
        Ok(())
    }

    fn keep(&mut self, part: &[u8], text: &mut Vec<u8>) {
        text.extend_from_slice(part);
        self.history.iter_mut().for_each(|history| history.keep(part));
    }
}

impl Halves {
    /// Expects the letters of English words, as most of a game's names have.
    const OF_NAMES: Self = {
        let high = Symbols::expecting([4, 2, 6, 12, 12, 12, 48, 24, 1, 1, 1, 1, 1, 1, 1, 1], 4);
        let mut low = [Symbols::expecting([8; 16], 12); 16];
        low[6] = Symbols::expecting([1, 16, 4, 8, 7, 22, 4, 4, 6, 13, 1, 2, 8, 6, 12, 14], 28);
        low[7] = Symbols::expecting([10, 1, 28, 24, 32, 12, 4, 4, 2, 5, 1, 1, 1, 1, 1, 1], 28);
        Self([[high; 16], low])
    };

    fn spell<C: Coder>(
        &mut self,
        c: &mut C,
        fresh: &[u8],
        count: usize,
        text: &mut Vec<u8>,
    ) -> Result<()> {
        let mut high = usize::from(text.last().copied().unwrap_or(0) >> 4);
        for index in 0..count {
            let byte = usize::from(fresh.get(index).copied().unwrap_or(0));
            high = c.symbol(&mut self.0[0][high], byte >> 4);
            text.push((high << 4 | c.symbol(&mut self.0[1][high], byte & 15)) as u8);
            c.check()?;
        }
        Ok(())
    }
}

pub(super) fn utf8(bytes: &[u8]) -> Result<&str> {
    str::from_utf8(bytes).map_err(|_| Error::damaged("a string is not UTF-8"))
}
