//! Codes a changed row, from what it was and how it has been moving.

use wide::f32x4;

use super::program::{Counts, Program, Step, Unit, UnitForm, UnitRate};
use super::recall::{Link, Recall};
use super::scalar::{Scalar, ScalarChange, ScalarModel};
use super::vector::{Vector, VectorChange, VectorModel};
use crate::Result;
use crate::codec::meter::CostCategory;
use crate::codec::number::ResidualContext;
use crate::codec::plan::{Plan, bounds, refit, shifted};
use crate::codec::predict::{Span, usable};
use crate::codec::range::{Coder, Flag};
use crate::codec::replaced::Replaced;
use crate::codec::timing::{FrameTime, StepModel, Timing};
use crate::codec::value::{Surroundings, out_of_range};
use crate::row::rows::RowRef;
use crate::schema::layout::{Layout, Word};

/// What is remembered of a row that changed lately.
#[derive(Default)]
pub(super) struct Track {
    /// The row as it is now, and where each of its leaves starts.
    pub words: Vec<Word>,
    starts: Vec<usize>,
    /// Whether a reader's world has yet to be given it.
    pub is_held_back: bool,
    plain: States,
    /// Those of each compound leaf, from when it first moves, so that a null takes no memory.
    compounds: Vec<Option<States>>,
    /// For each leaf that is not plain, whether it differed in the last changes.
    differed: Vec<u8>,
    timing: Timing,
}

/// The states of some units.
#[derive(Default)]
struct States {
    scalars: Vec<Scalar>,
    vectors: Vec<Vector>,
}

/// Memory that every row uses in turn.
#[derive(Default)]
pub(super) struct Scratch {
    /// The old row, if any of its fields is a rate.
    old: Vec<Word>,
    /// Where each leaf starts in a writer's new row.
    new_starts: Vec<usize>,
    replaced: Replaced,
}

/// The models of one component's changes.
pub(super) struct RowCoder {
    program: Program,
    models: UnitModels,
    leaves: Vec<LeafModel>,
    steps: StepModel,
    /// Whether its models are those of this segment.
    is_current: bool,
}

#[derive(Default)]
struct UnitModels {
    scalars: Vec<ScalarModel>,
    vectors: Vec<VectorModel>,
}

#[derive(Default)]
struct LeafModel {
    differs: [Flag; 8],
    moved: Flag,
    is_replaced: bool,
}

/// The old and the new value of a unit's rate, and the gain between their units.
type Rates = ([f32x4; 2], f32);

/// A row in the midst of being coded.
struct RowChange<'a> {
    plan: &'a Plan,
    recall: &'a mut Recall,
    /// The old row, with the numbers coded so far in place.
    row: &'a mut [Word],
    starts: &'a [usize],
    old: &'a [Word],
    new: &'a [Word],
    new_starts: &'a [usize],
    span: Span,
    context: ResidualContext,
    /// Whether what was coded last had changed.
    after_change: bool,
}

impl States {
    fn start<'a>(
        &mut self,
        (units, counts): (impl Iterator<Item = &'a Unit>, Counts),
        (row, starts): (&[Word], &[usize]),
        models: &UnitModels,
        recall: &mut Recall,
    ) {
        refit(&mut self.scalars, counts.scalars);
        refit(&mut self.vectors, counts.vectors);
        let first_register = recall.take_registers(counts.words);
        for unit in units {
            let register = Link::to(first_register + unit.register);
            let words = &row[starts[unit.leaf] + unit.offset..][..unit.form.words()];
            recall.fill(register, words);
            match words {
                [_] => self.scalars.push(Scalar::starting(register)),
                _ => self.vectors.push(Vector::starting(
                    register,
                    words,
                    &models.vectors[unit.model],
                )),
            }
        }
    }

    fn rest(&mut self) {
        self.scalars.iter_mut().for_each(Scalar::rest);
        self.vectors.iter_mut().for_each(Vector::rest);
    }
}

