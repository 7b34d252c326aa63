//! Codes a changed row, from what it was and how it has been moving.

use super::body::{BodyCoder, Survey};
use super::change::RowChange;
use super::program::{Program, Step};
use super::recall::Recall;
use super::scalar::ScalarModel;
use super::track::{LeafModel, Track, UnitModels};
use crate::codec::number::ResidualContext;
use crate::codec::plan::refit;
use crate::codec::range::Coder;
use crate::codec::replaced::Replaced;
use crate::codec::timing::{FrameTime, StepModel, Timing};
use crate::codec::value::Surroundings;
use crate::diff::row_list::EntityRows;
use crate::row::rows::RowRef;
use crate::schema::layout::{Layout, Word};
use crate::{Entity, Error, Result};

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
    /// Present if this segment codes its rows as bodies.
    bodies: Option<Box<BodyCoder>>,
    /// Whether its models are those of this segment.
    is_current: bool,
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
            bodies: None,
            is_current: false,
        })
    }

    /// Has it forget what it has learnt, if the next segment uses it.
    pub fn restart(&mut self) {
        self.is_current = false;
    }

    /// Readies its models, if this is its first change in a segment that has these `bodies`.
    #[inline(always)]
    pub fn prepare(&mut self, component: usize, bodies: &[usize]) -> Result<()> {
        if self.is_current {
            return Ok(());
        }
        self.renew_models(bodies.binary_search(&component).is_ok())
    }

    pub fn has_bodies(&self) -> bool {
        self.bodies.is_some()
    }

    #[cold]
    fn renew_models(&mut self, as_bodies: bool) -> Result<()> {
        if as_bodies && self.program.body.is_none() {
            return Err(Error::damaged("a component that is no body is coded as one"));
        }
        self.bodies = as_bodies.then(Box::default);
        fn renew<T: Default>(models: &mut Vec<T>, count: usize) {
            models.clear();
            models.resize_with(count, T::default);
        }
        self.models.scalars.resize_with(self.program.models.scalars, ScalarModel::default);
        self.models.scalars.iter_mut().for_each(ScalarModel::restart);
        renew(&mut self.models.vectors, self.program.models.vectors);
        renew(&mut self.leaves, self.program.plan.leaves.len());
        self.steps = StepModel::default();
        self.is_current = true;
        Ok(())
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
        let plan = &self.program.plan;
        track.words.clear();
        row.append_to(&mut track.words);
        track.words.shrink_to(2 * track.words.len() + 16);
        refit(&mut track.starts, self.leaves.len() + 1);
        plan.locate(&track.words, &mut track.starts);
        track.timing = Timing::starting(time);
        if let Some((bodies, plan)) = self.bodies.as_ref().zip(self.program.body.as_ref()) {
            **track.body.get_or_insert_default() = bodies.start(plan, &track.words);
            return;
        }
        let units = (self.program.plain_units(), self.program.plain);
        track.plain.start(units, (&track.words, &track.starts), &self.models, recall);
        refit(&mut track.compounds, plan.compounds);
        track.compounds.resize_with(plan.compounds, || None);
        refit(&mut track.differed, self.leaves.len());
        track.differed.resize(self.leaves.len(), 0);
    }

    /// Shows a writer's change to the survey, before it is coded.
    pub fn survey(
        &self,
        (survey, scratch): (&mut Survey, &mut Scratch),
        component: usize,
        track: &Track,
        new: &[Word],
    ) {
        let Program { plan, body, .. } = &self.program;
        plan.locate(new, &mut scratch.new_starts);
        let rows = [(&track.words[..], &track.starts[..]), (new, &scratch.new_starts[..])];
        survey.note((component, plan, body.as_ref()), rows);
    }

    /// Like [`code`](Self::code), if it [has bodies](Self::has_bodies).
    #[inline(always)]
    pub fn code_body<C: Coder>(
        &mut self,
        c: &mut C,
        around: &mut Surroundings<'_>,
        (component, time): (usize, &FrameTime),
        Track { words, starts, timing, body, .. }: &mut Track,
        new: &[Word],
    ) -> Result<()> {
        let (Some(bodies), Some(plan), Some(body)) = (&mut self.bodies, &self.program.body, body)
        else {
            return Ok(());
        };
        let rows = [(&words[..], &starts[..]), (new, &starts[..])];
        let span = timing.code(c, (&self.program.plan, &mut self.steps), time, rows);
        bodies.code(c, (around, component), (plan, span), (body, words), new)?;
        c.check()
    }

    /// Appends the row of a track that has a body to a list.
    #[inline(always)]
    pub fn push_body(&self, entity: Entity, track: &Track, out: &mut EntityRows) {
        if let Some((body, plan)) = track.body.as_ref().zip(self.program.body.as_ref()) {
            body.push_to(plan, &track.words, out.append(&[entity]));
        }
    }

    /// Changes the track's row to `new`, which is empty for a reader. A writer has just
    /// [surveyed](Self::survey) it.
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
