//! The low or the high 32 bits of a leaf's words, or their keys, with what predicts them.

use super::ans::{DecodingTables, EncodingTables};
use super::members::{Run, Shift, shift_items};
use super::predictor::{Numbers, Predictor, go_straight};
use super::survey::Survey;
use std::ops::Range;

/// The scale of a number that has had no residual.
pub(super) const FRESH: u8 = 255;
#[derive(Default)]
pub(super) struct Plane {
    /// Empty for a high plane that has only held zeros, and for keys until there are any.
    pub numbers: Numbers,
    /// How long each number's residuals have been lately, in eighths of a bit.
    pub scales: Vec<u8>,
    /// Whether it was last guessed as curved. If not, any bends are only for a writer's trials.
    is_curved: bool,
    pub decoding: Option<Box<DecodingTables>>,
    pub encoding: Option<Box<EncodingTables>>,
    /// A bit for each context that has been given a table.
    pub has_table: u32,
    pub survey: Survey,
}

/// Each run, with the places of its numbers in the plane, and their first among those that change.
#[inline(always)]
pub(super) fn placed(
    runs: &[Run],
    width: usize,
) -> impl Iterator<Item = (&Run, Range<usize>, usize)> {
    runs.iter().scan(0, move |packed, run| {
        let places = run.members.start * width..run.members.end * width;
        *packed += places.len();
        Some((run, places.clone(), *packed - places.len()))
    })
}

impl Plane {
    pub fn is_empty(&self) -> bool {
        self.scales.is_empty()
    }

    /// Empties it and forgets its tables, but keeps its memory.
    pub fn restart(&mut self) {
        self.fill_to(0);
        self.numbers.bends.clear();
        self.is_curved = false;
        self.decoding.iter_mut().for_each(|tables| tables.restart());
        self.encoding.iter_mut().for_each(|tables| tables.restart());
        self.has_table = 0;
        self.survey.restart();
    }

    /// Empties it, and gives back its numbers' memory.
    pub fn release(&mut self) {
        self.numbers = Numbers::default();
        self.scales = Vec::new();
    }

    /// Gives an empty plane its zeros.
    pub fn fill_to(&mut self, numbers: usize) {
        self.numbers.values.resize(numbers, 0);
        self.numbers.moves.resize(numbers, 0);
        self.scales.resize(numbers, FRESH);
    }

    pub fn shift(&mut self, width: usize, shifts: &[Shift], members: usize) {
        shift_items(&mut self.numbers.values, width, shifts, members);
        shift_items(&mut self.numbers.moves, width, shifts, members);
        if !self.numbers.bends.is_empty() {
            shift_items(&mut self.numbers.bends, width, shifts, members);
        }
        shift_items(&mut self.scales, width, shifts, members);
    }

    /// Readies some numbers for newcomers, and gives their values to be filled.
    pub fn start(&mut self, places: Range<usize>) -> &mut [i32] {
        self.stop(places.clone());
        self.scales[places.clone()].fill(FRESH);
        &mut self.numbers.values[places]
    }

    /// Whether the runs have these values already.
    pub fn holds(&self, runs: &[Run], width: usize, new: &[i32]) -> bool {
        placed(runs, width)
            .all(|(_, places, packed)| new[packed..][..places.len()] == self.numbers.values[places])
    }

    /// Notes that the runs' numbers have not moved.
    pub fn rest(&mut self, runs: &[Run], width: usize) {
        if !self.is_empty() {
            placed(runs, width).for_each(|(_, places, _)| self.stop(places));
        }
    }

    /// Moves the runs' numbers to values that were coded in another way.
    pub fn take(&mut self, runs: &[Run], width: usize, new: &[i32]) {
        for (_, places, packed) in placed(runs, width) {
            self.numbers.bends.get_mut(places.clone()).unwrap_or_default().fill(0);
            let Numbers { values, moves, .. } = &mut self.numbers;
            let numbers = values[places.clone()].iter_mut().zip(&mut moves[places]);
            for ((value, moved), &new) in numbers.zip(&new[packed..]) {
                *moved = new.wrapping_sub(std::mem::replace(value, new));
            }
        }
    }

    fn stop(&mut self, places: Range<usize>) {
        self.numbers.moves[places.clone()].fill(0);
        self.numbers.bends.get_mut(places).unwrap_or_default().fill(0);
    }

    /// Keeps bends only if the predictor reads them, or a writer is about to try one that does.
    pub fn prepare_bends(&mut self, predictor: Predictor, is_tried: bool) {
        let is_curved = predictor == Predictor::Curved;
        if !(is_curved && self.is_curved) {
            self.numbers.bends.clear();
        }
        if is_curved || is_tried {
            self.numbers.bends.resize(self.scales.len(), 0);
        }
        self.is_curved = is_curved;
    }

    /// Fills the bends of some numbers, which are about to make these `moves`.
    #[inline(always)]
    pub fn learn_bends(
        &mut self,
        (run, places): (&Run, Range<usize>),
        moves: impl Iterator<Item = i32>,
    ) {
        let bends = &mut self.numbers.bends[places.clone()];
        go_straight(&self.numbers.moves[places.clone()], run.stretch, bends);
        for ((bend, moved), &scale) in bends.iter_mut().zip(moves).zip(&self.scales[places]) {
            // A first move, or one after a rest, has nothing to bend from.
            let is_first = (scale == FRESH) | (run.stretch == 0.0);
            *bend = if is_first { 0 } else { moved.wrapping_sub(*bend) };
        }
    }
}
