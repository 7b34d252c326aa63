//! Floats with no precision, as numbers that can be guessed.
//!
//! Nothing here depends on subnormal numbers, which a game may have its processor treat as zero.

use crate::schema::layout::Word;
use crate::schema::number::Float;

pub(super) const SINGLE: Float = Float { wide: false, grid: None };
pub(super) const DOUBLE: Float = Float { wide: true, grid: None };

const TINY: f64 = 1e-37;
const HUGE: f64 = 1e37;

#[inline(always)]
fn is_usable(x: f64) -> bool {
    x.abs() > TINY && x.abs() < HUGE
}

/// The number of a word, or 0 if that is huge, tiny or NaN.
#[inline(always)]
pub(super) fn number_of(float: Float, word: Word) -> f64 {
    let x = float.to_f64(word);
    if is_usable(x) { x } else { 0.0 }
}

/// The word nearest to a number, unless that is huge or tiny.
#[inline(always)]
pub(super) fn word_of(float: Float, x: f64) -> Option<Word> {
    if is_usable(x) || x == 0.0 { float.quantise(x + 0.0).ok() } else { None }
}

/// The word of the `f32` that is exactly this `f64`, if there is one.
pub(super) fn as_single(float: Float, word: Word) -> Option<Word> {
    let single = word_of(SINGLE, number_of(float, word)).filter(|_| float.wide)?;
    (word_of(float, number_of(SINGLE, single)) == Some(word)).then_some(single)
}

/// About the distance from a number to the next of its type.
#[inline(always)]
pub(super) fn spacing(float: Float, x: f64) -> f64 {
    let power = f64::from_bits(x.abs().max(TINY).to_bits() >> 52 << 52);
    power * if float.wide { f64::EPSILON } else { f32::EPSILON.into() }
}

/// About 16 times the binary logarithm of a positive number: its exponent and top four bits.
#[inline(always)]
pub(super) fn logarithm(x: f64) -> i32 {
    (x.to_bits() >> 48) as i32 - 1023 * 16
}
