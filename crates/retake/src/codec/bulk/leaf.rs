//! Codes one leaf of a component's changed rows, as a plane of low halves and one of high halves.

use std::ops::Range;

use super::lanes::Lanes;
use super::members::{Run, Shift};
use super::plane::Plane;
use super::plane_coder::{PlaneChange, PlaneCoder};
use super::predictor::{Guesser, Numbers, Predictor, Rate};
use super::survey::Trial;
use crate::codec::number::Number;
use crate::codec::range::{Coder, Flag, Symbols};
use crate::row::column::ColumnData;
use crate::row::processor::with_wide_vectors;
use crate::schema::layout::Word;
use crate::{Column, Error, Result};

/// A writer looks this far to each side for a leaf that another one copies.
const NEIGHBOURS: usize = 8;

pub(super) struct Leaf {
    pub lanes: Lanes,
    rate: Option<Rate>,
    /// A word is its low half, with its sign, plus its high half times 2^32.
    planes: [Plane; 2],
    models: [PlaneModel; 2],
}

#[derive(Default)]
struct PlaneModel {
    changes: Flag,
    predictor: Symbols,
    source: Number,
    across: Flag,
    /// What a writer chose last.
    choice: Choice,
}

#[derive(Clone, Copy, Default, PartialEq)]
struct Choice {
    predictor: Predictor,
    /// The leaf that it reads, if any.
    source: usize,
    is_across: bool,
}

/// The rows that change in a frame, and a component's other leaves.
#[derive(Clone, Copy)]
pub(super) struct LeafChange<'a> {
    pub runs: &'a [Run],
    pub rows: usize,
    pub members: usize,
    /// Its own place among the `leaves`, which holds nothing meanwhile.
    pub index: usize,
    pub leaves: &'a [Option<Leaf>],
}

fn halves(word: Word) -> [i32; 2] {
    [word as i32, (word.wrapping_sub((word as i32).into()) >> 32) as i32]
}

impl Leaf {
    pub fn new(lanes: Lanes, rate: Option<Rate>) -> Self {
        Self { lanes, rate, planes: Default::default(), models: Default::default() }
    }

    pub fn restart(&mut self) {
        self.planes.iter_mut().for_each(Plane::restart);
        // A writer's choices are likely to be as good as they were.
        for model in &mut self.models {
            *model = PlaneModel { choice: model.choice, ..PlaneModel::default() };
        }
    }

    pub fn release(&mut self) {
        self.planes.iter_mut().for_each(Plane::release);
    }

    pub fn shift(&mut self, shifts: &[Shift], members: usize) {
        let [low, high] = &mut self.planes;
        low.shift(self.lanes.width(), shifts, members);
        if !high.is_empty() {
            high.shift(self.lanes.width(), shifts, members);
        }
    }

    /// Gives newcomers at some `places` the values of a column's rows, from `first` on.
    pub fn start(&mut self, places: Range<usize>, column: Column<'_>, first: usize) {
        let (width, [low, high]) = (self.lanes.width(), &mut self.planes);
        let places = places.start * width..places.end * width;
        match column {
            Column::I32(words) => {
                low.start(places.clone()).copy_from_slice(&words[first * width..][..places.len()]);
                if !high.is_empty() {
                    high.start(places).fill(0);
                }
            }
            Column::I64(words) => {
                high.fill_to(low.numbers.values.len());
                let starts = low.start(places.clone()).iter_mut().zip(high.start(places));
                for ((low, high), &word) in starts.zip(&words[first * width..]) {
                    [*low, *high] = halves(word);
                }
            }
        }
    }

    /// Codes its values in the rows that change. A writer gives them, in order.
    pub fn code<C: Coder>(
        &mut self,
        c: &mut C,
        coder: &mut PlaneCoder,
        change: LeafChange<'_>,
        given: Column<'_>,
    ) -> Result<()> {
        let split: [Vec<i32>; 2];
        let [low, high] = match given {
            Column::I32(words) if self.planes[1].is_empty() => [words, &[]],
            Column::I32(words) => {
                split = [Vec::new(), vec![0; words.len()]];
                [words, &split[1]]
            }
            Column::I64(words) => {
                split = [0, 1].map(|half| words.iter().map(|&word| halves(word)[half]).collect());
                [&split[0][..], &split[1]]
            }
        };
        self.code_plane(c, coder, (change, 0), low)?;
        self.code_plane(c, coder, (change, 1), high)
    }