impl RowCoder {
    #[cold]
    pub fn new(layout: &Layout) -> Box<Self> {
        let (program, steps) = (Program::new(layout), StepModel::default());
        Box::new(Self {
            program,
            models: UnitModels::default(),
            leaves: Vec::new(),
            steps,
            is_current: false,
        })
    }

    /// Has it forget what it has learnt, if the next segment uses it.
    pub fn restart(&mut self) {
        self.is_current = false;
    }

    #[cold]
    fn renew_models(&mut self) {
        fn renew<T: Default>(models: &mut Vec<T>, count: usize) {
            models.clear();
            models.resize_with(count, T::default);
        }
        renew(&mut self.models.scalars, self.program.models.scalars);
        renew(&mut self.models.vectors, self.program.models.vectors);
        renew(&mut self.leaves, self.program.plan.leaves.len());
        self.steps = StepModel::default();
        self.is_current = true;
    }

    /// Readies a track, new or used, for a row that has not changed lately.
    #[inline(never)]
    pub fn start(
        &mut self,
        track: &mut Track,
        row: RowRef<'_>,
        recall: &mut Recall,
        time: &FrameTime,
    ) {
        if !self.is_current {
            self.renew_models();
        }
        let plan = &self.program.plan;
        track.words.clear();
        row.append_to(&mut track.words);
        track.words.shrink_to(2 * track.words.len() + 16);
        refit(&mut track.starts, self.leaves.len() + 1);
        plan.locate(&track.words, &mut track.starts);
        let units = (self.program.plain_units(), self.program.plain);
        track.plain.start(units, (&track.words, &track.starts), &self.models, recall);
        refit(&mut track.compounds, plan.compounds);
        track.compounds.resize_with(plan.compounds, || None);
        refit(&mut track.differed, self.leaves.len());
        track.differed.resize(self.leaves.len(), 0);
        track.timing = Timing::starting(time);
    }

    /// Changes the track's row to `new`, which is empty for a reader.
    #[inline(always)]
    pub fn code<C: Coder>(
        &mut self,
        c: &mut C,
        (around, recall, scratch): (&mut Surroundings<'_>, &mut Recall, &mut Scratch),
        (component, time): (usize, &FrameTime),
        track: &mut Track,
        new: &[Word],
    ) -> Result<()> {
        let (plan, Scratch { old, new_starts, replaced }) = (&self.program.plan, scratch);
        if !C::READS {
            plan.locate(new, new_starts);
        }
        if self.program.needs_old_row {
            old.clone_from(&track.words);
        }
        let rows = [(&track.words[..], &track.starts[..]), (new, &new_starts[..])];
        let span = track.timing.code(c, (plan, &mut self.steps), time, rows);
        let mut change = RowChange {
            plan,
            recall,
            row: &mut track.words,
            starts: &track.starts,
            old,
            new,
            new_starts,
            span,
            context: ResidualContext::default(),
            after_change: false,
        };
        let is_alone = self.program.steps.len() == 1;
        for step in &self.program.steps {
            match step {
                Step::Unit(unit) => {
                    let models = (&mut self.models, &self.leaves[..]);
                    change.code_unit(c, (unit, is_alone), models, &mut track.plain)?;
                }
                &Step::Compound { leaf, .. } | &Step::Other { leaf } => {
                    let (models, states) =
                        ((&mut self.models, &mut self.leaves[..]), &mut track.compounds);
                    if change.code_leaf(
                        c,
                        (step, leaf, is_alone),
                        models,
                        (states, &mut track.differed),
                    )? {
                        let ([old, new], node) =
                            (change.leaf_words::<C>(leaf), &plan.leaves[leaf].node);
                        around
                            .values(c, component, &mut replaced.words)
                            .different(node, old, new)?;
                        replaced.end_leaf(leaf);
                    }
                }
            }
        }
        if !replaced.is_empty() {
            replaced.put_into(&mut track.words, &track.starts);
            replaced.clear();
            around.schema.limits().check_value_words(track.words.len() as u64)?;
            plan.locate(&track.words, &mut track.starts);
        }
        c.check()
    }
}

impl RowChange<'_> {
    /// A leaf that has not been coded yet: its old words, and a writer's new ones.
    #[inline(always)]
    fn leaf_words<C: Coder>(&self, leaf: usize) -> [&[Word]; 2] {
        let new = if C::READS { self.new } else { &self.new[bounds(self.new_starts, leaf)] };
        [&self.row[bounds(self.starts, leaf)], new]
    }

