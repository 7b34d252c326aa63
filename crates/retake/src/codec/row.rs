//! Codes a changed row, from how it has been moving.

use std::ops::Range;

use super::cell::{CellModel, Numbers, ResidualContext};
use super::meter::CostCategory;
use super::motion::Motion;
use super::number::Number;
use super::plan::{Cell, Form, Plan, PlannedField};
use super::predict::{Span, seconds_moved};
use super::range::{Coder, Flag};
use super::text::Texts;
use super::value::{Models, RowValues, out_of_range};
use crate::schema::layout::{Layout, Word};
use crate::schema::number::round_guess;
use crate::{Limits, Result};

const MAX_STEPS: i64 = 4096;

/// What is remembered of a row that changed lately.
#[derive(Default)]
pub(super) struct Track {
    /// Those of the plain leaves.
    plains: Vec<Motion>,
    /// Those of each compound leaf, from when it first moves, so that a null takes no memory.
    compounds: Vec<Vec<Motion>>,
    /// For each leaf, whether it differed in the last two changes.
    differed: Vec<u8>,
    /// When it last changed, and the seconds that the change spanned.
    changed_at: f64,
    seconds: f32,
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

/// The models of one component's changes.
pub(super) struct RowCoder {
    plan: Plan,
    leaves: Vec<LeafModel>,
    cells: Vec<CellModel>,
    steps: [Number; 5],
    /// Where each leaf starts in the old row and in the new. They never change if `is_fixed`.
    old_bounds: Vec<usize>,
    new_bounds: Vec<usize>,
    is_fixed: bool,
    /// The leaves that were replaced, each with its place in `other_words`.
    others: Vec<(usize, Range<usize>)>,
    other_words: Vec<Word>,
}

#[derive(Default)]
struct LeafModel {
    differs: [Flag; 8],
    moved: Flag,
    /// Whether it is among `others`.
    replaced: bool,
}

/// A row in the midst of being coded.
struct RowChange<'a> {
    old: &'a [Word],
    new: &'a [Word],
    /// The old row, with the numbers coded so far in place.
    row: &'a mut [Word],
    span: Span,
    context: ResidualContext,
}

impl RowCoder {
    pub fn new(layout: &Layout) -> Self {
        let (plan, mut bounds) = (Plan::new(layout), Vec::new());
        plan.locate(&layout.root.default, &mut bounds);
        Self {
            leaves: plan.leaves.iter().map(|_| LeafModel::default()).collect(),
            cells: plan.kinds.iter().map(|_| CellModel::default()).collect(),
            plan,
            steps: Default::default(),
            old_bounds: bounds.clone(),
            new_bounds: bounds,
            is_fixed: layout.root.width.is_some(),
            others: Vec::new(),
            other_words: Vec::new(),
        }
    }

    /// Readies a track, new or used, for a row that has not changed lately.
    pub fn start(&self, track: &mut Track, setting: &Setting) {
        let plain = self.plan.leaves.iter().filter(|leaf| matches!(leaf.form, Form::Plain(_)));
        // A used track may come from a far wider component, and limits count only this one's size.
        refit(&mut track.plains, self.plan.plains);
        refit(&mut track.compounds, self.plan.compounds);
        refit(&mut track.differed, self.leaves.len());
        plain.for_each(|leaf| track.plains.extend(starting(leaf, &self.cells)));
        track.compounds.resize(self.plan.compounds, Vec::new());
        track.differed.resize(self.leaves.len(), 0);
        track.changed_at = setting.before;
        track.seconds = 0.0;
        track.extra_steps = 0;
    }

    /// Codes `new` against `old`. A reader's `new` is empty, and it appends the row to `out`.
    pub fn code<C: Coder>(
        &mut self,
        c: &mut C,
        (setting, models): (&mut Setting, &mut Models),
        track: &mut Track,
        [old, new]: [&[Word]; 2],
        out: &mut Vec<Word>,
    ) -> Result<()> {
        if !self.is_fixed {
            self.plan.locate(old, &mut self.old_bounds);
            if !C::READS {
                self.plan.locate(new, &mut self.new_bounds);
            }
        }
        let (span, start) = (self.span(c, setting, track, [old, new]), out.len());
        out.extend_from_slice(old);
        self.others.clear();
        self.other_words.clear();
        let mut change = RowChange {
            old,
            new,
            row: &mut out[start..],
            span,
            context: ResidualContext::default(),
        };
        let mut differs = false;
        for turn in 0..self.plan.order.len() {
            let index = self.plan.order[turn];
            let (leaf, model) = (&self.plan.leaves[index], &mut self.leaves[index]);
            c.charge(CostCategory::Node(leaf.node.id));
            let old = || &old[bounds(&self.old_bounds, index)];
            let new = if C::READS { new } else { &new[bounds(&self.new_bounds, index)] };
            let differed = &mut track.differed[index];
            let flag = &mut model.differs[usize::from(*differed & 3) * 2 + usize::from(differs)];
            differs = self.plan.order.len() == 1 || c.flag(flag, !C::READS && old().iter().ne(new));
            *differed = *differed << 1 | u8::from(differs);
            model.replaced = false;
            match leaf.form {
                Form::Plain(number) if differs => {
                    self.code_cell(
                        c,
                        index,
                        leaf.cells[0],
                        &mut track.plains[number],
                        &mut change,
                    )?;
                    continue;
                }
                Form::Plain(number) => track.plains[number].rest(),
                Form::Compound(number) if differs => {
                    let motions = &mut track.compounds[number];
                    let moves = || !C::READS && self.plan.moves(leaf, old(), new);
                    if old().len() == leaf.width && c.flag(&mut model.moved, moves()) {
                        self.code_cells(c, index, motions, &mut change)?;
                        continue;
                    }
                    *motions = Vec::new();
                }
                Form::Compound(number) => track.compounds[number].iter_mut().for_each(Motion::rest),
                Form::Other => {}
            }
            if differs {
                let (out, Setting { texts, limits, .. }) = (&mut self.other_words, &mut *setting);
                let start = out.len();
                RowValues { c, models, texts, limits, out }.different(&leaf.node, old(), new)?;
                self.others.push((index, start..self.other_words.len()));
                model.replaced = true;
            }
        }
        if !C::READS {
            out.truncate(start);
        } else if !self.others.is_empty() {
            self.replace_others(out, start);
            setting.limits.check_value_words((out.len() - start) as u64)?;
        }
        c.check()
    }

