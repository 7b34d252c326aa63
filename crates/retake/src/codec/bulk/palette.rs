//! The few words that a leaf's numbers take, and which of them tends to follow which.

use crate::codec::number::Number;
use crate::codec::range::{Coder, Flag};
use crate::schema::layout::Word;
use crate::{Error, Result};

const MOST_WORDS: usize = 4096;
/// A writer keeps up to this many times as many words as one frame has.
const GROWTH: usize = 4;

/// A word's key is its place, counted from the middle, so that small keys have both signs.
#[derive(Default)]
pub(super) struct Palette {
    /// They rise.
    words: Vec<Word>,
    /// By place, the key that came after it last.
    successors: Vec<i32>,
    /// Whether a writer has yet to code its words.
    is_new: bool,
}

#[derive(Default)]
pub(super) struct PaletteModel {
    is_new: Flag,
    count: Number,
    word: Number,
}

impl Palette {
    fn of(words: Vec<Word>) -> Self {
        let middle = words.len() as i32 / 2;
        let successors = (-middle..).take(words.len()).collect();
        Self { words, successors, is_new: true }
    }

    /// That of the words which come more than once, unless there are none or too many.
    ///
    /// If it has some of them, it keeps its others too, as they may take turns.
    pub fn renewed(&self, words: &[Word]) -> Option<Self> {
        let most = words.len().min(MOST_WORDS);
        let mut words = words.to_vec();
        words.sort_unstable();
        let recurring = words.chunk_by(Word::eq).filter(|same| same.len() > 1);
        let mut words: Vec<Word> = recurring.map(|same| same[0]).collect();
        let known = words.iter().filter(|word| self.words.binary_search(word).is_ok()).count();
        if known > 0 && self.len() + words.len() - known <= most.min(GROWTH * words.len()) {
            words.extend(&self.words);
            words.sort_unstable();
            words.dedup();
        }
        (1..=most).contains(&words.len()).then(|| Self::of(words))
    }

    pub fn len(&self) -> usize {
        self.words.len()
    }

    /// Codes its words, if they are new. It has no more than the frame has `numbers`, which bounds
    /// a reader's memory.
    pub fn code<C: Coder>(
        &mut self,
        c: &mut C,
        model: &mut PaletteModel,
        numbers: usize,
    ) -> Result<()> {
        let bad = || Error::damaged("a column's palette is not valid");
        if c.flag(&mut model.is_new, self.is_new) {
            let count = model.count.count(c, self.len());
            if count > numbers.min(MOST_WORDS) as u64 {
                return Err(bad());
            }
            let mut last = 0;
            let words = (0..count as usize).map(|place| {
                last = model.word.near(c, last, self.words.get(place).copied().unwrap_or(0));
                last
            });
            *self = Self { is_new: false, ..Self::of(words.collect()) };
            if !self.words.is_sorted_by(|a, b| a < b) {
                return Err(bad());
            }
        }
        if self.words.is_empty() { Err(bad()) } else { c.check() }
    }

    /// That of the first of its words that is not less, or of its last.
    #[inline]
    fn place(&self, word: Word) -> usize {
        self.words.partition_point(|&known| known < word).min(self.len() - 1)
    }

    #[inline]
    pub fn nearest_key(&self, word: Word) -> i32 {
        self.place(word) as i32 - self.len() as i32 / 2
    }

    #[inline]
    pub fn word(&self, key: i32) -> Option<Word> {
        self.words.get((self.len() / 2).checked_add_signed(key as isize)?).copied()
    }

    #[inline]
    pub fn successor(&self, word: Word) -> i32 {
        self.successors[self.place(word)]
    }

    #[inline]
    pub fn set_successor(&mut self, word: Word, key: i32) {
        let place = self.place(word);
        self.successors[place] = key;
    }
}
