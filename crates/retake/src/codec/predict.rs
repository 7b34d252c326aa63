//! Guesses at a number's next word.
//!
//! Only `+ - * /` and `sqrt` are used, which give the same bits on every platform.

use crate::schema::layout::Word;
use crate::schema::number::{Float, round_guess};

/// The time that a row's change spans.
#[derive(Clone, Copy)]
pub(super) struct Span {
    pub seconds: f64,
    /// The simulation steps in it.
    pub steps: f64,
    /// Its length, as a multiple of the span before.
    pub stretch: f64,
}

impl Span {
    pub fn new(seconds: f64, steps: f64, previous_seconds: f64) -> Self {
        let stretch =
            if previous_seconds > 0.0 { (seconds / previous_seconds).min(4.0) } else { 1.0 };
        // Even ticks must predict exactly, whatever the rounding of their times.
        let stretch = if (stretch - 1.0).abs() < 1e-6 { 1.0 } else { stretch };
        Self { seconds, steps, stretch }
    }

    /// The last move, carried on over this span.
    #[inline]
    pub fn carry(&self, last_move: Word) -> Word {
        if self.stretch == 1.0 { last_move } else { round_guess(last_move as f64 * self.stretch) }
    }

    /// How far a rate takes a value, if each step first changes the rate evenly and then moves.
    #[inline]
    pub fn travel(&self, old_rate: f64, new_rate: f64) -> f64 {
        let weight = 0.5 + 0.5 / self.steps.max(1.0);
        (old_rate + (new_rate - old_rate) * weight) * self.seconds
    }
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

/// Turns a quaternion's words by a rotation vector, in radians.
pub(super) fn turn(quat: [Word; 4], by: [f64; 3]) -> [Word; 4] {
    let [x, y, z, w] = quat.map(|part| part as f64);
    let [a, b, c] = by.map(|part| part * 0.5);
    let squared = a * a + b * b + c * c;
    // The series of cos(t) and sin(t) / t.
    let cos = 1.0 - squared * (0.5 - squared * (1.0 / 24.0 - squared * (1.0 / 720.0)));
    let sinc = 1.0 - squared * (1.0 / 6.0 - squared * (1.0 / 120.0 - squared * (1.0 / 5040.0)));
    let (a, b, c) = (a * sinc, b * sinc, c * sinc);
    [
        cos * x + a * w + b * z - c * y,
        cos * y + b * w + c * x - a * z,
        cos * z + c * w + a * y - b * x,
        cos * w - a * x - b * y - c * z,
    ]
    .map(round_guess)
}

/// The size of a unit quaternion's part, from the other three. `one` is 1.0 in words.
pub(super) fn missing_part(quat: &[Word; 4], missing: usize, one: f64) -> Word {
    let others = (0..4).filter(|&part| part != missing).map(|part| quat[part] as f64);
    round_guess(others.fold(one * one, |left, part| left - part * part).max(0.0).sqrt())
}

/// The first of the parts that are furthest from zero.
pub(super) fn largest_part(quat: &[Word; 4]) -> usize {
    let size = |part: usize| quat[part].unsigned_abs();
    (1..4).fold(0, |best, part| if size(part) > size(best) { part } else { best })
}