    /// Codes whether a leaf that is not plain differs, and its units if they tell how. True if it
    /// has yet to be replaced.
    #[inline(always)]
    fn code_leaf<C: Coder>(
        &mut self,
        c: &mut C,
        (step, leaf, certain): (&Step, usize, bool),
        (models, leaves): (&mut UnitModels, &mut [LeafModel]),
        (compounds, differed): (&mut [Option<States>], &mut [u8]),
    ) -> Result<bool> {
        let (planned, [old, new]) = (&self.plan.leaves[leaf], self.leaf_words::<C>(leaf));
        c.charge(CostCategory::Node(planned.node.id));
        let context = usize::from(differed[leaf] & 3) * 2 + usize::from(self.after_change);
        let differs =
            certain || c.flag(&mut leaves[leaf].differs[context], !C::READS && old != new);
        differed[leaf] = differed[leaf] << 1 | u8::from(differs);
        let mut is_replaced = differs;
        if let Step::Compound { number, units, counts, .. } = step {
            let states = &mut compounds[*number];
            let moves = || !C::READS && self.plan.moves(planned, old, new);
            if !differs {
                states.iter_mut().for_each(States::rest);
            } else if old.len() == planned.width && c.flag(&mut leaves[leaf].moved, moves()) {
                is_replaced = false;
                leaves[leaf].is_replaced = false;
                self.code_units(c, (units, *counts), (models, leaves), states)?;
            } else {
                *states = None;
            }
        }
        leaves[leaf].is_replaced = is_replaced;
        self.after_change = differs;
        Ok(is_replaced)
    }

    #[inline(never)]
    fn code_units<C: Coder>(
        &mut self,
        c: &mut C,
        (units, counts): (&[Unit], Counts),
        (models, leaves): (&mut UnitModels, &[LeafModel]),
        states: &mut Option<States>,
    ) -> Result<()> {
        let states = states.get_or_insert_with(|| {
            let mut states = States::default();
            states.start((units.iter(), counts), (self.row, self.starts), models, self.recall);
            states
        });
        self.after_change = false;
        units.iter().try_for_each(|unit| {
            self.code_unit(c, (unit, units.len() == 1), (models, leaves), states)
        })
    }

    /// A scalar that is `certain` to have changed has no flag to say so.
    #[inline(always)]
    fn code_unit<C: Coder>(
        &mut self,
        c: &mut C,
        (unit, certain): (&Unit, bool),
        (models, leaves): (&mut UnitModels, &[LeafModel]),
        states: &mut States,
    ) -> Result<()> {
        c.charge(CostCategory::Node(unit.node));
        let changed = match unit.form {
            UnitForm::Vector(3) => {
                self.code_vector::<C, 3>(c, (unit, None), (models, leaves), states)
            }
            UnitForm::Rotation { one } => {
                self.code_vector::<C, 4>(c, (unit, Some(one)), (models, leaves), states)
            }
            UnitForm::Vector(2) => {
                self.code_vector::<C, 2>(c, (unit, None), (models, leaves), states)
            }
            UnitForm::Vector(_) => {
                self.code_vector::<C, 4>(c, (unit, None), (models, leaves), states)
            }
            UnitForm::Steps | UnitForm::Bits(_) => {
                self.code_scalar(c, (unit, certain), (models, leaves), states)
            }
        };
        self.after_change =
            changed.ok_or_else(|| out_of_range(&self.plan.leaves[unit.leaf].node))?;
        Ok(())
    }

