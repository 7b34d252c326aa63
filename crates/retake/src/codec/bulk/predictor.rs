//! Guesses at how far each number of a plane moves.

use std::ops::Range;

use super::members::Run;
use crate::schema::number::order_32;

/// 32 bits of each word of a leaf, for every member, row after row.
#[derive(Default)]
pub(super) struct Numbers {
    pub values: Vec<i32>,
    /// How far each moved at its row's last change.
    pub moves: Vec<i32>,
    /// How far that was from going straight on. Empty unless something needs them.
    pub bends: Vec<i32>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Predictor {
    /// It stays.
    Still,
    /// It moves as it did last time.
    #[default]
    Straight,
    /// It moves as its rate says.
    Rate,
    /// It takes the value that another leaf has, or had before its row's last change.
    Copy,
    CopyEarlier,
    /// Its move changes as it did last time.
    Curved,
    /// It becomes zero, which suits small numbers that come in no order.
    Zero,
}

/// The leaf that is the rate of another.
#[derive(Clone, Copy)]
pub(super) struct Rate {
    pub leaf: usize,
    /// The other's steps in one of its own. Nothing if both are `f32`s with no precision.
    pub gain: Option<f32>,
}

/// A predictor with all that it reads.
#[derive(Clone, Copy)]
pub(super) struct Guesser<'a> {
    pub predictor: Predictor,
    /// The rate, or the leaf to copy.
    pub source: &'a Numbers,
    pub gain: Option<f32>,
}

impl Predictor {
    pub const EACH: [Self; 7] = [
        Self::Still,
        Self::Straight,
        Self::Rate,
        Self::Copy,
        Self::CopyEarlier,
        Self::Curved,
        Self::Zero,
    ];
}

/// Rounds to the nearest integer, ties to even. What is large or NaN becomes zero.
///
/// Adding 1.5 * 2^23 leaves the integer in the low bits, and vectorises where a cast does not.
#[inline(always)]
fn nearest(x: f32) -> i32 {
    const SHIFT: f32 = (3 << 22) as f32;
    let rounded = (x + SHIFT).to_bits().wrapping_sub(SHIFT.to_bits()) as i32;
    if x.abs() < (1 << 22) as f32 { rounded } else { 0 }
}

/// Zeroes what is huge, tiny or NaN, as a game may have its processor flush subnormal numbers.
#[inline(always)]
fn usable(x: f32) -> f32 {
    if (x.abs() > 1e-18) & (x.abs() < 1e18) { x } else { 0.0 }
}

#[inline(always)]
fn float_of(word: i32) -> f32 {
    usable(f32::from_bits(order_32(word) as u32))
}

/// Fills `guesses` with the last moves, over a time that is `stretch` times as long.
#[inline(always)]
pub(super) fn go_straight(moves: &[i32], stretch: f32, guesses: &mut [i32]) {
    if stretch == 0.0 {
        guesses.fill(0);
    } else if stretch == 1.0 {
        guesses.copy_from_slice(moves);
    } else {
        for (guess, &moved) in guesses.iter_mut().zip(moves) {
            *guess = moved.wrapping_add(nearest(moved as f32 * (stretch - 1.0)));
        }
    }
}

impl Guesser<'_> {
    /// Fills `guesses` for the numbers at some `places` in a run.
    #[inline(always)]
    pub fn guess(&self, own: &Numbers, (run, places): (&Run, Range<usize>), guesses: &mut [i32]) {
        let (values, moves) = (&own.values[places.clone()], &own.moves[places.clone()]);
        let sources = || values.iter().zip(&self.source.values[places.clone()]);
        let Run { seconds, stretch, .. } = *run;
        match (self.predictor, self.gain) {
            (Predictor::Still, _) => guesses.fill(0),
            (Predictor::Zero, _) => {
                for (guess, value) in guesses.iter_mut().zip(values) {
                    *guess = value.wrapping_neg();
                }
            }
            (Predictor::Straight, _) => go_straight(moves, stretch, guesses),
            (Predictor::Curved, _) if stretch == 0.0 => guesses.fill(0),
            (Predictor::Curved, _) => {
                go_straight(moves, stretch, guesses);
                for (guess, &bend) in guesses.iter_mut().zip(&own.bends[places.clone()]) {
                    *guess = guess.wrapping_add(bend);
                }
            }
            (Predictor::Rate, Some(gain)) => {
                for (guess, (_, &rate)) in guesses.iter_mut().zip(sources()) {
                    *guess = nearest(rate as f32 * (seconds * gain));
                }
            }
            (Predictor::Rate, None) => {
                for (guess, (&value, &rate)) in guesses.iter_mut().zip(sources()) {
                    let moved = usable(float_of(value) + usable(float_of(rate) * seconds));
                    *guess = order_32(moved.to_bits() as i32).wrapping_sub(value);
                }
            }
            (Predictor::Copy, _) => {
                for (guess, (&value, &other)) in guesses.iter_mut().zip(sources()) {
                    *guess = other.wrapping_sub(value);
                }
            }
            (Predictor::CopyEarlier, _) => {
                let moves = &self.source.moves[places.clone()];
                for ((guess, (&value, &other)), &moved) in
                    guesses.iter_mut().zip(sources()).zip(moves)
                {
                    *guess = other.wrapping_sub(moved).wrapping_sub(value);
                }
            }
        }
    }
}
