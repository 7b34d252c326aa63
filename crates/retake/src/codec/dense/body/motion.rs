//! Guesses how one of a body's vectors moves.

use wide::{f32x4, i32x4};

pub(super) const GUESSES: usize = 3;
/// It is added to a residual's size, whose bits as a single are then close to its logarithm.
const LEAST_SIZE: f32 = 0.625;
/// Those bits for no residual. A length is in 2^-23 of a bit above this.
const FREE: i32 = LEAST_SIZE.to_bits().cast_signed();
/// What the first body of a segment expects of its residuals.
pub(super) const FIRST_LENGTH: i32 = FREE + (8 << 23);
/// A guess is kept within this, where adding `ROUNDER` leaves a whole number.
const FARTHEST: f32 = (1 << 22) as f32;
const ROUNDER: f32 = (3 << 22) as f32;

/// What is remembered of one vector of one body.
#[derive(Clone, Copy, Default)]
pub(super) struct Motion {
    pub words: i32x4,
    pub last_move: f32x4,
    /// How far its last move was from what its rate or its spin said.
    pub drift: f32x4,
    /// How long each guess's residuals have been lately.
    lengths: [i32x4; GUESSES],
    /// Twice the length that its next residual is likely to have, in sixteenths of a bit, and 1
    /// more if the last was zero.
    pub outlook: i32x4,
}

impl Motion {
    pub fn starting(words: i32x4, usual: i32x4) -> Self {
        let (lengths, outlook) = ([usual; GUESSES], outlook(usual, usual));
        Self { words, lengths, outlook, ..Self::default() }
    }

    #[inline(always)]
    pub fn rest(&mut self) {
        self.last_move = f32x4::ZERO;
        self.drift = f32x4::ZERO;
    }

    /// For each part, the guess that has done best, in whole words.
    #[inline(always)]
    pub fn best(&self, [first, second, third]: [f32x4; GUESSES]) -> f32x4 {
        let [of_first, of_second, of_third] = self.lengths;
        let is_less = |a: i32x4, b: i32x4| f32x4::from_bits(a.simd_lt(b).cast_unsigned());
        let best = is_less(of_second, of_first).select(second, first);
        let best = is_less(of_third, of_first.min(of_second)).select(third, best);
        let best = best.fast_max(f32x4::splat(-FARTHEST)).fast_min(f32x4::splat(FARTHEST));
        (best + ROUNDER) - ROUNDER
    }

    /// Takes its new words, and gives the least of its guesses' lengths.
    #[inline(always)]
    pub fn learn(&mut self, words: i32x4, guesses: [f32x4; GUESSES], best: f32x4) -> i32x4 {
        let moved = f32x4::from_i32x4(words - self.words);
        let length_from =
            |guess: f32x4| ((moved - guess).abs() + LEAST_SIZE).to_bits().cast_signed();
        for (length, guess) in self.lengths.iter_mut().zip(guesses) {
            *length += (length_from(guess) - *length) >> 2_u32;
        }
        let least = self.lengths[0].min(self.lengths[1]).min(self.lengths[2]);
        self.outlook = outlook(least, length_from(best));
        self.words = words;
        self.last_move = moved;
        least
    }
}

#[inline(always)]
fn outlook(usual: i32x4, last: i32x4) -> i32x4 {
    let length = (usual + last - 2 * FREE) >> 20_u32;
    length + length - last.simd_eq(FREE)
}
