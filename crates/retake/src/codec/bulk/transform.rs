//! Ways to stand small keys in for words whose own bits are hard to guess.

use super::palette::Palette;
use crate::codec::decimal::{Decimal, power_of_ten};
use crate::codec::float::{SINGLE, number_of, word_of};
use crate::schema::layout::Word;
use crate::schema::number::{Float, round_guess};

/// A double holds the powers of ten up to this exactly.
pub(super) const MOST_PLACES: u8 = 22;
const FARTHEST_FROM_STEP: u32 = 255;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Transform {
    /// A key names a word of the palette. It starts from the old word's, or from its successor.
    Palette { by_successor: bool },
    /// A key is the word of an `f32`, which the `f64` holds.
    Singles(Float),
    /// A key is the digits of a decimal with so many places.
    Decimals(Float, u8),
    /// A key is how many words off the sum of the old number and this step is, as timers run.
    Steps(Float, f64),
}

impl Transform {
    /// The key that a number moves from, given its old word.
    #[inline(always)]
    pub fn start(self, palette: &Palette, old: Word) -> i32 {
        match self {
            Self::Palette { by_successor: true } => palette.successor(old),
            Self::Steps(..) => 0,
            _ => self.nearest_key(palette, [old, old]),
        }
    }

    /// The new word that a key stands for.
    #[inline(always)]
    pub fn word(self, palette: &Palette, old: Word, key: i32) -> Option<Word> {
        match self {
            Self::Palette { .. } => palette.word(key),
            Self::Singles(float) => word_of(float, number_of(SINGLE, key.into())),
            Self::Decimals(float, places) => Decimal { digits: key.into(), places }.word(float),
            Self::Steps(float, step) => Some(stepped(float, old, step).wrapping_add(key.into())),
        }
    }

    /// The key that stands for exactly the new word, if any does.
    #[inline(always)]
    pub fn key(self, palette: &Palette, words @ [old, new]: [Word; 2]) -> Option<i32> {
        let key = self.nearest_key(palette, words);
        // A timer that is paused or set back is cheaper as an exception.
        let is_near = !matches!(self, Self::Steps(..)) || key.unsigned_abs() <= FARTHEST_FROM_STEP;
        (is_near && self.word(palette, old, key) == Some(new)).then_some(key)
    }

    #[inline(always)]
    fn nearest_key(self, palette: &Palette, [old, new]: [Word; 2]) -> i32 {
        match self {
            Self::Palette { .. } => palette.nearest_key(new),
            Self::Singles(float) => word_of(SINGLE, number_of(float, new)).unwrap_or(0) as i32,
            Self::Decimals(float, places) => {
                round_guess(number_of(float, new) * power_of_ten(places)) as i32
            }
            Self::Steps(float, step) => new.wrapping_sub(stepped(float, old, step)) as i32,
        }
    }
}

#[inline(always)]
fn stepped(float: Float, old: Word, step: f64) -> Word {
    word_of(float, number_of(float, old) + step).unwrap_or(old)
}
