//! Codes a changed row, from how it has been moving.

use std::ops::Range;

use super::cell::{CellModel, Numbers};
use super::lane::{Lane, Mood};
use super::meter::Account;
use super::number::Number;
use super::plan::{Cell, Form, Leaf, Plan};
use super::predict::{Span, seconds_moved};
use super::range::{Coder, Flag};
use super::text::Texts;
use super::value::{Models, Values};
use crate::schema::layout::{Layout, Shape, Word};
use crate::schema::number::round_guess;
use crate::{Limits, Result};

const MAX_STEPS: i64 = 4096;

/// What is remembered of a row that changed lately.
#[derive(Default)]
pub(super) struct Track {
    /// Those of the plain leaves.
    lanes: Vec<Lane>,
    /// Those of each compound leaf, from when it first moves, so that a null takes no memory.
    compounds: Vec<Vec<Lane>>,
    /// For each leaf, whether it differed in the last two changes.
    differed: Vec<u8>,
    /// When it last changed, and the seconds that the change spanned.
    changed_at: f64,
    seconds: f64,
    /// How many more steps than expected that was.
    extra_steps: i64,
}

/// What coding a row needs to know besides the row.
pub(super) struct Setting<'a> {
    pub texts: &'a mut Texts,
    pub limits: &'a Limits,
    /// The times of this frame and the one before, in seconds.
    pub now: f64,
    pub before: f64,
    pub tick_rate: f64,
    pub step_rate: Option<f64>,
}

/// The models of one component.
pub(super) struct RowCoder {
    pub values: Models,
    plan: Plan,
    leaves: Vec<LeafModel>,
    cells: Vec<CellModel>,
    steps: [Number; 5],
    old_bounds: Vec<usize>,
    new_bounds: Vec<usize>,
    /// The old row, with the numbers coded so far in place.
    row: Vec<Word>,
    /// The other leaves that differ, each with its place in `other_words`.
    others: Vec<(usize, Range<usize>)>,
    other_words: Vec<Word>,
    /// Whether each leaf is among `others`.
    replaced: Vec<bool>,
}

#[derive(Default)]
struct LeafModel {
    differs: [Flag; 8],
    moved: Flag,
}

/// A row in the midst of being coded.
struct Change<'a> {
    old: &'a [Word],
    new: &'a [Word],
    span: Span,
    mood: Mood,
}

impl RowCoder {
    pub fn new(layout: &Layout) -> Self {
        let plan = Plan::new(layout);
        Self {
            values: Models::new(layout),
            leaves: plan.leaves.iter().map(|_| LeafModel::default()).collect(),
            cells: plan.kinds.iter().map(|_| CellModel::default()).collect(),
            replaced: vec![false; plan.leaves.len()],
            plan,
            steps: Default::default(),
            old_bounds: Vec::new(),
            new_bounds: Vec::new(),
            row: Vec::new(),
            others: Vec::new(),
            other_words: Vec::new(),
        }
    }

    /// Readies a track, new or used, for a row that has not changed lately.
    pub fn start(&self, track: &mut Track, setting: &Setting) {
        track.lanes.resize(self.plan.lanes, Lane::default());
        for leaf in &self.plan.leaves {
            if let Form::Plain(lanes) = &leaf.form {
                self.start_lanes(leaf, &mut track.lanes[lanes.clone()]);
            }
        }
        track.compounds.clear();
        track.compounds.resize(self.plan.compounds, Vec::new());
        track.differed.clear();
        track.differed.resize(self.leaves.len(), 0);
        (track.changed_at, track.seconds, track.extra_steps) = (setting.before, 0.0, 0);
    }

    fn start_lanes(&self, leaf: &Leaf, lanes: &mut [Lane]) {
        for &cell in &leaf.cells {
            let lanes = &mut lanes[self.plan.kinds[cell.kind()].words(cell)];
            for (lane, cost) in lanes.iter_mut().zip(self.cells[cell.kind()].usual_costs) {
                *lane = Lane::starting(cost);
            }
        }
    }

