//! Reads one number, vector or quaternion, from how it has been moving.

use wide::f32x4;

use super::motion::{Costs, Motion};
use crate::codec::decoder::Decoder;
use crate::codec::number::{ResidualContext, ResidualModel};
use crate::codec::plan::{CellKind, Style};
use crate::codec::predict::{Span, floats, largest_part, missing_part, turn, usable};
use crate::codec::range::{Coder, Flag};
use crate::schema::layout::Word;
use crate::schema::number::round_guess;

/// The models of the cells of one node.
#[derive(Default)]
pub(super) struct CellModel {
    /// Used only in a leaf with several cells.
    pub differs: [Flag; 8],
    /// The latest costs of any such cell, for new ones to start from.
    pub usual_costs: Costs,
    flipped: [Flag; 2],
    /// One for each part, then one for the part that a quaternion's other three imply.
    residuals: Vec<ResidualModel>,
}

/// One cell in the midst of being read.
pub(super) struct Numbers<'a> {
    pub motion: &'a mut Motion,
    pub model: &'a mut CellModel,
    pub context: &'a mut ResidualContext,
    pub span: &'a Span,
    /// How far the rate says that each part has moved.
    pub travel: Option<f32x4>,
}

impl Numbers<'_> {
    /// Replaces the old `words` with the new. False if they are not valid.
    #[inline(always)]
    pub fn read(&mut self, c: &mut Decoder, kind: &CellKind, words: &mut [Word]) -> bool {
        if self.model.residuals.is_empty() {
            self.model.residuals = vec![ResidualModel::FRESH; words.len() + 1];
        }
        if let (Style::Bits(float), Some(travel)) = (kind.style, self.travel) {
            let distances = words.iter().zip(travel.to_array());
            let moves = distances.map(|(&it, by)| float.words_moved(it, by.into()));
            let mut parts = [0.0; 4];
            parts.iter_mut().zip(moves).for_each(|(part, by)| *part = by as f32);
            self.travel = Some(parts.into());
        }
        // The usual lengths are spelt out, so that their loops are unrolled.
        match (kind.style, words.len()) {
            (Style::Rotation { one }, _) => self.rotation(c, kind, words, one),
            (_, 1) => self.parts(c, kind, &mut words[..1]),
            (_, 3) => self.parts(c, kind, &mut words[..3]),
            _ => self.parts(c, kind, words),
        }
    }

    /// Reads how far a part moved.
    #[inline(always)]
    fn moved(&mut self, c: &mut Decoder, part: usize, guess: f32, cost: i32) -> Word {
        let residual = self.context.code(c, &mut self.model.residuals[part], cost, 0);
        round_guess(guess.into()).wrapping_add(residual)
    }

    #[inline(always)]
    fn parts(&mut self, c: &mut Decoder, kind: &CellKind, words: &mut [Word]) -> bool {
        let guesses = self.motion.guesses(self.travel, self.span.stretch);
        let (best, costs) = self.motion.best(&guesses);
        self.model.usual_costs = costs;
        let (costs, mut moves, mut valid) = (costs.each(), [0.0; 4], true);
        for (part, word) in words.iter_mut().enumerate() {
            let moved = self.moved(c, part, best[part], costs[part]);
            *word = word.wrapping_add(moved);
            moves[part] = moved as f32;
            valid &= kind.range.holds(*word);
        }
        self.motion.learn(&guesses, moves.into(), self.travel.is_some());
        valid
    }

    /// Reads the three smallest parts, and then the largest from the length being `one`.
    #[inline(always)]
    fn rotation(&mut self, c: &mut Decoder, kind: &CellKind, words: &mut [Word], one: f64) -> bool {
        let Some(quat) = words.first_chunk_mut::<4>() else { return false };
        let old = floats(quat);
        let mut by_rate = self.travel.map(|travel| usable(turn(old, travel)));
        let guess = old + by_rate.unwrap_or_else(|| self.motion.straight_on(self.span.stretch));
        let largest = largest_part(guess);
        let mut negative = guess.as_array()[largest] < 0.0;
        if c.flag(&mut self.model.flipped[usize::from(negative)], false) {
            *quat = quat.map(Word::wrapping_neg);
            by_rate = by_rate.map(|by| -by);
            negative = !negative;
            self.motion.negate();
        }
        let guesses = self.motion.guesses(by_rate, self.span.stretch);
        let (best, costs) = self.motion.best(&guesses);
        self.model.usual_costs = costs;
        let (costs, old) = (costs.each(), *quat);
        let others = [0, 1, 2].map(|turn| (turn + usize::from(turn >= largest)) & 3);
        for part in others {
            let moved = self.moved(c, part, best[part], costs[part]);
            quat[part] = old[part].wrapping_add(moved);
        }
        let size = missing_part(others.map(|part| quat[part]), one);
        let implied = if negative { -size } else { size };
        quat[largest] = implied.wrapping_add(self.model.residuals[4].code(c, 0, false, 0).0);
        let moves = [0, 1, 2, 3].map(|part| quat[part].wrapping_sub(old[part]));
        self.motion.learn(&guesses, floats(&moves), by_rate.is_some());
        quat.iter().fold(true, |valid, &word| valid & kind.range.holds(word))
    }
}
