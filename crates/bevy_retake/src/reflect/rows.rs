//! A reflected type to and from the rows of one component.

use std::marker::PhantomData;

use bevy_reflect::{FromReflect, Reflectable};
use retake::{ComponentHandle, Definition, Result, RowBatch, Value, World};

use super::columns::Columns;
use super::converter::Converter;
use super::timer_columns::Timing;
use super::{Options, timers};
use crate::handles::HandleNames;
use crate::mirror::Sample;
use crate::registry::{Now, RowSource, RowTarget, SetRow, ToEntity, ToId};

pub(super) struct Rows<T> {
    converter: Converter,
    /// None until the schema is built, and for a type that goes through a whole [`Value`].
    columns: Option<Columns>,
    refers_to_entities: bool,
    pub has_timers: bool,
    value: PhantomData<fn() -> T>,
}

impl<T> Rows<T> {
    pub fn definition(&self) -> &Definition {
        &self.converter.definition
    }
}

impl<T: FromReflect + Reflectable> Rows<T> {
    pub fn new(options: Options, names: &HandleNames) -> Self {
        let converter = Converter::new::<T>(options, names);
        Self {
            refers_to_entities: converter.plan.refers_to_entities(),
            has_timers: converter.plan.has_timers(),
            converter,
            columns: None,
            value: PhantomData,
        }
    }

    pub fn bind(&mut self, component: &ComponentHandle) -> Result<()> {
        if self.converter.plan.fits_columns() {
            self.columns = Some(self.converter.columns(component)?);
        }
        Ok(())
    }

    /// A reference needs its row's own capture, which notes whom it names.
    pub fn can_fill(&self) -> bool {
        self.columns.is_some() && !self.refers_to_entities
    }

    pub fn fill(&self, batch: &mut RowBatch, rows: &[&T], floats: &mut Vec<f32>) -> bool {
        let columns = self.columns.as_ref().filter(|_| self.can_fill());
        columns.is_some_and(|it| it.fill_from(batch, rows, floats, &mut |_| None).is_ok())
    }

    /// Returns which rows have a timer that runs.
    pub fn fill_timers(
        &self,
        batch: &mut RowBatch,
        rows: &[&T],
        (world, component): (&World, &ComponentHandle),
        now: Option<Now>,
    ) -> Result<Vec<bool>> {
        let old_rows = batch.entities().iter().map(|&id| world.row_of(id, component));
        let old_rows = old_rows.collect::<Result<_>>()?;
        let mut timing = Timing { now, old_rows, is_running: vec![false; rows.len()] };
        if let Some(columns) = &self.columns {
            let sources: Vec<_> = rows.iter().map(|row| row.as_partial_reflect()).collect();
            columns.fill_timers(batch, &sources, &mut timing)?;
        }
        Ok(timing.is_running)
    }

    pub fn set(&self, value: Option<&T>, target: RowTarget, ids: ToId) -> Result<()> {
        let RowTarget { world, id, component, batch, now, is_running } = target;
        let Some(value) = value else { return world.remove_row(id, component) };
        if let Some(columns) = &self.columns {
            batch.start([id]);
            columns.fill(batch, &[value], ids)?;
            if self.has_timers {
                *is_running = self.fill_timers(batch, &[value], (world, component), now)?[0];
            }
            return world.set_rows(batch);
        }
        let mut fields = self.converter.encode(value, ids);
        if let Some(now) = now.filter(|_| self.has_timers)
            && let Some(old) = world.row_of(id, component)?
        {
            *is_running = timers::anchor(&mut fields, &old.to_value(), now);
        }
        world.set_value(id, &self.definition().name, &fields)
    }

    pub fn copy(&self, value: &T) -> SetRow {
        let fields = self.converter.encode(value, &mut |_| None);
        let name = self.definition().name.clone();
        Box::new(move |world, id| world.set_value(id, &name, &fields))
    }

    pub fn sample(&self, source: RowSource) -> Option<Sample> {
        let sample = source.sample()?;
        if !self.has_timers {
            return Some(sample);
        }
        let mut fields: Value = sample.into_value();
        timers::advance(&mut fields, source.view.time(), source.view.timestep());
        Some(Sample::Named(fields))
    }

    /// Returns whether that may have changed `target`.
    pub fn patch(&self, target: &mut T, sample: Sample, to: ToEntity) -> Result<bool> {
        match (sample, &self.columns) {
            (Sample::Row(row), Some(columns)) => columns.patch(target, row.row(), to),
            (sample, _) => Ok(self.converter.patch(target, sample.into_value(), to)),
        }
    }

    pub fn build(&self, sample: Sample, to: ToEntity) -> Result<T> {
        // A type's own `FromReflect` may refuse a blank, and then needs the values to be made.
        let Some(mut value) = self.converter.blank::<T>() else {
            return self.converter.build(sample.into_value(), to);
        };
        self.patch(&mut value, sample, to)?;
        Ok(value)
    }
}