    /// Codes `new` against `old`. A reader's `new` is empty, and it appends the row to `out`.
    pub fn code<C: Coder>(
        &mut self,
        c: &mut C,
        setting: &mut Setting,
        track: &mut Track,
        [old, new]: [&[Word]; 2],
        out: &mut Vec<Word>,
    ) -> Result<()> {
        self.plan.locate(old, &mut self.old_bounds);
        if !C::READS {
            self.plan.locate(new, &mut self.new_bounds);
        }
        let span = self.span(c, setting, track, [old, new]);
        old.clone_into(&mut self.row);
        self.others.clear();
        self.other_words.clear();
        let (mut change, mut last_differed) =
            (Change { old, new, span, mood: Mood::default() }, false);
        for turn in 0..self.plan.order.len() {
            let index = self.plan.order[turn];
            let (leaf, model) = (&self.plan.leaves[index], &mut self.leaves[index]);
            c.charge(Account::Node(leaf.node.id));
            let old = &old[bounds(&self.old_bounds, index)];
            let new = if C::READS { new } else { &new[bounds(&self.new_bounds, index)] };
            let context = usize::from(track.differed[index] & 3) * 2 + usize::from(last_differed);
            last_differed =
                self.plan.order.len() == 1 || c.flag(&mut model.differs[context], old != new);
            track.differed[index] = track.differed[index] << 1 | u8::from(last_differed);
            let lanes = match &leaf.form {
                Form::Other => &mut [][..],
                Form::Plain(lanes) => &mut track.lanes[lanes.clone()],
                Form::Compound(number) if !last_differed => &mut track.compounds[*number][..],
                Form::Compound(number) => {
                    let lanes = &mut track.compounds[*number];
                    let moves = || !C::READS && self.plan.moves(leaf, old, new);
                    if old.len() != leaf.width || !c.flag(&mut model.moved, moves()) {
                        *lanes = Vec::new();
                    } else if lanes.is_empty() {
                        lanes.resize(leaf.width, Lane::default());
                        self.start_lanes(leaf, lanes);
                    }
                    &mut lanes[..]
                }
            };
            self.replaced[index] = last_differed && lanes.is_empty();
            if !last_differed {
                lanes.iter_mut().for_each(Lane::rest);
            } else if lanes.is_empty() {
                let (models, out) = (&mut self.values, &mut self.other_words);
                let (start, Setting { texts, limits, .. }) = (out.len(), &mut *setting);
                Values { c, models, texts, limits, out }.different(&leaf.node, old, new)?;
                self.others.push((index, start..self.other_words.len()));
            } else {
                self.code_cells(c, index, lanes, &mut change)?;
            }
        }
        if C::READS {
            let start = out.len();
            self.assemble(out);
            setting.limits.check_value_words((out.len() - start) as u64)?;
        }
        c.check()
    }

