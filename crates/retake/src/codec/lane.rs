//! One number of one row, followed through time.

use super::number::{Miss, length};
use super::predict::Span;
use super::range::Coder;
use crate::schema::layout::Word;

/// Costs are lengths of misses in sixteenths of a bit.
const BIT: i32 = 16;

/// How a number has been moving, and how well each of three guesses has done.
#[derive(Clone, Copy, Default)]
pub(super) struct Lane {
    last_move: Word,
    move_before: Word,
    /// How far the guess from the rate fell short.
    shortfall: Word,
    costs: [i16; 3],
    /// In the first lane of a cell that shares its leaf: whether it differed in the last changes.
    pub differed: u8,
}

/// What the numbers coded so far in a row say about the next.
#[derive(Default)]
pub(super) struct Mood {
    /// How much worse than usual they were guessed.
    surprise: i32,
    after_zero: bool,
}

impl Lane {
    /// A lane with no past, that expects misses as long as `cost`.
    pub fn starting(cost: i16) -> Self {
        Self { costs: [cost; 3], ..Self::default() }
    }

    pub fn rest(&mut self) {
        (self.last_move, self.move_before, self.shortfall) = (0, 0, 0);
    }

    /// Follows a quaternion to its other sign.
    pub fn negate(&mut self) {
        for word in [&mut self.last_move, &mut self.move_before, &mut self.shortfall] {
            *word = word.wrapping_neg();
        }
    }

    #[inline]
    pub fn straight_on(&self, old: Word, span: &Span) -> Word {
        old.wrapping_add(span.carry(self.last_move))
    }

    #[inline]
    pub fn guesses(&self, old: Word, by_rate: Option<Word>, span: &Span) -> [Word; 3] {
        let straight = self.straight_on(old, span);
        match by_rate {
            Some(guess) => [guess, guess.wrapping_add(self.shortfall), straight],
            None => [
                old,
                straight,
                straight.wrapping_add(self.last_move).wrapping_sub(self.move_before),
            ],
        }
    }

    /// Which guess has done best, and its cost.
    #[inline]
    pub fn best(&self) -> (usize, i16) {
        let first =
            if self.costs[1] < self.costs[0] { (1, self.costs[1]) } else { (0, self.costs[0]) };
        if self.costs[2] < first.1 { (2, self.costs[2]) } else { first }
    }

    #[inline(always)]
    pub fn code<C: Coder>(
        &self,
        c: &mut C,
        model: &mut Miss,
        mood: &mut Mood,
        guesses: &[Word; 3],
        new: Word,
    ) -> Word {
        let (best, cost) = self.best();
        let expected = (i32::from(cost) + mood.surprise + BIT / 2).max(0) / BIT;
        let miss = model.code(c, expected as u32, mood.after_zero, new.wrapping_sub(guesses[best]));
        let surprise = length(miss) as i32 * BIT - i32::from(cost);
        *mood = Mood { surprise: (mood.surprise * 3 + surprise * 4) >> 3, after_zero: miss == 0 };
        guesses[best].wrapping_add(miss)
    }

    #[inline]
    pub fn learn(&mut self, guesses: &[Word; 3], old: Word, new: Word) {
        for (cost, guess) in self.costs.iter_mut().zip(guesses) {
            *cost += (length(new.wrapping_sub(*guess)) as i16 * BIT as i16 - *cost) >> 2;
        }
        self.move_before = std::mem::replace(&mut self.last_move, new.wrapping_sub(old));
        self.shortfall = new.wrapping_sub(guesses[0]);
    }
}
