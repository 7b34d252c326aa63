use std::marker::PhantomData;

use bevy_ecs::component::ComponentMutability;
use bevy_ecs::prelude::*;
use bevy_reflect::{FromReflect, FromType, PartialReflect, Reflectable};
use retake::{ComponentHandle, RowBatch, SchemaBuilder};

use super::Options;
use super::columns::Columns;
use super::converter::Converter;
use crate::mirror::Sample;
use crate::registry::{
    BulkCodec, ComponentCodec, Described, Restore, RowSource, RowTarget, SetRow, ToEntity, ToId,
};

pub(crate) struct ReflectedComponent<C> {
    converter: Converter,
    /// Empty until the schema is built.
    columns: Columns,
    refers_to_entities: bool,
    /// The one safe way to change a component whose mutability is generic.
    access: ReflectComponent,
    component: PhantomData<C>,
}

impl<C: Component + Reflectable> ReflectedComponent<C> {
    pub fn new(options: Options) -> Self {
        let converter = Converter::new::<C>(options);
        Self {
            refers_to_entities: converter.plan.refers_to_entities(),
            converter,
            columns: Columns::Members(Vec::new()),
            access: FromType::<C>::from_type(),
            component: PhantomData,
        }
    }
}

impl<C> ReflectedComponent<C> {
    fn patch(
        &self,
        target: &mut dyn PartialReflect,
        sample: Sample,
        to: ToEntity,
    ) -> retake::Result<bool> {
        match sample {
            Sample::Row(row) => self.columns.patch(target, row.row(), to),
            Sample::Named(fields) => Ok(self.converter.patch(target, fields, to)),
        }
    }
}

impl<C: FromReflect> ReflectedComponent<C> {
    fn build(&self, sample: Sample, to: ToEntity) -> retake::Result<C> {
        // A type's own `FromReflect` may refuse a blank, and then needs the values to be made.
        let Some(mut component) = self.converter.blank::<C>() else {
            return self.converter.build(sample.into_value(), to);
        };
        self.patch(&mut component, sample, to)?;
        Ok(component)
    }
}

impl<C: Component> Described for ReflectedComponent<C> {
    fn name(&self) -> &str {
        &self.converter.definition.name
    }

    fn describe(&self, schema: SchemaBuilder, _: &retake::Schema) -> SchemaBuilder {
        schema.define_component(self.converter.definition.clone())
    }
}

impl<C: Component + FromReflect> BulkCodec for ReflectedComponent<C> {
    type Component = C;

    /// A reference needs its row's own capture, which notes whom it names.
    fn fill(&self, batch: &mut RowBatch, rows: &[&C], floats: &mut Vec<f32>) -> bool {
        !self.refers_to_entities
            && self.columns.fill_from(batch, rows, floats, &mut |_| None).is_ok()
    }
}

impl<C: Component + FromReflect> ComponentCodec for ReflectedComponent<C> {
    fn is_synced(&self) -> bool {
        false
    }

    fn bind(&mut self, component: &ComponentHandle) -> retake::Result<()> {
        self.columns = self.converter.columns(component)?;
        Ok(())
    }

    fn capture(
        &self,
        entity: &mut EntityWorldMut,
        RowTarget { world, id, component, batch }: RowTarget,
        ids: ToId,
    ) -> retake::Result<()> {
        let Some(value) = entity.get::<C>() else { return world.remove_row(id, component) };
        batch.start([id]);
        self.columns.fill(batch, &[value], ids)?;
        world.set_rows(batch)
    }

    fn copy(&self, entity: EntityRef) -> Option<SetRow> {
        let fields = self.converter.encode(entity.get::<C>()?, &mut |_| None);
        let name = self.name().to_owned();
        Some(Box::new(move |world, id| world.set_value(id, &name, &fields)))
    }

    fn apply(
        &self,
        entity: &mut EntityWorldMut,
        RowSource { view, id, component }: RowSource,
        to: ToEntity,
    ) -> retake::Result<()> {
        let Some(sample) = view.sample(id, component) else {
            entity.remove::<C>();
            return Ok(());
        };
        if C::Mutability::MUTABLE
            && let Some(mut target) = self.access.reflect_mut(&mut *entity)
        {
            let quietly = target.bypass_change_detection().as_partial_reflect_mut();
            if self.patch(quietly, sample, to)? {
                target.set_changed();
            }
            return Ok(());
        }
        // Inserting runs hooks, so an immutable component is replaced only by another value.
        match entity.get::<C>().and_then(|old| C::from_reflect(old)) {
            Some(mut copy) => {
                if self.patch(&mut copy, sample, to)? {
                    entity.insert(copy);
                }
            }
            None => {
                entity.insert(self.build(sample, to)?);
            }
        }
        Ok(())
    }

    fn save(&self, entity: EntityRef) -> Restore {
        let copy = |old: &C| {
            old.reflect_clone().ok().and_then(|it| it.take().ok()).or_else(|| C::from_reflect(old))
        };
        crate::registry::restore(entity.get::<C>().and_then(copy))
    }
}
