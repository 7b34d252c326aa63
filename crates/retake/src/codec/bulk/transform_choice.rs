//! A writer's search for the transform that makes a leaf's numbers cheapest.

use super::palette::Palette;
use super::survey::cost_of;
use super::transform::{MOST_PLACES, Transform};
use crate::codec::decimal::Decimal;
use crate::codec::float::{DOUBLE, number_of, spacing, word_of};
use crate::schema::layout::Word;
use crate::schema::number::Float;

/// The most numbers that the transforms are tried on.
pub(super) const SAMPLES: usize = 256;
/// How many numbers a step is looked for in.
const STEP_SAMPLES: usize = 33;
/// With fewer bits to a number, a palette could spare too little to be worth its sorting.
const BITS_FOR_A_PALETTE_OF_FLOATS: u32 = 2;
const BITS_FOR_A_PALETTE: u32 = 6;
/// Roughly the bits that name an exception's place, and those of a palette's word.
const EXCEPTION_BITS: u32 = 8;
const PALETTE_WORD_BITS: usize = 32;
/// A palette is expected to serve for so many frames.
const PALETTE_FRAMES: usize = 4;

/// A number's last three words. The newest is yet to be coded.
#[derive(Clone, Copy)]
pub(super) struct Sample {
    pub older: Word,
    pub old: Word,
    pub new: Word,
}

pub(super) struct Candidate {
    pub transform: Transform,
    pub new_palette: Option<Palette>,
    /// Of all the samples.
    pub bits: u32,
}

/// The best transform, if it beats the words themselves. `new` gives all the frame's new words.
pub(super) fn find_best(
    (float, kept): (Option<Float>, &Palette),
    samples: &[Sample],
    new: impl FnOnce() -> Vec<Word>,
) -> Option<Candidate> {
    let mut transforms = float.map_or(Vec::new(), |float| of_floats(float, samples));
    if kept.len() > 0 {
        transforms.extend([false, true].map(|by_successor| Transform::Palette { by_successor }));
    }
    let tried = |transform| Candidate {
        transform,
        new_palette: None,
        bits: bits_with(transform, kept, samples),
    };
    let mut candidates: Vec<_> = transforms.into_iter().map(tried).collect();
    let as_words = least_bits(samples.iter().copied());
    let least = candidates.iter().fold(as_words, |least, it| least.min(it.bits));
    let enough = float.map_or(BITS_FOR_A_PALETTE, |_| BITS_FOR_A_PALETTE_OF_FLOATS);
    if least > enough * samples.len() as u32 && recur(samples) {
        candidates.extend(with_new_palette(kept, samples, &new()));
    }
    candidates.into_iter().filter(|it| it.bits < as_words).min_by_key(|it| it.bits)
}

fn of_floats(float: Float, samples: &[Sample]) -> Vec<Transform> {
    let decimals = samples.iter().filter_map(|sample| Decimal::of(float, sample.new));
    let places = decimals.map(|decimal| decimal.places).filter(|&places| places <= MOST_PLACES);
    let places = places.fold(0_u32, |seen, places| seen | 1 << places);
    let places = (0..=MOST_PLACES).filter(|each| places >> each & 1 == 1);
    let step = common_step(float, samples.iter().map(|sample| [sample.old, sample.new]));
    let singles = float.wide.then_some(Transform::Singles(float));
    let decimals = places.map(|places| Transform::Decimals(float, places));
    singles.into_iter().chain(decimals).chain([Transform::Steps(float, step)]).collect()
}

/// What most of the numbers that change have had added, given their old and new words.
pub(super) fn common_step(
    float: Float,
    changes: impl ExactSizeIterator<Item = [Word; 2]> + Clone,
) -> f64 {
    // Each gives its step, and how far rounding may have moved that.
    let steps = |stride: usize| {
        changes.clone().step_by(stride).filter(|[old, new]| old != new).map(|words| {
            let [old, new] = words.map(|word| number_of(float, word));
            (new - old, spacing(float, old.abs().max(new.abs())))
        })
    };
    let mut some: Vec<_> = steps(changes.len().div_ceil(STEP_SAMPLES) | 1).collect();
    some.sort_by(|a, b| a.0.total_cmp(&b.0));
    let median = some.get(some.len() / 2).copied().unwrap_or_default();
    // The smallest number has rounded it least.
    let alike =
        steps(1).filter(|(step, error)| *error < median.1 && (step - median.0).abs() <= median.1);
    let (step, _) = alike.min_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or(median);
    word_of(DOUBLE, step).map_or(0.0, |word| number_of(DOUBLE, word))
}

fn recur(samples: &[Sample]) -> bool {
    let mut words: Vec<Word> = samples.iter().map(|sample| sample.new).collect();
    words.sort_unstable();
    words.dedup();
    words.len() <= samples.len() * 15 / 16
}

fn with_new_palette(kept: &Palette, samples: &[Sample], new: &[Word]) -> Option<Candidate> {
    let (palette, transform) = (kept.renewed(new)?, Transform::Palette { by_successor: false });
    let own = palette.len() * PALETTE_WORD_BITS * samples.len() / (new.len() * PALETTE_FRAMES);
    let bits = bits_with(transform, &palette, samples) + own as u32;
    Some(Candidate { transform, new_palette: Some(palette), bits })
}

/// The bits with the best of the guesses that a number stays, goes straight on, or is zero.
fn least_bits(numbers: impl Iterator<Item = Sample>) -> u32 {
    let mut bits = [0; 3];
    for Sample { older, old, new } in numbers {
        let moved = new.wrapping_sub(old);
        let residuals = [moved, moved.wrapping_sub(old.wrapping_sub(older)), new];
        bits.iter_mut().zip(residuals).for_each(|(bits, residual)| *bits += cost_of(residual));
    }
    bits.into_iter().fold(u32::MAX, u32::min)
}

fn bits_with(transform: Transform, palette: &Palette, samples: &[Sample]) -> u32 {
    let (mut exception_bits, mut last_exception) = (0, 0);
    let keys = samples.iter().filter_map(|&Sample { older, old, new }| {
        let Some(key) = transform.key(palette, [old, new]) else {
            exception_bits += EXCEPTION_BITS;
            if new != old {
                exception_bits += cost_of(new.wrapping_sub(last_exception));
                last_exception = new;
            }
            return None;
        };
        let [older, old] = [older, old].map(|word| transform.start(palette, word).into());
        Some(Sample { older, old, new: key.into() })
    });
    least_bits(keys) + exception_bits
}