    fn code_cells<C: Coder>(
        &mut self,
        c: &mut C,
        index: usize,
        motions: &mut Vec<Motion>,
        change: &mut RowChange,
    ) -> Result<()> {
        if motions.is_empty() {
            motions.extend(starting(&self.plan.leaves[index], &self.cells));
        }
        let (alone, mut differs) = (motions.len() == 1, false);
        for (turn, motion) in motions.iter_mut().enumerate() {
            let cell = self.plan.leaves[index].cells[turn];
            let words =
                |bounds: &[usize]| shifted(self.plan.kinds[cell.kind()].words(cell), bounds[index]);
            let given = !C::READS
                && change.old[words(&self.old_bounds)] != change.new[words(&self.new_bounds)];
            let context = usize::from(motion.differed & 3) * 2 + usize::from(differs);
            differs = alone || c.flag(&mut self.cells[cell.kind()].differs[context], given);
            motion.differed = motion.differed << 1 | u8::from(differs);
            match differs {
                true => self.code_cell(c, index, cell, motion, change)?,
                false => motion.rest(),
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn code_cell<C: Coder>(
        &mut self,
        c: &mut C,
        index: usize,
        cell: Cell,
        motion: &mut Motion,
        RowChange { old, new, row, span, context }: &mut RowChange,
    ) -> Result<()> {
        let (kind, model) = (&self.plan.kinds[cell.kind()], &mut self.cells[cell.kind()]);
        let mut travel = None;
        if let Some(rate) = &kind.rate
            && !self.leaves[rate.leaf].replaced
            && let leaf = bounds(&self.old_bounds, rate.leaf)
            && (self.is_fixed || leaf.len() == self.plan.leaves[rate.leaf].width)
        {
            let words = shifted(rate.words(cell), leaf.start);
            let rates = [rate.floats(&old[words.clone()]), rate.floats(&row[words])];
            travel = Some(span.travel(rates, rate.gain));
        }
        let new =
            if C::READS { *new } else { &new[shifted(kind.words(cell), self.new_bounds[index])] };
        let words = &mut row[shifted(kind.words(cell), self.old_bounds[index])];
        match (Numbers { motion, model, context, span, travel, new }).code(c, kind, words) {
            true => Ok(()),
            false => Err(out_of_range(&self.plan.leaves[index].node)),
        }
    }

    #[inline]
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
            seconds = steps as f64 / step_rate;
            track.extra_steps = steps - expected;
        }
        let span = Span::new(seconds as f32, steps, track.seconds);
        track.changed_at = setting.now;
        track.seconds = span.seconds;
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
        let (float, rate) = (kind.float()?, kind.rate?);
        let (values, rates) = (both(leaf, kind.words(cell))?, both(rate.leaf, rate.words(cell))?);
        Some(seconds_moved(float, values, rate.float, rates))
    }

    /// Puts the replaced leaves into the row that starts at `start`.
    fn replace_others(&mut self, out: &mut Vec<Word>, start: usize) {
        self.others.sort_unstable_by_key(|(leaf, _)| *leaf);
        // The new row is put together after the old, and then takes its place.
        let (end, mut copied) = (out.len(), start);
        for (leaf, words) in &self.others {
            out.extend_from_within(copied..start + self.old_bounds[*leaf]);
            out.extend_from_slice(&self.other_words[words.clone()]);
            copied = start + self.old_bounds[leaf + 1];
        }
        out.extend_from_within(copied..end);
        out.drain(start..end);
    }
}

/// Empties `items`, and leaves room for about `count`.
fn refit<T>(items: &mut Vec<T>, count: usize) {
    items.clear();
    items.shrink_to(2 * count + 4);
    items.reserve_exact(count);
}

fn starting<'a>(
    leaf: &'a PlannedField,
    cells: &'a [CellModel],
) -> impl Iterator<Item = Motion> + 'a {
    leaf.cells.iter().map(|cell| Motion::starting(cells[cell.kind()].usual_costs))
}

#[inline]
fn bounds(bounds: &[usize], leaf: usize) -> Range<usize> {
    bounds[leaf]..bounds[leaf + 1]
}

#[inline]
fn shifted(words: Range<usize>, by: usize) -> Range<usize> {
    words.start + by..words.end + by
}
