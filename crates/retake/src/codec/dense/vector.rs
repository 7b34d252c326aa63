//! Codes a vector or quaternion that has a precision, with all its parts guessed at once.

use std::hint::select_unpredictable;

use wide::{f32x4, i32x4};

use super::dictionary::Dictionary;
use super::recall::{Link, LinkSearch, Recall};
use crate::codec::number::{ResidualContext, length_of};
use crate::codec::plan::WordRange;
use crate::codec::predict::{floats, largest_part, missing_part, turn, usable};
use crate::codec::range::{Coder, Flag, Symbols};
use crate::codec::tabled::IMPLIED;
use crate::codec::tabled::Tabled;
use crate::schema::layout::Word;

const GUESSES: usize = 4;
/// Lengths are in sixteenths of a bit above this. It keeps them from decaying into the subnormal
/// numbers, which a game may have its processor treat as zero.
const FREE: i32 = 127 * 16;
/// A guess is kept within this, so that every platform rounds it alike.
const FARTHEST: f32 = (1 << 30) as f32;

/// How a new value is told. Most are `Moved`, which has a flag to itself.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Mode {
    Same,
    Link,
    NewLink,
    Known,
    #[default]
    Moved,
}

/// The models of one node's vectors.
pub(super) struct VectorModel {
    moves: [Flag; 8],
    /// By whether the link differs from the old value.
    modes: [Symbols; 2],
    /// The latest lengths of any such vector's residuals, for new ones to start from.
    usual_lengths: f32x4,
    flipped: [Flag; 2],
    dictionary: Dictionary,
}

/// What is remembered of one vector in one row.
#[derive(Clone, Copy)]
pub(super) struct Vector {
    /// Its words before its row's last change, and after.
    pub values: [f32x4; 2],
    last_move: f32x4,
    /// How far the guess from the rate fell short. Without a rate, how much the move grew.
    drift: f32x4,
    /// How much its rate changed last time.
    pub rate_change: f32x4,
    /// How long the residuals of each guess have been lately, and how long the last one was.
    lengths: [f32x4; GUESSES],
    last_lengths: f32x4,
    register: Link,
    link: Link,
    /// Whether it moved in each of its row's last changes.
    history: u8,
    search: LinkSearch,
}

/// One vector in the midst of being coded.
pub(super) struct VectorChange<'a> {
    pub vector: &'a mut Vector,
    pub recall: &'a mut Recall,
    pub context: &'a mut ResidualContext,
    pub range: WordRange,
    /// How far its rate says that it has moved or, as a rotation vector, turned.
    pub travel: Option<f32x4>,
    pub stretch: f32,
}

/// Guesses at how far each part moves, in words.
struct Forecast {
    guesses: [f32x4; GUESSES],
    /// For each part, the guess that has done best, and how long its residual is likely to be.
    best: [i32; 4],
    lengths: [i32; 4],
    /// The bits of a long residual that are not in `lengths`, and 1 if the last one was zero.
    skipped: [i32; 4],
    were_zero: [i32; 4],
}

impl Default for VectorModel {
    fn default() -> Self {
        // Most that do not move stay the same.
        let modes = Symbols::expecting([92, 8, 8, 8, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1], 0);
        Self {
            moves: Default::default(),
            modes: [modes; 2],
            usual_lengths: f32x4::splat((FREE + 8 * 16) as f32),
            flipped: Default::default(),
            dictionary: Dictionary::default(),
        }
    }
}

impl Vector {
    pub fn starting(register: Link, words: &[Word], model: &VectorModel) -> Self {
        let lengths = model.usual_lengths;
        Self {
            values: [floats(words); 2],
            last_move: f32x4::ZERO,
            drift: f32x4::ZERO,
            rate_change: f32x4::ZERO,
            lengths: [lengths; GUESSES],
            last_lengths: lengths,
            register,
            link: register,
            history: 0,
            search: LinkSearch::default(),
        }
    }

    #[inline(always)]
    pub fn rest(&mut self) {
        self.last_move = f32x4::ZERO;
        self.drift = f32x4::ZERO;
    }

