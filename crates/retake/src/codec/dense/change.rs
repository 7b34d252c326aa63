//! Codes the leaves and units of one changed row.

use super::program::{Counts, Step, Unit, UnitForm, UnitRate};
use super::recall::Recall;
use super::scalar::ScalarChange;
use super::track::{LeafModel, States, UnitModels};
use super::vector::{Vector, VectorChange};
use crate::Result;
use crate::codec::meter::CostCategory;
use crate::codec::number::ResidualContext;
use crate::codec::plan::{Plan, bounds, shifted};
use crate::codec::predict::Span;
use crate::codec::range::Coder;
use crate::codec::value::out_of_range;
use crate::schema::layout::Word;
use wide::f32x4;

/// The old and the new value of a unit's rate, and the gain between their units.
type Rates = ([f32x4; 2], f32);

/// A row in the midst of being coded.
pub(super) struct RowChange<'a> {
    pub plan: &'a Plan,
    pub recall: &'a mut Recall,
    /// The old row, with the numbers coded so far in place.
    pub row: &'a mut [Word],
    pub starts: &'a [usize],
    pub old: &'a [Word],
    pub new: &'a [Word],
    pub new_starts: &'a [usize],
    pub span: Span,
    pub context: ResidualContext,
    /// Whether what was coded last had changed.
    pub after_change: bool,
}

impl RowChange<'_> {
    /// A leaf that has not been coded yet: its old words, and a writer's new ones.
    #[inline(always)]
    pub fn leaf_words<C: Coder>(&self, leaf: usize) -> [&[Word]; 2] {
        let new = if C::READS { self.new } else { &self.new[bounds(self.new_starts, leaf)] };
        [&self.row[bounds(self.starts, leaf)], new]
    }

    /// Codes whether a leaf that is not plain differs, and its units if they tell how. True if it
    /// has yet to be replaced.
    #[inline(always)]
    pub fn code_leaf<C: Coder>(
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
    pub fn code_unit<C: Coder>(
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
        let change = ScalarChange {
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
        if let Some((rates, gain)) = rates {
            travel = Some(self.span.bent_travel(rates, &mut vector.rate_change, gain));
        }
        let new = match C::READS {
            true => &[0; N],
            false => self.new[self.new_starts[unit.leaf] + unit.offset..].first_chunk()?,
        };
        let words = self.row[self.starts[unit.leaf] + unit.offset..].first_chunk_mut::<N>()?;
        let (recall, context, stretch) = (&mut *self.recall, &mut self.context, self.span.stretch);
        let mut change =
            VectorChange { vector, recall, context, range: unit.range, travel, stretch };
        change.code(c, (model, self.after_change), one, words, new)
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
