//! Floats that are short decimals, as text formats and designers write them.

use super::float::{logarithm, number_of, spacing};
use crate::schema::layout::Word;
use crate::schema::number::{Float, round_guess};

/// The most decimal places. With more, an `f32` could be subnormal.
pub(super) const MAX_PLACES: u8 = 37;

/// Those that a double holds exactly.
const POWERS: [f64; 23] = {
    let (mut powers, mut exponent) = ([1.0; 23], 1);
    while exponent < powers.len() {
        powers[exponent] = powers[exponent - 1] * 10.0;
        exponent += 1;
    }
    powers
};

/// The number `digits / 10^places`.
#[derive(Clone, Copy)]
pub(super) struct Decimal {
    pub digits: i64,
    pub places: u8,
}

/// About `10^places`.
#[inline]
pub(super) fn power_of_ten(places: u8) -> f64 {
    let exact = usize::from(places).min(POWERS.len() - 1);
    POWERS[exact] * POWERS[usize::from(places) - exact]
}

impl Decimal {
    /// The word of the double that is nearest to it, unless it has too many digits.
    #[inline]
    pub fn word(self, float: Float) -> Option<Word> {
        let Self { digits, places } = self;
        let number = match POWERS.get(usize::from(places)) {
            _ if digits.unsigned_abs() >= 1 << 53 => return None,
            Some(power) => digits as f64 / power,
            None => format!("{digits}e-{places}").parse().ok()?,
        };
        float.quantise(number).ok()
    }

    /// The shortest that is this word, if it is clearly shorter than the word's bits.
    pub fn of(float: Float, word: Word) -> Option<Self> {
        let number = number_of(float, word);
        // A double's digits must also be few enough to round.
        let shortest_unit = spacing(float, number) * if float.wide { 16.0 } else { 4.0 };
        // There are 16 / log10(2) sixteenths of a bit in a digit.
        let places = -logarithm(shortest_unit) * 1000 / 53_151;
        let places = u8::try_from(places).ok()?.min(MAX_PLACES);
        let mut decimal = Self { digits: round_guess(number * power_of_ten(places)), places };
        while decimal.places > 0 && decimal.digits % 10 == 0 {
            decimal = Self { digits: decimal.digits / 10, places: decimal.places - 1 };
        }
        (decimal.word(float) == Some(word)).then_some(decimal)
    }

    fn significant_digits(self) -> u8 {
        self.digits.unsigned_abs().checked_ilog10().map_or(0, |log| log as u8 + 1)
    }
}

/// A writer's idea of how a number is written: to so many places, or to so many digits.
///
/// It follows the longest of the last few decimals, so an odd one is soon forgotten.
#[derive(Clone, Copy, Default)]
pub(super) struct Notation {
    /// The most places and digits: in this batch of decimals, and in the one before.
    places: [u8; 2],
    digits: [u8; 2],
    count: u8,
}

impl Notation {
    const BATCH: u8 = 6;

    /// Learns from a shortest decimal, and gives it back with the zeros that it has lost.
    pub fn pad(&mut self, shortest: Decimal) -> Decimal {
        if self.count == Self::BATCH {
            *self = Self { places: [0, self.places[0]], digits: [0, self.digits[0]], count: 0 };
        }
        let digits = shortest.significant_digits();
        self.count += 1;
        self.places[0] = self.places[0].max(shortest.places);
        self.digits[0] = self.digits[0].max(digits);
        let to_places = self.places[0].max(self.places[1]) - shortest.places;
        let zeros = to_places.min(self.digits[0].max(self.digits[1]) - digits);
        let digits = shortest.digits * 10_i64.pow(zeros.into());
        if digits.unsigned_abs() >= 1 << 53 {
            return shortest;
        }
        Decimal { digits, places: shortest.places + zeros }
    }
}