    #[inline]
    fn code_cells<C: Coder>(
        &mut self,
        c: &mut C,
        index: usize,
        lanes: &mut [Lane],
        Change { old, new, span, mood }: &mut Change,
    ) -> Result<()> {
        let (cells, mut differs) = (&self.plan.leaves[index].cells, false);
        for &cell in cells {
            let (kind, model) = (&self.plan.kinds[cell.kind()], &mut self.cells[cell.kind()]);
            let lanes = &mut lanes[kind.words(cell)];
            let place = shifted(kind.words(cell), self.old_bounds[index]);
            let new = if C::READS {
                *new
            } else {
                &new[shifted(kind.words(cell), self.new_bounds[index])]
            };
            if cells.len() > 1 {
                let context = usize::from(lanes[0].differed & 3) * 2 + usize::from(differs);
                differs = c.flag(&mut model.differs[context], old[place.clone()] != *new);
                lanes[0].differed = lanes[0].differed << 1 | u8::from(differs);
                if !differs {
                    lanes.iter_mut().for_each(Lane::rest);
                    continue;
                }
            }
            let rate = kind.rate.as_ref().filter(|rate| {
                let is_null =
                    bounds(&self.old_bounds, rate.leaf).len() != self.plan.leaves[rate.leaf].width;
                !is_null && !self.replaced[rate.leaf]
            });
            let travel = rate.map(|rate| {
                let (mut travel, float) = ([0.0; 4], rate.float);
                for (part, at) in
                    travel.iter_mut().zip(shifted(rate.words(cell), self.old_bounds[rate.leaf]))
                {
                    *part = span.travel(float.to_f64(old[at]), float.to_f64(self.row[at]));
                }
                travel
            });
            let new = std::array::from_fn(|part| new.get(part).copied().unwrap_or(0));
            Numbers { lanes, model, mood, span, travel, new }.code(
                c,
                &kind.node,
                &mut self.row[place],
            )?;
        }
        Ok(())
    }

    fn span<C: Coder>(
        &mut self,
        c: &mut C,
        setting: &Setting,
        track: &mut Track,
        rows: [&[Word]; 2],
    ) -> Span {
        let mut seconds = (setting.now - track.changed_at).max(0.0);
        let mut steps = round_guess(seconds * setting.tick_rate);
        if let (Some(clock), Some(step_rate)) = (self.plan.clock, setting.step_rate) {
            let expected = round_guess(seconds * step_rate).min(MAX_STEPS);
            let measured = if C::READS { None } else { self.measure(clock, rows) };
            let measured = measured.unwrap_or(f64::NAN) * step_rate;
            // A body that barely moves, or that jumped, says nothing of the time.
            let plausible = (measured - expected as f64).abs() <= expected as f64 + 8.0;
            steps = if plausible { round_guess(measured).clamp(0, MAX_STEPS) } else { expected };
            let model = &mut self.steps[(track.extra_steps.clamp(-2, 2) + 2) as usize];
            steps = model.near(c, expected, steps).clamp(0, MAX_STEPS);
            (seconds, track.extra_steps) = (steps as f64 / step_rate, steps - expected);
        }
        let span = Span::new(seconds, steps as f64, track.seconds);
        (track.changed_at, track.seconds) = (setting.now, seconds);
        span
    }

    fn measure(&self, (leaf, cell): (usize, Cell), [old, new]: [&[Word]; 2]) -> Option<f64> {
        let both = |leaf, words: Range<usize>| {
            let [old, new] =
                [&old[bounds(&self.old_bounds, leaf)], &new[bounds(&self.new_bounds, leaf)]];
            // A null ends before the words.
            Some([old.get(words.clone())?, new.get(words)?])
        };
        let kind = &self.plan.kinds[cell.kind()];
        let (Shape::Floats(float, _), Some(rate)) = (&kind.node.shape, &kind.rate) else {
            return None;
        };
        let (values, rates) = (both(leaf, kind.words(cell))?, both(rate.leaf, rate.words(cell))?);
        Some(seconds_moved(*float, values, rate.float, rates))
    }

    fn assemble(&mut self, out: &mut Vec<Word>) {
        self.others.sort_unstable_by_key(|(leaf, _)| *leaf);
        let mut copied = 0;
        for (leaf, words) in &self.others {
            out.extend(&self.row[copied..self.old_bounds[*leaf]]);
            out.extend(&self.other_words[words.clone()]);
            copied = self.old_bounds[leaf + 1];
        }
        out.extend(&self.row[copied..]);
    }
}

#[inline]
fn bounds(bounds: &[usize], leaf: usize) -> Range<usize> {
    bounds[leaf]..bounds[leaf + 1]
}

#[inline]
fn shifted(words: Range<usize>, by: usize) -> Range<usize> {
    words.start + by..words.end + by
}
