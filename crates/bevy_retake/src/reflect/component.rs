use std::marker::PhantomData;

use bevy_ecs::component::ComponentMutability;
use bevy_ecs::prelude::*;
use bevy_reflect::{FromReflect, FromType, Reflectable};
use retake::SchemaBuilder;

use super::{Converter, Options};
use crate::Id;
use crate::mirror::View;
use crate::registry::{ComponentCodec, Described, Restore, SetRow, ToEntity, ToId};

pub(crate) struct ReflectedComponent<C> {
    converter: Converter,
    /// The one safe way to change a component whose mutability is generic.
    access: ReflectComponent,
    component: PhantomData<C>,
}

impl<C: Component + Reflectable> ReflectedComponent<C> {
    pub fn new(options: Options) -> Self {
        Self {
            converter: Converter::new::<C>(options),
            access: FromType::<C>::from_type(),
            component: PhantomData,
        }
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

impl<C: Component + FromReflect> ComponentCodec for ReflectedComponent<C> {
    fn is_synced(&self) -> bool {
        false
    }

    fn capture(
        &self,
        entity: &mut EntityWorldMut,
        id: Id,
        world: &mut retake::World,
        ids: ToId,
    ) -> retake::Result<()> {
        match entity.get::<C>() {
            Some(value) => world.set_value(id, self.name(), &self.converter.encode(value, ids)),
            None => world.remove_named(id, self.name()),
        }
    }

    fn copy(&self, entity: EntityRef) -> Option<SetRow> {
        let fields = self.converter.encode(entity.get::<C>()?, &mut |_| None);
        let name = self.name().to_owned();
        Some(Box::new(move |world, id| world.set_value(id, &name, &fields)))
    }

    fn apply(
        &self,
        entity: &mut EntityWorldMut,
        id: Id,
        view: View,
        to: ToEntity,
    ) -> Result<(), String> {
        let Some(fields) = view.value(id, self.name(), false) else {
            entity.remove::<C>();
            return Ok(());
        };
        if C::Mutability::MUTABLE
            && let Some(mut target) = self.access.reflect_mut(&mut *entity)
        {
            let quietly = target.bypass_change_detection().as_partial_reflect_mut();
            if self.converter.patch(quietly, fields, to) {
                target.set_changed();
            }
            return Ok(());
        }
        // Inserting runs hooks, so an immutable component is replaced only by another value.
        match entity.get::<C>().and_then(|old| C::from_reflect(old)) {
            Some(mut copy) => {
                if self.converter.patch(&mut copy, fields, to) {
                    entity.insert(copy);
                }
            }
            None => _ = entity.insert(self.converter.build::<C>(fields, to)?),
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
