//! Codes one number, vector or quaternion through its lanes.

use super::lane::{Lane, Mood};
use super::number::Miss;
use super::predict::{Span, largest_part, missing_part, turn};
use super::range::{Coder, Flag};
use super::value::{is_number, out_of_range};
use crate::Result;
use crate::schema::layout::{Node, Shape, Word};

/// The models of the cells of one node.
pub(super) struct CellModel {
    /// Used only in a leaf with several cells.
    pub differs: [Flag; 8],
    /// The latest cost in each lane of any such cell, for new lanes to start from.
    pub usual_costs: [i16; 4],
    flipped: [Flag; 2],
    /// One for each lane, then one for the part that a quaternion's other three imply.
    misses: Vec<Miss>,
}

impl Default for CellModel {
    fn default() -> Self {
        let (differs, flipped, misses) = Default::default();
        Self { differs, usual_costs: [64; 4], flipped, misses }
    }
}

/// One cell in the midst of being coded.
pub(super) struct Numbers<'a> {
    pub lanes: &'a mut [Lane],
    pub model: &'a mut CellModel,
    pub mood: &'a mut Mood,
    pub span: &'a Span,
    /// How far the rate says that each part has moved.
    pub travel: Option<[f64; 4]>,
    pub new: [Word; 4],
}

impl Numbers<'_> {
    /// Replaces the old `words` with the new.
    #[inline]
    pub fn code<C: Coder>(&mut self, c: &mut C, node: &Node, words: &mut [Word]) -> Result<()> {
        let shape = &node.shape;
        if self.model.misses.is_empty() {
            self.model.misses.resize_with(words.len() + 1, Miss::default);
        }
        if let Shape::Quat(float) = shape
            && let (Some(grid), Some(quat)) = (float.grid, words.first_chunk_mut())
        {
            self.rotation(c, quat, grid.scale);
        } else {
            for (part, word) in words.iter_mut().enumerate() {
                let by_rate = match (shape, self.travel) {
                    (Shape::Floats(float, _), Some(travel)) => {
                        Some(float.moved(*word, travel[part]))
                    }
                    _ => None,
                };
                *word = self.part(c, part, *word, by_rate);
            }
        }
        for (usual, lane) in self.model.usual_costs.iter_mut().zip(&*self.lanes) {
            *usual = lane.best().1;
        }
        match !C::READS || words.iter().all(|&word| is_number(shape, word)) {
            true => Ok(()),
            false => Err(out_of_range(node)),
        }
    }

    #[inline(always)]
    fn part<C: Coder>(&mut self, c: &mut C, part: usize, old: Word, by_rate: Option<Word>) -> Word {
        let lane = &mut self.lanes[part];
        let guesses = lane.guesses(old, by_rate, self.span);
        let new = lane.code(c, &mut self.model.misses[part], self.mood, &guesses, self.new[part]);
        lane.learn(&guesses, old, new);
        new
    }

    /// Codes the three smallest parts, and then the largest from the length being `one`.
    fn rotation<C: Coder>(&mut self, c: &mut C, quat: &mut [Word; 4], one: f64) {
        let mut old = *quat;
        let mut guess = match self.travel {
            Some([x, y, z, _]) => turn(old, [x, y, z]),
            None => std::array::from_fn(|part| self.lanes[part].straight_on(old[part], self.span)),
        };
        let largest = largest_part(&guess);
        let agreement: f64 = (0..4).map(|part| guess[part] as f64 * self.new[part] as f64).sum();
        if c.flag(&mut self.model.flipped[usize::from(guess[largest] < 0)], agreement < 0.0) {
            (old, guess) = (old.map(Word::wrapping_neg), guess.map(Word::wrapping_neg));
            self.lanes.iter_mut().for_each(Lane::negate);
        }
        let by_rate = self.travel.map(|_| guess);
        for part in (0..4).filter(|&part| part != largest) {
            quat[part] = self.part(c, part, old[part], by_rate.map(|guess| guess[part]));
        }
        let size = missing_part(quat, largest, one);
        let implied = if guess[largest] < 0 { -size } else { size };
        let miss = self.model.misses[4].code(c, 0, false, self.new[largest].wrapping_sub(implied));
        quat[largest] = implied.wrapping_add(miss);
        let lane = &mut self.lanes[largest];
        let guesses = lane.guesses(old[largest], by_rate.map(|guess| guess[largest]), self.span);
        lane.learn(&guesses, old[largest], quat[largest]);
    }
}
