//! Codes the changed rows of one component.

use std::ops::Range;

use super::leaf::{Leaf, LeafChange};
use super::members::{Frames, Members, Run, Shift};
use super::plane_coder::PlaneCoder;
use super::predictor::Rate;
use crate::codec::float::SINGLE;
use crate::codec::meter::CostCategory;
use crate::codec::names::{Bounds, Names};
use crate::codec::plan::{Form, Plan, Style};
use crate::codec::range::Coder;
use crate::codec::value::{Surroundings, out_of_range};
use crate::diff::baseline::Baseline;
use crate::diff::by_component::Entry;
use crate::diff::delta::Delta;
use crate::diff::row_list::EntityRows;
use crate::row::column::ColumnData;
use crate::row::rows::{RowId, RowRef, Rows};
use crate::schema::layout::Layout;
use crate::{Column, Entity, Error, Result};

pub(super) struct Group {
    members: Members,
    newcomers: Names,
    /// Nothing for a leaf that has no lanes, which is coded row by row.
    leaves: Vec<Option<Leaf>>,
    /// Rates come before what they are the rate of.
    order: Vec<usize>,
    sorter: Sorter,
}

/// What all groups use in turn.
#[derive(Default)]
pub(super) struct Shared {
    planes: PlaneCoder,
    runs: Vec<Run>,
    /// A reader's entities of the runs.
    entities: Vec<Entity>,
}

/// Puts a writer's rows in order of id, if the game set them in another.
#[derive(Default)]
struct Sorter {
    /// The entities as they came last time, and their places in order.
    entities: Vec<Entity>,
    order: Vec<u32>,
    sorted: Option<EntityRows>,
}

impl Shared {
    pub fn restart(&mut self) {
        self.planes.restart();
    }
}

fn lacking(entity: Entity) -> Error {
    entity.blame(Error::damaged("a component that it lacks is changed"))
}

impl Group {
    #[cold]
    pub fn new(layout: &Layout) -> Self {
        let plan = Plan::new(layout);
        let leaf = |index: usize| Leaf::new(&plan.leaves[index].node, rate_of_leaf(&plan, index));
        Self {
            members: Members::default(),
            newcomers: Names::default(),
            leaves: (0..plan.leaves.len()).map(leaf).collect(),
            order: plan.order,
            sorter: Sorter::default(),
        }
    }

    /// It as new, with its memory.
    pub fn restarted(mut self) -> Self {
        self.members.restart();
        self.newcomers.restart();
        self.leaves.iter_mut().flatten().for_each(Leaf::restart);
        self
    }

    /// Gives back the memory of members that its next sweep would drop anyway.
    pub fn release_lapsed(&mut self, frames: &Frames) {
        if self.members.release_lapsed(frames) {
            self.leaves.iter_mut().flatten().for_each(Leaf::release);
        }
    }

    /// How many rows have changed lately.
    pub fn len(&self) -> usize {
        self.members.entities.len()
    }

    pub fn evict_gone(&mut self, component: usize, delta: &Delta) {
        let removed =
            &delta.removed[delta.removed.partition_point(|id| id.component < component)..];
        let removed = removed.iter().take_while(|id| id.component == component);
        let departed = delta.departures.iter().map(|departure| departure.entity);
        removed.map(|id| id.entity).chain(departed).for_each(|entity| self.members.evict(entity));
    }

