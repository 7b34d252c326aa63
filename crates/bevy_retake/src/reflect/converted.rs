//! A component that is recorded as another type, through a pair of conversions.

use std::any::{Any, type_name};

use bevy_ecs::prelude::*;
use bevy_reflect::{FromReflect, Reflectable};
use retake::{ComponentHandle, SchemaBuilder};

use super::Options;
use super::rows::Rows;
use crate::handles::HandleNames;
use crate::registry::{
    ComponentCodec, Described, Restore, RowSource, RowTarget, SetRow, ToEntity, ToId,
};

pub(crate) struct ConvertedComponent<C, R> {
    rows: Rows<R>,
    to: fn(&C) -> R,
    from: fn(R) -> C,
    /// Runs each time that the component has been shown.
    pub after_apply: fn(&mut EntityWorldMut),
}

impl<C: Component, R: FromReflect + Reflectable> ConvertedComponent<C, R> {
    pub fn new(to: fn(&C) -> R, from: fn(R) -> C, options: Options, names: &HandleNames) -> Self {
        let path = type_name::<C>().split('<').next().unwrap_or_default();
        let options = options.or_name(path.rsplit("::").next().unwrap_or(path));
        Self { rows: Rows::new(options, names), to, from, after_apply: |_| {} }
    }
}

impl<C: Component, R: 'static> Described for ConvertedComponent<C, R> {
    fn name(&self) -> &str {
        &self.rows.definition().name
    }

    fn describe(&self, schema: SchemaBuilder, _: &retake::Schema) -> SchemaBuilder {
        schema.define_component(self.rows.definition().clone())
    }
}

impl<C: Component, R: FromReflect + Reflectable> ComponentCodec for ConvertedComponent<C, R> {
    fn is_synced(&self) -> bool {
        false
    }

    fn has_timers(&self) -> bool {
        self.rows.has_timers
    }

    fn bind(&mut self, component: &ComponentHandle) -> retake::Result<()> {
        self.rows.bind(component)
    }

    fn capture(
        &self,
        entity: &mut EntityWorldMut,
        target: RowTarget,
        ids: ToId,
    ) -> retake::Result<()> {
        self.rows.set(entity.get::<C>().map(self.to).as_ref(), target, ids)
    }

    fn capture_value(&self, value: &dyn Any, target: RowTarget) -> retake::Result<()> {
        self.rows.set(value.downcast_ref().map(self.to).as_ref(), target, &mut |_| None)
    }

    fn copy(&self, entity: EntityRef) -> Option<SetRow> {
        Some(self.rows.copy(&(self.to)(entity.get::<C>()?)))
    }

    fn apply(
        &self,
        entity: &mut EntityWorldMut,
        source: RowSource,
        to: ToEntity,
    ) -> retake::Result<()> {
        let Some(sample) = self.rows.sample(source) else {
            entity.remove::<C>();
            return Ok(());
        };
        let changed = match entity.get::<C>().map(self.to) {
            Some(mut value) => self.rows.patch(&mut value, sample, to)?.then_some(value),
            None => Some(self.rows.build(sample, to)?),
        };
        if let Some(value) = changed {
            entity.insert((self.from)(value));
        }
        (self.after_apply)(entity);
        Ok(())
    }

    fn read(&self, source: RowSource, to: ToEntity) -> Option<Box<dyn Any>> {
        Some(Box::new((self.from)(self.rows.build(self.rows.sample(source)?, to).ok()?)))
    }

    fn save(&self, entity: EntityRef) -> Restore {
        crate::registry::restore(entity.get::<C>().map(self.to).map(self.from))
    }
}