    /// Says whether it changed, or nothing if the new value is not valid.
    #[inline(always)]
    fn code_scalar<C: Coder>(
        &mut self,
        c: &mut C,
        (unit, certain): (&Unit, bool),
        (models, leaves): (&mut UnitModels, &[LeafModel]),
        states: &mut States,
    ) -> Option<bool> {
        let (scalar, model) = (&mut states.scalars[unit.state], &mut models.scalars[unit.model]);
        let place = self.starts[unit.leaf] + unit.offset;
        let new = if C::READS { 0 } else { self.new[self.new_starts[unit.leaf] + unit.offset] };
        let words = [self.row[place], new];
        if !scalar.code_changes(c, (model, self.recall), (self.after_change, certain), words) {
            return Some(false);
        }
        let travel = self
            .rates(unit, &states.vectors, leaves)
            .map(|(rates, gain)| self.span.travel(rates, gain));
        let mut change = ScalarChange {
            scalar,
            recall: self.recall,
            context: &mut self.context,
            float: if let UnitForm::Bits(float) = unit.form { Some(float) } else { None },
            travel: travel.map(|travel| travel.as_array()[unit.part]),
            stretch: self.span.stretch,
        };
        self.row[place] = change.code(c, model, words)?;
        unit.range.holds(self.row[place]).then_some(true)
    }

    /// Says whether it changed, or nothing if the new value is not valid.
    #[inline(always)]
    fn code_vector<C: Coder, const N: usize>(
        &mut self,
        c: &mut C,
        (unit, one): (&Unit, Option<f64>),
        (models, leaves): (&mut UnitModels, &[LeafModel]),
        states: &mut States,
    ) -> Option<bool> {
        let rates = self.rates(unit, &states.vectors, leaves);
        let (vector, model) = (&mut states.vectors[unit.state], &mut models.vectors[unit.model]);
        let mut travel = None;
        if let Some(([old, new], gain)) = rates {
            let Span { seconds, weight, stretch, bend } = self.span;
            let change = new - old;
            let bent = (change - vector.rate_change * stretch) * bend;
            travel = Some(usable((old + change * weight - bent) * (seconds * gain)));
            vector.rate_change = change;
        }
        let new = match C::READS {
            true => &[0; N],
            false => self.new[self.new_starts[unit.leaf] + unit.offset..].first_chunk()?,
        };
        let words = self.row[self.starts[unit.leaf] + unit.offset..].first_chunk_mut::<N>()?;
        let (recall, context, stretch) = (&mut *self.recall, &mut self.context, self.span.stretch);
        let mut change = VectorChange { vector, recall, context, travel, stretch };
        let changed = change.code(c, (model, self.after_change), one, words, new)?;
        words.iter().fold(true, |valid, &word| valid & unit.range.holds(word)).then_some(changed)
    }

    #[inline(always)]
    fn rates(&self, unit: &Unit, vectors: &[Vector], leaves: &[LeafModel]) -> Option<Rates> {
        let rate = match unit.rate {
            UnitRate::None => return None,
            UnitRate::Vector { state, gain } => return Some((vectors[state].values, gain)),
            UnitRate::Words => self.plan.kinds[unit.cell.kind()].rate.as_ref()?,
        };
        let leaf = bounds(self.starts, rate.leaf);
        if leaves[rate.leaf].is_replaced || leaf.len() != self.plan.leaves[rate.leaf].width {
            return None;
        }
        let words = shifted(rate.words(unit.cell), leaf.start);
        Some(([rate.floats(&self.old[words.clone()]), rate.floats(&self.row[words])], rate.gain))
    }
}