    fn code_plane<C: Coder>(
        &mut self,
        c: &mut C,
        coder: &mut PlaneCoder,
        (change, half): (LeafChange<'_>, usize),
        new: &[i32],
    ) -> Result<()> {
        let (width, runs) = (self.lanes.width(), change.runs);
        if !new.is_empty() {
            self.planes[half].fill_to(change.members * width);
        }
        let changes = !new.is_empty() && !self.planes[half].holds(runs, width, new);
        if !c.flag(&mut self.models[half].changes, changes) {
            self.planes[half].rest(runs, width);
            return Ok(());
        }
        if !C::READS && self.planes[half].survey.is_due() {
            self.choose(change, half, new);
        }
        let bad = || Error::damaged("a column is guessed from one that cannot serve");
        let PlaneModel { predictor, source, across, choice, .. } = &mut self.models[half];
        choice.predictor =
            *Predictor::EACH.get(c.symbol(predictor, choice.predictor as usize)).ok_or_else(bad)?;
        if matches!(choice.predictor, Predictor::Copy | Predictor::CopyEarlier) {
            choice.source = usize::try_from(source.count(c, choice.source)).map_err(|_| bad())?;
        }
        choice.is_across = c.flag(across, choice.is_across);
        let Choice { is_across, .. } = *choice;
        let guesser = self.guesser(self.models[half].choice, change, half).ok_or_else(bad)?;
        self.planes[half].fill_to(change.members * width);
        let change = PlaneChange { runs, width, count: change.rows * width, guesser, is_across };
        coder.code(c, &mut self.planes[half], change, new)
    }

    /// Gives nothing if this plane cannot be guessed so. Only a low plane reads another leaf.
    fn guesser<'a>(
        &self,
        choice: Choice,
        change: LeafChange<'a>,
        half: usize,
    ) -> Option<Guesser<'a>> {
        static NONE: Numbers = Numbers { values: Vec::new(), moves: Vec::new(), bends: Vec::new() };
        let (source, gain) = match choice.predictor {
            Predictor::Still | Predictor::Straight | Predictor::Curved => (None, None),
            Predictor::Rate => self.rate.map(|rate| (Some(rate.leaf), rate.gain))?,
            Predictor::Copy | Predictor::CopyEarlier => (Some(choice.source), None),
        };
        let Some(source) = source else {
            return Some(Guesser { predictor: choice.predictor, source: &NONE, gain });
        };
        let source = change.leaves.get(source)?.as_ref()?;
        let guesser =
            Guesser { predictor: choice.predictor, source: &source.planes[0].numbers, gain };
        (half == 0 && source.lanes.width() == self.lanes.width()).then_some(guesser)
    }

    /// Tries the predictors on some rows, and keeps the last one unless another is clearly better.
    fn choose(&mut self, change: LeafChange<'_>, half: usize, new: &[i32]) {
        let (numbers, last) = (&self.planes[half].numbers, self.models[half].choice);
        let trial = Trial { numbers, runs: change.runs, width: self.lanes.width(), new };
        let neighbours = change.index.saturating_sub(NEIGHBOURS)..=change.index + NEIGHBOURS;
        let own = [Predictor::Straight, Predictor::Still, Predictor::Rate].map(|it| (it, 0));
        let curved = (!numbers.bends.is_empty()).then_some((Predictor::Curved, 0));
        let copies =
            neighbours.flat_map(|leaf| [(Predictor::Copy, leaf), (Predictor::CopyEarlier, leaf)]);
        let mut best = (u32::MAX, last);
        for (predictor, source) in own.into_iter().chain(curved).chain(copies) {
            let choice = Choice { predictor, source, is_across: false };
            let Some(guesser) = self.guesser(choice, change, half) else { continue };
            for (bits, is_across) in trial.bits(guesser).into_iter().zip([false, true]) {
                let choice = Choice { is_across, ..choice };
                let bits = if choice == last { bits } else { bits + bits / 32 + 1 };
                if bits < best.0 {
                    best = (bits, choice);
                }
            }
        }
        if best.1 != last {
            self.planes[half].survey.forget_counts();
        }
        self.models[half].choice = best.1;
    }

    /// Appends the runs' values to a column. False if any is not valid.
    pub fn append_to(&self, runs: &[Run], column: &mut ColumnData) -> bool {
        let (width, [low, high]) = (self.lanes.width(), &self.planes);
        let places = runs.iter().map(|run| run.members.start * width..run.members.end * width);
        if let Some(words) = column.narrow_mut().filter(|_| high.is_empty()) {
            let start = words.len();
            places.for_each(|places| words.extend_from_slice(&low.numbers.values[places]));
            return with_wide_vectors(
                #[inline(always)]
                || self.lanes.hold(&words[start..]),
            );
        }
        let word = |place: usize| {
            let high = high.numbers.values.get(place).map_or(0, |&high| Word::from(high) << 32);
            high.wrapping_add(low.numbers.values[place].into())
        };
        let words: Vec<Word> = places.flatten().map(word).collect();
        words.chunks(width).for_each(|value| column.push(value));
        self.lanes.hold(&words)
    }
}
