//! Numbers to words and back. Every other module sees only the words.

use std::ops::RangeInclusive;

use crate::{Error, Result};

/// Steps stay below this, where the errors of `f64` arithmetic are under half a step.
const MAX_STEPS: i64 = 1 << 50;

/// Rounds to the nearest integer, ties to even, for `|x| < 2^51`.
///
/// Adding 1.5 * 2^52 leaves the integer in the low bits. `f64::round` is a library call on x86-64.
#[inline]
pub(crate) fn round(x: f64) -> i64 {
    const SHIFT: f64 = (3_u64 << 51) as f64;
    (x + SHIFT).to_bits().wrapping_sub(SHIFT.to_bits()) as i64
}

/// Rounds a guess, which may be anything. What is out of range becomes zero.
#[inline]
pub(crate) fn round_guess(x: f64) -> i64 {
    if x.abs() < MAX_STEPS as f64 { round(x) } else { 0 }
}

/// How a float is held.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Float {
    pub wide: bool,
    pub grid: Option<Grid>,
}

/// A precision, as the exact fraction `numerator / denominator`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Grid {
    numerator: f64,
    denominator: f64,
    /// Steps in one unit.
    pub scale: f64,
}

impl Grid {
    pub fn new(precision: f64) -> Result<Self> {
        if !(1e-18..=1e18).contains(&precision) {
            let reason = format_args!("a precision must be from 1e-18 to 1e18, not {precision}");
            return Err(Error::schema(reason));
        }
        let text = precision.to_string();
        let decimals = text.split_once('.').map_or(0, |(_, after)| after.len());
        let parse = |digits: String| digits.parse::<f64>().map_err(Error::schema);
        let numerator = parse(text.replace('.', ""))?;
        let denominator = parse(format!("1e{decimals}"))?;
        Ok(Self { numerator, denominator, scale: denominator / numerator })
    }

    pub fn precision(&self) -> f64 {
        self.numerator / self.denominator
    }

    /// Whether a quaternion has the length 1. It is judged after rounding, which moves the length
    /// by up to a step, so that a value that was read back is never normalised again.
    #[inline(always)]
    pub fn is_unit<const N: usize>(&self, steps: [f64; N]) -> bool {
        let squared = steps.iter().map(|part| part * part).sum::<f64>();
        let [least, most] = self.unit_bounds();
        (least <= squared) & (squared <= most)
    }

    /// The least and the most that the squared length of a unit quaternion may be, in steps.
    #[inline(always)]
    pub fn unit_bounds(&self) -> [f64; 2] {
        let slack = 1.25 + self.scale * 2.4e-7;
        let (least, most) = (self.scale - slack, self.scale + slack);
        [least * least, most * most]
    }

    #[cold]
    fn refuse(&self, x: f64) -> Error {
        let precision = self.precision();
        if x.is_nan() {
            return Error::invalid(format_args!(
                "NaN cannot be held at a precision of {precision}"
            ));
        }
        let bound = MAX_STEPS as f64 * precision;
        Error::invalid(format_args!(
            "{x:e} is out of range: a precision of {precision} holds up to ±{bound:.3e}"
        ))
    }
}

impl Float {
    /// The word for `x`, which must already be of this width.
    #[inline]
    pub fn quantise(&self, x: f64) -> Result<i64> {
        match &self.grid {
            Some(grid) => {
                let steps = x * grid.scale;
                if steps.abs() <= MAX_STEPS as f64 { Ok(round(steps)) } else { Err(grid.refuse(x)) }
            }
            None if self.wide => Ok(order_64(x.to_bits() as i64)),
            None => Ok(order_32((x as f32).to_bits() as i32).into()),
        }
    }

    /// Apart from `quantise`, because widening a NaN may change its bits.
    #[inline]
    pub fn quantise_f32(&self, x: f32) -> Result<i64> {
        match self.grid {
            None if !self.wide => Ok(order_32(x.to_bits() as i32).into()),
            _ => self.quantise(x.into()),
        }
    }

    /// The word for any `x`, rounded to this width first.
    pub fn quantise_any(&self, x: f64) -> Result<i64> {
        if self.wide {
            return self.quantise(x);
        }
        if x.is_finite() && (x as f32).is_infinite() {
            return Err(Error::invalid(format_args!("{x:e} is out of range for an f32")));
        }
        self.quantise_f32(x as f32)
    }

    #[inline]
    pub fn to_f64(self, word: i64) -> f64 {
        match &self.grid {
            Some(grid) => word as f64 * grid.numerator / grid.denominator,
            None if self.wide => f64::from_bits(order_64(word) as u64),
            None => self.to_f32(word).into(),
        }
    }

    #[inline]
    pub fn to_f32(self, word: i64) -> f32 {
        match self.grid {
            None if !self.wide => f32::from_bits(order_32(word as i32) as u32),
            _ => self.to_f64(word) as f32,
        }
    }

    /// How many words a distance is from `word`. The same on every platform, for NaN too.
    #[inline]
    pub fn words_moved(&self, word: i64, distance: f64) -> i64 {
        let moved = self.to_f64(word) + distance;
        if distance == 0.0 || moved.is_nan() {
            return 0;
        }
        self.quantise(moved).map_or(0, |moved| moved.wrapping_sub(word))
    }