    #[inline(always)]
    fn forecast(&self, by_rate: Option<f32x4>, stretch: f32, usual: &mut f32x4) -> Forecast {
        let straight = self.last_move * stretch;
        let guesses = match by_rate {
            Some(travel) => [travel, travel + self.drift * 0.5, travel + self.drift, straight],
            None => [f32x4::ZERO, straight * 0.625, straight, straight + self.drift],
        };
        let better = |(best, least): (f32x4, f32x4), other: usize| {
            let length = self.lengths[other];
            (length.simd_lt(least).select(guesses[other], best), length.fast_min(least))
        };
        let (best, least) = better(better(better((guesses[0], self.lengths[0]), 1), 2), 3);
        *usual = least;
        let best = best.fast_max(f32x4::splat(-FARTHEST)).fast_min(f32x4::splat(FARTHEST));
        let lengths = (least + (self.last_lengths - least) * 0.375).fast_trunc_int() - FREE;
        let skipped = ((lengths >> 4_u32) - 8).max(i32x4::ZERO).min(i32x4::splat(32));
        let were_zero = self.last_lengths.simd_eq(f32x4::splat(FREE as f32)).to_bits() >> 31_u32;
        Forecast {
            guesses,
            // `round_int` breaks ties otherwise on a processor with no vectors.
            best: best.round_ties_even().fast_trunc_int().to_array(),
            lengths: (lengths - (skipped << 4_u32)).to_array(),
            skipped: skipped.to_array(),
            were_zero: were_zero.cast_signed().to_array(),
        }
    }

    #[inline(always)]
    fn learn(&mut self, Forecast { guesses, best, .. }: &Forecast, moved: f32x4, has_rate: bool) {
        // The top bits of a float are close to its logarithm.
        let length_from = |guess: f32x4| {
            let logarithm = ((moved - guess).abs() * 1.5 + 1.0).to_bits() >> 19_u32;
            f32x4::from_i32x4(logarithm.cast_signed())
        };
        for (length, &guess) in self.lengths.iter_mut().zip(guesses) {
            *length += (length_from(guess) - *length) * 0.25;
        }
        self.last_lengths = length_from(f32x4::from_i32x4((*best).into()));
        self.drift = moved - if has_rate { guesses[0] } else { self.last_move };
        self.last_move = moved;
    }
}

impl Forecast {
    /// Codes how far a part moved.
    #[inline(always)]
    fn code(
        &self,
        c: &mut impl Tabled,
        context: &mut ResidualContext,
        part: usize,
        moved: Word,
    ) -> Word {
        let guess = Word::from(self.best[part]);
        let expected = [self.lengths[part], self.skipped[part], self.were_zero[part]];
        guess.wrapping_add(context.code_tabled(c, expected, moved.wrapping_sub(guess)))
    }
}

