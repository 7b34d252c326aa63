//! Guesses at how far numbers move.
//!
//! Only `+ - * /` and `sqrt` are used, which give the same bits on every platform.

use wide::f32x4;

use crate::schema::layout::Word;
use crate::schema::number::{Float, round_guess};

/// The time that a row's change spans.
#[derive(Clone, Copy)]
pub(super) struct Span {
    pub seconds: f32,
    /// The share of a change in rate that acts over it, if each simulation step first changes the
    /// rate evenly and then moves.
    pub weight: f32,
    /// Its length, as a multiple of the span before.
    pub stretch: f32,
    /// The share of a growth in that change which does not act, if the growth was even too.
    pub bend: f32,
}

impl Span {
    #[inline(always)]
    pub fn new(seconds: f32, steps: i64, previous_seconds: f32) -> Self {
        let half_step = 0.5 / steps.max(1) as f32;
        Self {
            weight: 0.5 + half_step,
            bend: (0.25 - half_step * half_step) * 0.25,
            ..Self::without_rates(seconds, previous_seconds)
        }
    }

    /// For a row in which nothing travels by a rate.
    #[inline(always)]
    pub fn without_rates(seconds: f32, previous_seconds: f32) -> Self {
        let stretch = if previous_seconds > 0.0 { seconds / previous_seconds } else { 1.0 };
        // Even ticks must predict exactly, whatever the rounding of their times.
        let stretch = if (stretch - 1.0).abs() < 1e-6 { 1.0 } else { stretch.min(4.0) };
        Self { seconds, weight: 1.0, stretch, bend: 0.0 }
    }

    /// How far a rate takes a value. `gain` converts between their units.
    #[inline(always)]
    pub fn travel(&self, [old_rate, new_rate]: [f32x4; 2], gain: f32) -> f32x4 {
        usable((old_rate + (new_rate - old_rate) * self.weight) * (self.seconds * gain))
    }

    /// The same for a rate whose change grows evenly from `last_change`, which this one replaces.
    #[inline(always)]
    pub fn bent_travel(&self, [old, new]: [f32x4; 2], last_change: &mut f32x4, gain: f32) -> f32x4 {
        let change = new - old;
        let bent = (change - std::mem::replace(last_change, change) * self.stretch) * self.bend;
        usable((old + change * self.weight - bent) * (self.seconds * gain))
    }
}

/// Up to four words, and zeros after them.
#[inline(always)]
pub(super) fn floats(words: &[Word]) -> f32x4 {
    let part = |index: usize| words.get(index).map_or(0.0, |&word| word as f32);
    f32x4::from_array([part(0), part(1), part(2), part(3)])
}

/// Zeroes what is huge, tiny or NaN. Nothing made of it is then infinite or NaN, nor depends on
/// subnormal numbers, which a game may have its processor treat as zero.
#[inline(always)]
pub(super) fn usable(guess: f32x4) -> f32x4 {
    let size = guess.abs();
    (size.simd_gt(f32x4::splat(1e-18)) & size.simd_lt(f32x4::splat(1e18))) & guess
}

/// The seconds that best explain a move, given the rate at its two ends.
pub(super) fn seconds_moved(
    value: Float,
    values: [&[Word]; 2],
    rate: Float,
    rates: [&[Word]; 2],
) -> f64 {
    let (mut along, mut speed) = (0.0, 0.0);
    for part in 0..values[0].len() {
        let mean = (rate.to_f64(rates[0][part]) + rate.to_f64(rates[1][part])) / 2.0;
        along += (value.to_f64(values[1][part]) - value.to_f64(values[0][part])) * mean;
        speed += mean * mean;
    }
    along / speed
}

/// How far a quaternion's parts move when it is turned by a rotation vector, in radians.
#[inline(always)]
pub(super) fn turn(quat: f32x4, by: f32x4) -> f32x4 {
    let ([x, y, z, w], [a, b, c, _]) = (quat.to_array(), (by * 0.5).to_array());
    let squared = a * a + b * b + c * c;
    // The series of 1 - cos(t) and sin(t) / t.
    let shrink = squared * (0.5 - squared * (1.0 / 24.0 - squared * (1.0 / 720.0)));
    let sinc = 1.0 - squared * (1.0 / 6.0 - squared * (1.0 / 120.0 - squared * (1.0 / 5040.0)));
    let across = f32x4::from_array([w, -z, y, -x]) * a
        + f32x4::from_array([z, w, -x, -y]) * b
        + f32x4::from_array([-y, x, w, -z]) * c;
    across * sinc - quat * shrink
}

/// The size of a unit quaternion's part, from the other three. `one` is 1.0 in words.
#[inline(always)]
pub(super) fn missing_part(others: [Word; 3], one: f64) -> Word {
    let left = others.iter().fold(one * one, |left, &part| left - part as f64 * part as f64);
    round_guess(left.max(0.0).sqrt())
}

/// The first of the parts that are furthest from zero.
#[inline(always)]
pub(super) fn largest_part(quat: f32x4) -> usize {
    let sizes = quat.abs();
    let [x, y, z, w] = sizes.to_array();
    let pairs = sizes.fast_max(f32x4::from_array([z, w, x, y]));
    let [x, y, z, w] = pairs.to_array();
    let is_largest = sizes.simd_ge(pairs.fast_max(f32x4::from_array([y, x, w, z])));
    is_largest.to_bitmask().trailing_zeros() as usize & 3
}