    /// The words that stand for a number.
    pub fn words(&self) -> RangeInclusive<i64> {
        match self.grid {
            Some(_) => -MAX_STEPS..=MAX_STEPS,
            None if self.wide => i64::MIN..=i64::MAX,
            None => i32::MIN.into()..=i32::MAX.into(),
        }
    }

    /// The words for a quaternion. With a precision, it is normalised if it needs to be.
    pub fn quantise_quat(&self, parts: [f32; 4]) -> Result<[i64; 4]> {
        let words = self.quantise_each(parts)?;
        if self.grid.is_none_or(|grid| grid.is_unit(words.map(|word| word as f64))) {
            return Ok(words);
        }
        let length = parts.iter().map(|&part| f64::from(part).powi(2)).sum::<f64>().sqrt();
        if length == 0.0 {
            return Err(Error::invalid("a quaternion of zeros is not a rotation"));
        }
        self.quantise_each(parts.map(|part| (f64::from(part) / length) as f32))
    }

    /// Appends the words for a vector or a quaternion.
    #[inline(always)]
    pub fn write<const N: usize>(
        &self,
        parts: &[f32; N],
        is_quat: bool,
        out: &mut Vec<i64>,
    ) -> Result<()> {
        if let Some(grid) = &self.grid {
            let (mut words, mut all) = ([0; N], 0);
            for part in 0..N {
                words[part] = round(f64::from(parts[part]) * grid.scale);
                all |= words[part].wrapping_add(MAX_STEPS);
            }
            // NaN, and whatever is too large to round, come out beyond this too.
            if (all as u64) < 2 * MAX_STEPS as u64
                && (!is_quat || grid.is_unit(words.map(|word| word as f64)))
            {
                out.extend(words);
                return Ok(());
            }
        }
        self.write_with_care(parts, is_quat, out)
    }

    #[inline(never)]
    fn write_with_care<const N: usize>(
        &self,
        parts: &[f32; N],
        is_quat: bool,
        out: &mut Vec<i64>,
    ) -> Result<()> {
        match parts.first_chunk().filter(|_| is_quat) {
            Some(&quat) => out.extend(self.quantise_quat(quat)?),
            None => out.extend(self.quantise_each(*parts)?),
        }
        Ok(())
    }

    fn quantise_each<const N: usize>(&self, parts: [f32; N]) -> Result<[i64; N]> {
        let mut words = [0; N];
        for (word, part) in words.iter_mut().zip(parts) {
            *word = self.quantise_f32(part)?;
        }
        Ok(words)
    }
}

/// Maps a float's bits to an integer that sorts as the float does, and back.
#[inline]
fn order_64(bits: i64) -> i64 {
    bits ^ ((bits >> 63) & i64::MAX)
}

#[inline]
pub(crate) fn order_32(bits: i32) -> i32 {
    bits ^ ((bits >> 31) & i32::MAX)
}

/// How an integer is held.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Integer {
    pub signed: bool,
    pub min: i128,
    pub max: i128,
    pub step: i128,
}

impl Integer {
    pub fn new(signed: bool, range: Option<&RangeInclusive<i128>>, step: i128) -> Result<Self> {
        let full = match signed {
            true => i64::MIN.into()..=i64::MAX.into(),
            false => 0..=u64::MAX.into(),
        };
        let (min, max) = range.unwrap_or(&full).clone().into_inner();
        if min > max || !full.contains(&min) || !full.contains(&max) {
            return Err(Error::schema(format_args!(
                "the range {min} to {max} does not fit its type"
            )));
        }
        Ok(Self { signed, min, max, step })
    }

    #[inline]
    pub fn quantise(&self, x: i128) -> Result<i64> {
        if x < self.min || x > self.max {
            let Self { min, max, .. } = self;
            return Err(Error::invalid(format_args!(
                "{x} is out of range: it holds {min} to {max}"
            )));
        }
        if self.step == 1 {
            return Ok(x as i64);
        }
        Ok((x + self.step / 2).div_euclid(self.step) as i64)
    }

    /// Clamps, since the nearest step to the end of the range may lie outside it.
    #[inline]
    pub fn value(&self, word: i64) -> i128 {
        (self.steps(word) * self.step).clamp(self.min, self.max)
    }

    /// The first and the last word that it holds. Those of a large unsigned type wrap between.
    pub fn words(&self) -> RangeInclusive<i64> {
        let word = |x: i128| (x + self.step / 2).div_euclid(self.step) as i64;
        word(self.min)..=word(self.max)
    }

    #[inline]
    fn steps(&self, word: i64) -> i128 {
        if self.signed { word.into() } else { (word as u64).into() }
    }

    /// Whether `quantise` can give this word.
    #[inline]
    pub fn holds(&self, word: i64) -> bool {
        match self.step {
            1 => (self.min..=self.max).contains(&self.steps(word)),
            _ => self.quantise(self.value(word)).is_ok_and(|same| same == word),
        }
    }
}
