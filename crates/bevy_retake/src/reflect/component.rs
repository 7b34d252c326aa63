//! A component that is recorded as it reflects itself.

use std::any::Any;

use bevy_ecs::component::ComponentMutability;
use bevy_ecs::prelude::*;
use bevy_reflect::{FromReflect, FromType, Reflectable};
use retake::{ComponentHandle, RowBatch, SchemaBuilder};

use super::Options;
use super::rows::Rows;
use crate::handles::HandleNames;
use crate::registry::{
    BulkCodec, ComponentCodec, Described, Now, Restore, RowSource, RowTarget, SetRow, ToEntity,
    ToId,
};

pub(crate) struct ReflectedComponent<C> {
    rows: Rows<C>,
    /// The one safe way to change a component whose mutability is generic.
    access: ReflectComponent,
}

impl<C: Component + FromReflect + Reflectable> ReflectedComponent<C> {
    pub fn new(options: Options, names: &HandleNames) -> Self {
        Self { rows: Rows::new(options, names), access: FromType::<C>::from_type() }
    }
}

impl<C: Component> Described for ReflectedComponent<C> {
    fn name(&self) -> &str {
        &self.rows.definition().name
    }

    fn describe(&self, schema: SchemaBuilder, _: &retake::Schema) -> SchemaBuilder {
        schema.define_component(self.rows.definition().clone())
    }
}

impl<C: Component + FromReflect + Reflectable> BulkCodec for ReflectedComponent<C> {
    type Component = C;

    fn fill(&self, batch: &mut RowBatch, rows: &[&C], floats: &mut Vec<f32>) -> bool {
        self.rows.fill(batch, rows, floats)
    }

    fn has_timer_columns(&self) -> bool {
        self.rows.has_timers && self.rows.can_fill()
    }

    fn fill_timers(
        &self,
        batch: &mut RowBatch,
        rows: &[&C],
        world: (&retake::World, &ComponentHandle),
        now: Option<Now>,
    ) -> retake::Result<Vec<bool>> {
        self.rows.fill_timers(batch, rows, world, now)
    }
}

impl<C: Component + FromReflect + Reflectable> ComponentCodec for ReflectedComponent<C> {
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
        self.rows.set(entity.get::<C>(), target, ids)
    }

    fn capture_value(&self, value: &dyn Any, target: RowTarget) -> retake::Result<()> {
        self.rows.set(value.downcast_ref(), target, &mut |_| None)
    }

    fn copy(&self, entity: EntityRef) -> Option<SetRow> {
        Some(self.rows.copy(entity.get::<C>()?))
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
        if C::Mutability::MUTABLE
            && let Some(mut target) = self.access.reflect_mut(&mut *entity)
        {
            if let Some(quietly) = target.bypass_change_detection().downcast_mut::<C>()
                && self.rows.patch(quietly, sample, to)?
            {
                target.set_changed();
            }
            return Ok(());
        }
        // Inserting runs hooks, so an immutable component is replaced only by another value.
        match entity.get::<C>().and_then(|old| C::from_reflect(old)) {
            Some(mut copy) => {
                if self.rows.patch(&mut copy, sample, to)? {
                    entity.insert(copy);
                }
            }
            None => {
                entity.insert(self.rows.build(sample, to)?);
            }
        }
        Ok(())
    }

    fn read(&self, source: RowSource, to: ToEntity) -> Option<Box<dyn Any>> {
        Some(Box::new(self.rows.build(self.rows.sample(source)?, to).ok()?))
    }

    fn save(&self, entity: EntityRef) -> Restore {
        let copy = |old: &C| {
            old.reflect_clone().ok().and_then(|it| it.take().ok()).or_else(|| C::from_reflect(old))
        };
        crate::registry::restore(entity.get::<C>().and_then(copy))
    }
}
