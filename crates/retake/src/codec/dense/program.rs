//! A component as the steps that code one of its changed rows.

use std::collections::BTreeMap;

use super::body::BodyPlan;
use crate::codec::float::SINGLE;
use crate::codec::plan::{Cell, Form, Plan, PlannedField, Style, WordRange};
use crate::schema::layout::Layout;
use crate::schema::number::Float;

/// What is coded of each leaf, in the order of the plan.
pub(super) struct Program {
    pub plan: Plan,
    pub body: Option<BodyPlan>,
    /// Whether any unit's rate is read from the row's words.
    pub needs_old_row: bool,
    pub steps: Vec<Step>,
    /// The units of the plain leaves.
    pub plain: Counts,
    /// How many models it has. The units of one node share theirs, as the items of a list do.
    pub models: Counts,
}

/// Tags of their own are quicker to tell apart than those that share a field's room.
#[repr(u8)]
pub(super) enum Step {
    /// A number or vector of a plain leaf.
    Unit(Unit),
    /// An optional value or a list of fixed size, with its number among the row's.
    Compound {
        leaf: usize,
        number: usize,
        units: Vec<Unit>,
        counts: Counts,
    },
    Other {
        leaf: usize,
    },
}

/// A whole cell, or one part of a cell of floats with no precision.
#[derive(Clone, Copy)]
pub(super) struct Unit {
    pub form: UnitForm,
    pub range: WordRange,
    pub rate: UnitRate,
    pub leaf: usize,
    /// The number of that leaf's node.
    pub node: usize,
    pub cell: Cell,
    pub part: usize,
    /// Where its words start in the leaf.
    pub offset: usize,
    /// Its place among the scalars or the vectors: of its component's models, and of the states
    /// of the plain leaves or of its compound one.
    pub model: usize,
    pub state: usize,
    /// The words of the units before it there.
    pub register: usize,
}

/// Where a unit's rate is.
#[derive(Clone, Copy)]
pub(super) enum UnitRate {
    None,
    /// In a vector among the same states, which has it as floats already.
    Vector {
        state: usize,
        gain: f32,
    },
    Words,
}

#[derive(Clone, Copy)]
#[repr(u8)]
pub(super) enum UnitForm {
    /// An integer, or a float with a precision.
    Steps,
    /// A float with none.
    Bits(Float),
    /// A vector with a precision, and its number of parts.
    Vector(usize),
    /// A quaternion whose length is `one` step count.
    Rotation { one: f64 },
}

#[derive(Clone, Copy, Default)]
pub(super) struct Counts {
    pub scalars: usize,
    pub vectors: usize,
    pub words: usize,
}

impl UnitForm {
    #[inline]
    pub fn words(self) -> usize {
        match self {
            Self::Steps | Self::Bits(_) => 1,
            Self::Vector(parts) => parts,
            Self::Rotation { .. } => 4,
        }
    }
}

impl Counts {
    /// Counts a unit in, and gives its place among those of its form.
    fn add(&mut self, form: UnitForm) -> usize {
        self.words += form.words();
        let count = if form.words() == 1 { &mut self.scalars } else { &mut self.vectors };
        *count += 1;
        *count - 1
    }
}

impl Program {
    pub fn new(layout: &Layout) -> Self {
        let (plan, mut models) = (Plan::new(layout), Counts::default());
        let kinds = plan.kinds.iter().map(|kind| {
            let form = match kind.style {
                Style::Steps(_) if kind.parts == 1 => UnitForm::Steps,
                Style::Steps(_) => UnitForm::Vector(kind.parts),
                Style::Bits(float) => UnitForm::Bits(float),
                Style::Rotation { one } => UnitForm::Rotation { one },
                Style::ExactRotation => UnitForm::Bits(SINGLE),
            };
            let (units, first_model) = (kind.parts / form.words(), models.add(form));
            (1..units).for_each(|_| _ = models.add(form));
            UnitKind { form, units, first_model }
        });
        let kinds: Vec<_> = kinds.collect();
        let (mut steps, mut plain_units) = (Vec::with_capacity(plan.order.len()), Units::default());
        let mut needs_old_row = false;
        for &leaf in &plan.order {
            match plan.leaves[leaf].form {
                Form::Plain(_) => {
                    steps.extend(plain_units.add(&plan, &kinds, leaf).into_iter().map(Step::Unit));
                }
                Form::Compound(number) => {
                    let mut own = Units::default();
                    let units = own.add(&plan, &kinds, leaf);
                    needs_old_row |= own.need_old_row;
                    steps.push(Step::Compound { leaf, number, units, counts: own.counts });
                }
                Form::Other => steps.push(Step::Other { leaf }),
            }
        }
        needs_old_row |= plain_units.need_old_row;
        Self {
            body: BodyPlan::of(layout, &plan),
            plan,
            needs_old_row,
            steps,
            plain: plain_units.counts,
            models,
        }
    }

    pub fn plain_units(&self) -> impl Iterator<Item = &Unit> {
        self.steps
            .iter()
            .filter_map(|step| if let Step::Unit(unit) = step { Some(unit) } else { None })
    }
}

/// How the cells of one kind are cut into units.
#[derive(Clone, Copy)]
struct UnitKind {
    form: UnitForm,
    units: usize,
    first_model: usize,
}

/// The units that share a list of states.
#[derive(Default)]
struct Units {
    counts: Counts,
    /// The state of each vector, by its leaf and where it starts there.
    vectors: BTreeMap<(usize, usize), usize>,
    need_old_row: bool,
}

impl Units {
    /// Counts in those of a leaf, and gives them.
    fn add(&mut self, plan: &Plan, kinds: &[UnitKind], leaf: usize) -> Vec<Unit> {
        let (PlannedField { cells, node, .. }, mut units) = (&plan.leaves[leaf], Vec::new());
        for &cell in cells {
            let (UnitKind { form, units: parts, first_model }, kind) =
                (kinds[cell.kind()], &plan.kinds[cell.kind()]);
            let rate = kind.rate.map_or(UnitRate::None, |rate| {
                let state = self.vectors.get(&(rate.leaf, rate.words(cell).start));
                state.map_or(UnitRate::Words, |&state| UnitRate::Vector { state, gain: rate.gain })
            });
            self.need_old_row |= matches!(rate, UnitRate::Words);
            for part in 0..parts {
                let (offset, register) = (kind.words(cell).start + part, self.counts.words);
                let (model, state) = (first_model + part, self.counts.add(form));
                if let UnitForm::Vector(_) = form {
                    self.vectors.insert((leaf, offset), state);
                }
                let (range, node) = (kind.range, node.id);
                units.push(Unit {
                    form,
                    range,
                    rate,
                    leaf,
                    node,
                    cell,
                    part,
                    offset,
                    model,
                    state,
                    register,
                });
            }
        }
        units
    }
}
