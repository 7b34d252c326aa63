//! A reflected component's fields by handle, so that many rows are captured a field at a time.

use bevy_reflect::{PartialReflect, ReflectRef};
use retake::{ComponentHandle, FieldHandle, Result, Row, RowBatch, Type};

use super::decode::member_mut;
use super::encode::member_of;
use super::floats::gather_for;
use super::numbers::Numbers;
use super::plan::Plan;
use super::timer_columns::{TimerColumns, Timing};
use crate::registry::{ToEntity, ToId};

pub(super) enum Columns {
    /// A struct or a newtype: each recorded member, with its place among the reflected ones.
    Members(Vec<(usize, Columns)>),
    Numbers(Numbers, Vec<FieldHandle>),
    /// An enum with no data.
    Variants(Plan, FieldHandle),
    Values(Plan, FieldHandle),
    /// It depends on the row before, so only [`fill_timers`](Self::fill_timers) sets it.
    Timer(Box<TimerColumns>),
}

impl Columns {
    /// `path` is that of the field that holds what `plan` describes, or empty for a whole struct.
    pub fn new(plan: &Plan, component: &ComponentHandle, path: &str) -> Result<Self> {
        let within =
            |name: &str| if path.is_empty() { name.to_owned() } else { format!("{path}.{name}") };
        Ok(match plan {
            Plan::Newtype(inner) => Self::Members(vec![(0, Self::new(inner, component, path)?)]),
            Plan::Struct(members) => {
                let members = members.list.iter().map(|member| {
                    Ok((member.index, Self::new(&member.plan, component, &within(&member.name))?))
                });
                Self::Members(members.collect::<Result<_>>()?)
            }
            Plan::Leaf(leaf) if leaf.is_timer => {
                Self::Timer(Box::new(TimerColumns::new(component, path)?))
            }
            Plan::Leaf(leaf) if let Some(numbers) = leaf.numbers => {
                let paths = match (leaf.field)().ty {
                    Type::Struct(parts) => parts.iter().map(|part| within(&part.name)).collect(),
                    _ => vec![path.to_owned()],
                };
                let fields = paths.iter().map(|path| component.field(path));
                Self::Numbers(numbers, fields.collect::<Result<_>>()?)
            }
            Plan::Enum(variants) if variants.iter().all(|(_, members)| members.list.is_empty()) => {
                Self::Variants(plan.clone(), component.field(path)?)
            }
            _ => Self::Values(plan.clone(), component.field(path)?),
        })
    }

    /// Sets every field of a started batch, from one component for each of its rows.
    ///
    /// `floats` is memory to work in.
    pub fn fill_from<C: PartialReflect>(
        &self,
        batch: &mut RowBatch,
        rows: &[&C],
        floats: &mut Vec<f32>,
        ids: ToId,
    ) -> Result<()> {
        let Self::Members(members) = self else {
            let sources: Vec<_> = rows.iter().map(|row| row.as_partial_reflect()).collect();
            return self.fill(batch, &sources, ids);
        };
        for (index, columns) in members {
            if let Self::Numbers(_, fields) = columns
                && let [field] = &fields[..]
                && let Some(gather) = gather_for::<C>(*index)
            {
                let count = rows.len() * field.numbers().unwrap_or_default();
                floats.resize(floats.len().max(count), 0.0);
                if gather(rows, &mut floats[..count]) {
                    batch.set(field, &floats[..count])?;
                    continue;
                }
            }
            let parts = rows.iter().map(|row| member_of(&row.reflect_ref(), *index).unwrap_or(&()));
            columns.fill(batch, &parts.collect::<Vec<_>>(), ids)?;
        }
        Ok(())
    }

    /// Like [`fill_from`](Self::fill_from), for sources of any type.
    pub fn fill(
        &self,
        batch: &mut RowBatch,
        sources: &[&dyn PartialReflect],
        ids: ToId,
    ) -> Result<()> {
        match self {
            Self::Members(members) => {
                let wholes: Vec<_> = sources.iter().map(|source| source.reflect_ref()).collect();
                let mut parts = sources.to_vec();
                for (index, columns) in members {
                    for (part, whole) in parts.iter_mut().zip(&wholes) {
                        *part = member_of(whole, *index).unwrap_or(&());
                    }
                    columns.fill(batch, &parts, ids)?;
                }
                Ok(())
            }
            Self::Numbers(numbers, fields) => (numbers.fill)(batch, fields, sources),
            Self::Variants(_, field) => {
                let indices: Vec<_> = sources.iter().map(|source| variant_index(*source)).collect();
                batch.set(field, &indices)
            }
            Self::Values(plan, field) => {
                batch.set_values(field, sources.iter().map(|source| plan.encode(*source, ids)))
            }
            Self::Timer(_) => Ok(()),
        }
    }

    /// Sets the fields of the timers, which [`fill`](Self::fill) leaves out.
    pub fn fill_timers(
        &self,
        batch: &mut RowBatch,
        sources: &[&dyn PartialReflect],
        timing: &mut Timing,
    ) -> Result<()> {
        match self {
            Self::Members(members) => {
                let nested =
                    members.iter().filter(|it| matches!(it.1, Self::Members(_) | Self::Timer(_)));
                for (index, columns) in nested {
                    let parts = sources.iter().map(|it| member_of(&it.reflect_ref(), *index));
                    let parts: Vec<_> = parts.map(|part| part.unwrap_or(&())).collect();
                    columns.fill_timers(batch, &parts, timing)?;
                }
                Ok(())
            }
            Self::Timer(columns) => columns.fill(batch, sources, timing),
            _ => Ok(()),
        }
    }

    /// Makes `target` hold a row, and returns whether that may have changed it.
    pub fn patch(&self, target: &mut dyn PartialReflect, row: Row, to: ToEntity) -> Result<bool> {
        match self {
            Self::Members(members) => {
                let mut changed = false;
                for (index, columns) in members {
                    if let Some(member) = member_mut(target, *index) {
                        changed |= columns.patch(member, row, to)?;
                    }
                }
                Ok(changed)
            }
            Self::Numbers(numbers, fields) => (numbers.patch)(target, row, fields),
            Self::Variants(plan, field) => {
                let mut index = [0];
                row.read(field, &mut index)?;
                // Reflection can turn to another variant only by its name.
                Ok(index != [variant_index(target)] && plan.patch(target, &row.value(field)?, to))
            }
            Self::Values(plan, field) => Ok(plan.patch(target, &row.value(field)?, to)),
            // A row with a timer is brought up to the time shown, and so comes as a whole value.
            Self::Timer(_) => Ok(false),
        }
    }
}

fn variant_index(source: &dyn PartialReflect) -> usize {
    match source.reflect_ref() {
        ReflectRef::Enum(choice) => choice.variant_index(),
        _ => 0,
    }
}