    /// Writes the `given` rows, or reads into `out`.
    #[inline(never)]
    pub fn code<C: Coder>(
        &mut self,
        c: &mut C,
        (around, shared, frames): (&mut Surroundings<'_>, &mut Shared, &Frames),
        (component, bounds, baseline): (usize, Bounds, Baseline<'_>),
        given: Option<&EntityRows>,
        out: &mut Delta,
    ) -> Result<()> {
        let (layout, mut sorter) =
            (around.schema.layout(component), std::mem::take(&mut self.sorter));
        let given = given.map(|rows| sorter.sort(rows));
        let mut entities = given.map_or(&[][..], EntityRows::entities);
        c.charge(CostCategory::Component(component));
        if let Some(shifts) = self.members.sweep(frames) {
            self.shift(&shifts);
        }
        self.admit(c, (component, bounds, baseline), entities, frames)?;
        self.members.code_runs(c, frames, entities, &mut shared.runs)?;
        let (runs, mut columns) = (&shared.runs[..], &mut [][..]);
        if C::READS {
            shared.entities.clear();
            for run in runs {
                shared.entities.extend_from_slice(&self.members.entities[run.members.clone()]);
            }
            entities = &shared.entities;
            columns = out.changed_mut().entry(component, layout).append(entities);
        }
        for &index in &self.order {
            let node = layout.leaf_node(index);
            c.charge(CostCategory::Node(node.id));
            let given = given.map(|given| &given.rows().columns[index]);
            let Some(mut leaf) = self.leaves[index].take() else {
                let rows = (component, entities, baseline);
                code_one_by_one(c, around, (index, rows), given, columns.get_mut(index))?;
                continue;
            };
            let (rows, members, leaves) =
                (entities.len(), self.members.entities.len(), &self.leaves);
            let given = given.and_then(ColumnData::numbers).unwrap_or(Column::I32(&[]));
            let change = LeafChange { runs, rows, members, index, leaves };
            let coded = leaf.code(c, &mut shared.planes, change, given);
            // It goes back even after an error, since the next segment uses this group again.
            let leaf = self.leaves[index].insert(leaf);
            coded?;
            if C::READS && !leaf.append_to(runs, &mut columns[index]) {
                return Err(out_of_range(node));
            }
        }
        if C::READS && layout.root.width.is_none() {
            let rows = out.changed_mut().entry(component, layout).rows();
            let longest = (0..rows.len).map(|row| rows.length(row)).max().unwrap_or(0);
            around.schema.limits().check_value_words(longest as u64)?;
        }
        self.sorter = sorter;
        Ok(())
    }

    fn shift(&mut self, shifts: &[Shift]) {
        let members = self.members.entities.len();
        self.leaves.iter_mut().flatten().for_each(|leaf| leaf.shift(shifts, members));
    }

    /// Names the rows that have not changed lately, and takes their old values from the world.
    fn admit<C: Coder>(
        &mut self,
        c: &mut C,
        (component, bounds, baseline): (usize, Bounds, Baseline<'_>),
        given: &[Entity],
        frames: &Frames,
    ) -> Result<()> {
        let (mut read, strangers) = (Vec::new(), self.members.strangers(given));
        let ids: Vec<RowId> =
            strangers.iter().map(|&entity| RowId { component: 0, entity }).collect();
        self.newcomers.code(c, &ids, &mut read, Bounds::entities(bounds.entities))?;
        let newcomers =
            if C::READS { read.iter().map(|id| id.entity).collect() } else { strangers };
        if newcomers.is_empty() {
            return Ok(());
        }
        let (places, shifts) = self.members.admit(&newcomers, frames);
        self.shift(&shifts);
        // Neighbours here are mostly neighbours in the world too, and are copied together.
        let (mut slot, mut open) = (0, None::<(Range<usize>, &Rows, usize)>);
        for (&entity, place) in newcomers.iter().zip(places) {
            let Some(RowRef::InColumns(rows, row)) =
                baseline.row(RowId { component, entity }, &mut slot)
            else {
                return Err(lacking(entity));
            };
            slot += 1;
            match &mut open {
                Some((places, source, first))
                    if std::ptr::eq(*source, rows)
                        && (places.end, *first + places.len()) == (place, row) =>
                {
                    places.end += 1;
                }
                _ => self.start(open.replace((place..place + 1, rows, row))),
            }
        }
        self.start(open);
        Ok(())
    }

    /// Starts the members at some places from a table's rows.
    fn start(&mut self, run: Option<(Range<usize>, &Rows, usize)>) {
        let Some((places, rows, first)) = run else { return };
        for (leaf, column) in self.leaves.iter_mut().zip(&rows.columns) {
            if let (Some(leaf), Some(column)) = (leaf, column.numbers()) {
                leaf.start(places.clone(), column, first);
            }
        }
    }
}

/// Codes a leaf that has no lanes, each value against its old one.
fn code_one_by_one<C: Coder>(
    c: &mut C,
    around: &mut Surroundings<'_>,
    (leaf, (component, entities, baseline)): (usize, (usize, &[Entity], Baseline<'_>)),
    given: Option<&ColumnData>,
    mut out: Option<&mut ColumnData>,
) -> Result<()> {
    let layout = around.schema.layout(component);
    let (node, mut slot) = (layout.leaf_node(leaf), 0);
    let (mut new, mut value) = (Vec::new(), Vec::new());
    for (place, &entity) in entities.iter().enumerate() {
        let old =
            baseline.row(RowId { component, entity }, &mut slot).ok_or_else(|| lacking(entity))?;
        slot += 1;
        new.clear();
        value.clear();
        given.inspect(|column| column.append_to(place, &mut new));
        let coded =
            around.values(c, component, &mut value).any(node, &old.leaf(layout, leaf), &new);
        coded.map_err(|e| entity.blame(e))?;
        if let Some(column) = &mut out {
            around.count_words(value.len() as u64)?;
            column.push(&value);
        }
    }
    Ok(())
}

/// A leaf's rate, if both are plain, and have precisions or are `f32`s with none.
fn rate_of_leaf(plan: &Plan, leaf: usize) -> Option<Rate> {
    let is_plain = |leaf: usize| matches!(plan.leaves[leaf].form, Form::Plain(_));
    let kind = &plan.kinds[plan.leaves[leaf].cells.first()?.kind()];
    let rate = kind.rate.filter(|rate| is_plain(leaf) && is_plain(rate.leaf))?;
    let gain = match kind.style {
        Style::Steps(_) if rate.float.grid.is_some() => Some(rate.gain),
        Style::Bits(SINGLE) if rate.float == SINGLE => None,
        _ => return None,
    };
    Some(Rate { leaf: rate.leaf, gain })
}

impl Sorter {
    fn sort<'a>(&'a mut self, given: &'a EntityRows) -> &'a EntityRows {
        let entities = given.entities();
        if entities.is_sorted() {
            return given;
        }
        if self.entities != entities {
            entities.clone_into(&mut self.entities);
            self.order = (0..entities.len() as u32).collect();
            // The stable sort is the one that gains from stretches that are in order already.
            self.order.sort_by_key(|&place| entities[place as usize]);
        }
        let sorted = self.sorted.get_or_insert_with(|| EntityRows::new(given.layout()));
        sorted.clear();
        for run in self.order.chunk_by(|a, b| a + 1 == *b) {
            let first = run[0] as usize;
            sorted.extend_from(entities, given.rows(), first..first + run.len());
        }
        sorted
    }
}