impl VectorChange<'_> {
    /// Replaces the old `words` with the new, and says whether they changed. A quaternion has the
    /// length `one`. A reader gets nothing if the bits name no valid value.
    #[inline(always)]
    pub fn code<C: Coder, const N: usize>(
        &mut self,
        c: &mut C,
        (model, after_change): (&mut VectorModel, bool),
        one: Option<f64>,
        words: &mut [Word; N],
        new: &[Word; N],
    ) -> Option<bool> {
        let old = *words;
        let choice = if C::READS { Default::default() } else { self.choose(model, [&old, new]) };
        let context = usize::from(self.vector.history & 3) * 2 + usize::from(after_change);
        let moves = c.flag(&mut model.moves[context], choice.0 == Mode::Moved);
        self.vector.history = self.vector.history << 1 | u8::from(moves);
        self.vector.values[0] = self.vector.values[1];
        // Reading a vector back while its parts are still being stored would stall.
        let mut coded = old;
        if moves {
            match (one, coded.first_chunk_mut(), new.first_chunk()) {
                (Some(one), Some(quat), Some(new)) => self.code_turn(c, model, one, quat, new),
                _ => self.code_move(c, model, &mut coded, new),
            }
            model.dictionary.insert(&coded);
        } else {
            coded = self.code_recalled(c, model, old, choice)?;
            if coded == old {
                return Some(false);
            }
        }
        if !coded.iter().fold(true, |valid, &word| valid & self.range.holds(word)) {
            return None;
        }
        *words = coded;
        self.vector.values[1] = floats(&coded);
        self.recall.set::<C, N>(self.vector.register, [&old, &coded]);
        Some(true)
    }

    #[inline(always)]
    fn code_move<C: Coder, const N: usize>(
        &mut self,
        c: &mut C,
        model: &mut VectorModel,
        words: &mut [Word; N],
        new: &[Word; N],
    ) {
        let forecast = self.vector.forecast(self.travel, self.stretch, &mut model.usual_lengths);
        let (mut c, mut context, mut moves) = (c.tabled(), *self.context, [0.0; 4]);
        for part in 0..N {
            let moved =
                forecast.code(&mut c, &mut context, part, new[part].wrapping_sub(words[part]));
            words[part] = words[part].wrapping_add(moved);
            moves[part] = moved as f32;
        }
        *self.context = context;
        self.vector.learn(&forecast, moves.into(), self.travel.is_some());
    }

    /// Codes the three smallest parts, and then the largest from the length being `one`.
    #[inline(always)]
    fn code_turn<C: Coder>(
        &mut self,
        c: &mut C,
        model: &mut VectorModel,
        one: f64,
        quat: &mut [Word; 4],
        new: &[Word; 4],
    ) {
        let (old, vector) = (self.vector.values[0], &mut *self.vector);
        let mut by_rate = self.travel.map(|travel| usable(turn(old, travel)));
        let guess = old + by_rate.unwrap_or(vector.last_move * self.stretch);
        let largest = largest_part(guess);
        let mut negative = guess.as_array()[largest] < 0.0;
        let opposed = !C::READS && (guess * floats(new)).to_array().iter().sum::<f32>() < 0.0;
        if c.flag(&mut model.flipped[usize::from(negative)], opposed) {
            *quat = quat.map(Word::wrapping_neg);
            by_rate = by_rate.map(|by| -by);
            negative = !negative;
            vector.last_move = -vector.last_move;
            vector.drift = -vector.drift;
        }
        let forecast = vector.forecast(by_rate, self.stretch, &mut model.usual_lengths);
        let (mut c, mut context, old) = (c.tabled(), *self.context, *quat);
        let mut others = [0; 3];
        for (turn, word) in others.iter_mut().enumerate() {
            let part = (turn + usize::from(turn >= largest)) & 3;
            let moved =
                forecast.code(&mut c, &mut context, part, new[part].wrapping_sub(old[part]));
            *word = old[part].wrapping_add(moved);
        }
        *self.context = context;
        let size = missing_part(others, one);
        let implied = if negative { -size } else { size };
        let word =
            implied.wrapping_add(c.residual(IMPLIED, 0, new[largest].wrapping_sub(implied)).0);
        *quat = [0, 1, 2, 3].map(|part: usize| {
            let other =
                select_unpredictable(part < largest, others[part.min(2)], others[part.max(1) - 1]);
            select_unpredictable(part == largest, word, other)
        });
        let moves = [0, 1, 2, 3].map(|part| quat[part].wrapping_sub(old[part]));
        vector.learn(&forecast, floats(&moves), by_rate.is_some());
    }

    /// Codes a value that is the old one, or is known already.
    #[inline(always)]
    fn code_recalled<C: Coder, const N: usize>(
        &mut self,
        c: &mut C,
        model: &mut VectorModel,
        old: [Word; N],
        (mode, link, place): (Mode, Link, usize),
    ) -> Option<[Word; N]> {
        let link_differs = !self.recall.holds(self.vector.link, &old);
        let symbol = c.symbol(&mut model.modes[usize::from(link_differs)], mode as usize);
        let mode = *[Mode::Same, Mode::Link, Mode::NewLink, Mode::Known].get(symbol)?;
        if mode == Mode::NewLink {
            self.vector.link = link.code(c);
        }
        let new = match mode {
            Mode::Same | Mode::Moved => old,
            Mode::Known => model.dictionary.code(c, place)?,
            _ => std::array::from_fn(|part| self.recall.get(self.vector.link, part)),
        };
        self.vector.last_move =
            floats(&std::array::from_fn::<_, N, _>(|part| new[part].wrapping_sub(old[part])));
        self.vector.drift = f32x4::ZERO;
        Some(new)
    }

    /// The cheapest way to tell `new`, with its link or its place in the dictionary.
    fn choose<const N: usize>(
        &mut self,
        model: &VectorModel,
        [old, new]: [&[Word; N]; 2],
    ) -> (Mode, Link, usize) {
        let link = self.vector.link;
        if old == new {
            return (Mode::Same, link, 0);
        }
        if self.recall.holds(link, new) {
            return (Mode::Link, link, 0);
        }
        let mut unused = f32x4::ZERO;
        let Forecast { best, .. } = self.vector.forecast(None, self.stretch, &mut unused);
        let length =
            |part: usize| length_of((new[part] - old[part]).wrapping_sub(best[part].into()));
        let usual = (self.vector.last_lengths.fast_trunc_int() - FREE).to_array();
        let moved: u32 =
            (0..N).map(|part| 16 + (16 * length(part)).min(usual[part] as u32 + 64)).sum();
        let known = model.dictionary.find(new);
        let new_link = self.vector.search.offer(self.recall, new);
        let offers = [
            Some((moved, (Mode::Moved, link, 0))),
            new_link.map(|(link, cost)| (cost + 16 * 4, (Mode::NewLink, link, 0))),
            known.map(|(place, cost)| (cost + 16 * 4, (Mode::Known, link, place))),
        ];
        offers.into_iter().flatten().min_by_key(|(cost, _)| *cost).unwrap_or_default().1
    }
}
