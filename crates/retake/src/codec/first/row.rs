//! Reads a changed row, from how it has been moving.

use super::cell::{CellModel, Numbers};
use super::motion::Motion;
use crate::Result;
use crate::codec::decoder::Decoder;
use crate::codec::meter::CostCategory;
use crate::codec::number::ResidualContext;
use crate::codec::plan::{Cell, Form, Plan, PlannedField, bounds, refit, shifted};
use crate::codec::predict::Span;
use crate::codec::range::{Coder, Flag};
use crate::codec::replaced::Replaced;
use crate::codec::timing::{FrameTime, StepModel, Timing};
use crate::codec::value::{Surroundings, out_of_range};
use crate::schema::layout::{Layout, Word};

/// What is remembered of a row that changed lately.
#[derive(Default)]
pub(super) struct Track {
    /// Those of the plain leaves.
    plains: Vec<Motion>,
    /// Those of each compound leaf, from when it first moves, so that a null takes no memory.
    compounds: Vec<Vec<Motion>>,
    /// For each leaf, whether it differed in the last two changes.
    differed: Vec<u8>,
    timing: Timing,
}

/// The models of one component's changes.
pub(super) struct RowReader {
    plan: Plan,
    leaves: Vec<LeafModel>,
    cells: Vec<CellModel>,
    steps: StepModel,
    /// Where each leaf starts in the old row. They never change if `is_fixed`.
    starts: Vec<usize>,
    is_fixed: bool,
    replaced: Replaced,
}

#[derive(Default)]
struct LeafModel {
    differs: [Flag; 8],
    moved: Flag,
    is_replaced: bool,
}

/// A row in the midst of being read.
struct RowChange<'a> {
    old: &'a [Word],
    /// The old row, with the numbers read so far in place.
    row: &'a mut [Word],
    span: Span,
    context: ResidualContext,
}

impl RowReader {
    pub fn new(layout: &Layout) -> Self {
        let (plan, mut starts) = (Plan::new(layout), Vec::new());
        plan.locate(&layout.root.default, &mut starts);
        Self {
            leaves: plan.leaves.iter().map(|_| LeafModel::default()).collect(),
            cells: plan.kinds.iter().map(|_| CellModel::default()).collect(),
            plan,
            steps: StepModel::default(),
            starts,
            is_fixed: layout.root.width.is_some(),
            replaced: Replaced::default(),
        }
    }

    /// Readies a track, new or used, for a row that has not changed lately.
    pub fn start(&self, track: &mut Track, time: &FrameTime) {
        let plain = self.plan.leaves.iter().filter(|leaf| matches!(leaf.form, Form::Plain(_)));
        refit(&mut track.plains, self.plan.plains);
        refit(&mut track.compounds, self.plan.compounds);
        refit(&mut track.differed, self.leaves.len());
        plain.for_each(|leaf| track.plains.extend(starting(leaf, &self.cells)));
        track.compounds.resize(self.plan.compounds, Vec::new());
        track.differed.resize(self.leaves.len(), 0);
        track.timing = Timing::starting(time);
    }

    /// Fills `row` with what `old` changes to.
    pub fn read(
        &mut self,
        c: &mut Decoder,
        (around, component, time): (&mut Surroundings<'_>, usize, &FrameTime),
        track: &mut Track,
        old: &[Word],
        row: &mut Vec<Word>,
    ) -> Result<()> {
        if !self.is_fixed {
            self.plan.locate(old, &mut self.starts);
        }
        let span = track.timing.code(c, (&self.plan, &mut self.steps), time, Default::default());
        row.clear();
        row.extend_from_slice(old);
        self.replaced.clear();
        let mut change = RowChange { old, row, span, context: ResidualContext::default() };
        let mut differs = false;
        for turn in 0..self.plan.order.len() {
            let index = self.plan.order[turn];
            let (leaf, model) = (&self.plan.leaves[index], &mut self.leaves[index]);
            c.charge(CostCategory::Node(leaf.node.id));
            let (old, differed) = (&old[bounds(&self.starts, index)], &mut track.differed[index]);
            let flag = &mut model.differs[usize::from(*differed & 3) * 2 + usize::from(differs)];
            differs = self.plan.order.len() == 1 || c.flag(flag, false);
            *differed = *differed << 1 | u8::from(differs);
            model.is_replaced = false;
            match leaf.form {
                Form::Plain(number) if differs => {
                    let motion = &mut track.plains[number];
                    self.read_cell(c, index, leaf.cells[0], motion, &mut change)?;
                    continue;
                }
                Form::Plain(number) => track.plains[number].rest(),
                Form::Compound(number) if differs => {
                    let motions = &mut track.compounds[number];
                    if old.len() == leaf.width && c.flag(&mut model.moved, false) {
                        self.read_cells(c, index, motions, &mut change)?;
                        continue;
                    }
                    *motions = Vec::new();
                }
                Form::Compound(number) => track.compounds[number].iter_mut().for_each(Motion::rest),
                Form::Other => {}
            }
            if differs {
                let mut values = around.values(c, component, &mut self.replaced.words);
                values.different(&leaf.node, old, &[])?;
                self.replaced.end_leaf(index);
                model.is_replaced = true;
            }
        }
        if !self.replaced.is_empty() {
            self.replaced.put_into(row, &self.starts);
            around.schema.limits().check_value_words(row.len() as u64)?;
        }
        c.check()
    }

    fn read_cells(
        &mut self,
        c: &mut Decoder,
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
            let context = usize::from(motion.differed & 3) * 2 + usize::from(differs);
            differs = alone || c.flag(&mut self.cells[cell.kind()].differs[context], false);
            motion.differed = motion.differed << 1 | u8::from(differs);
            match differs {
                true => self.read_cell(c, index, cell, motion, change)?,
                false => motion.rest(),
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn read_cell(
        &mut self,
        c: &mut Decoder,
        index: usize,
        cell: Cell,
        motion: &mut Motion,
        RowChange { old, row, span, context }: &mut RowChange,
    ) -> Result<()> {
        let (kind, model) = (&self.plan.kinds[cell.kind()], &mut self.cells[cell.kind()]);
        let mut travel = None;
        if let Some(rate) = &kind.rate
            && !self.leaves[rate.leaf].is_replaced
            && let leaf = bounds(&self.starts, rate.leaf)
            && (self.is_fixed || leaf.len() == self.plan.leaves[rate.leaf].width)
        {
            let words = shifted(rate.words(cell), leaf.start);
            let rates = [rate.floats(&old[words.clone()]), rate.floats(&row[words])];
            travel = Some(span.travel(rates, rate.gain));
        }
        let words = &mut row[shifted(kind.words(cell), self.starts[index])];
        match (Numbers { motion, model, context, span, travel }).read(c, kind, words) {
            true => Ok(()),
            false => Err(out_of_range(&self.plan.leaves[index].node)),
        }
    }
}

fn starting<'a>(
    leaf: &'a PlannedField,
    cells: &'a [CellModel],
) -> impl Iterator<Item = Motion> + 'a {
    leaf.cells.iter().map(|cell| Motion::starting(cells[cell.kind()].usual_costs))
}
