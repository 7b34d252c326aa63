//! Shows as one `Synced` value the state that the rules store apart for each audience.

use std::any::TypeId;

use bevy_ecs::prelude::*;
use retake::{Replicate, Schema, SchemaBuilder};
use retake_abilities::{Abilities, Effects, Tags};

use crate::registry::{
    self, ComponentCodec, Described, Registrations, Restore, RowSource, ToEntity,
};
use crate::{Id, Synced};

/// Replaces the usual codec of each type that the schema has in parts.
pub(super) fn join_parts(registrations: &mut Registrations, schema: &Schema) {
    join(registrations, schema, Abilities::of);
    join(registrations, schema, Effects::of);
    join(registrations, schema, Tags::of);
}

fn join<T: Replicate + Clone + Default + PartialEq + Send + Sync>(
    registrations: &mut Registrations,
    schema: &Schema,
    whole: fn(&retake::World, Id) -> T,
) {
    let name = T::definition().name;
    let id = TypeId::of::<Synced<T>>();
    let codec = |name: &String| Box::new(Part { name: name.clone(), whole }) as _;
    let names = schema.components().map(|it| &it.name);
    let hidden: Vec<_> = names.filter(|it| it.starts_with(&format!("{name}:"))).collect();
    let usual = registrations.components.iter_mut().find(|each| each.0 == id);
    if let Some((_, usual)) = usual.filter(|_| !hidden.is_empty()) {
        *usual = codec(&name);
        registrations.components.extend(hidden.into_iter().map(|name| (id, codec(name))));
    }
}

struct Part<T> {
    name: String,
    whole: fn(&retake::World, Id) -> T,
}

impl<T: 'static> Described for Part<T> {
    fn name(&self) -> &str {
        &self.name
    }

    fn describe(&self, schema: SchemaBuilder, _: &Schema) -> SchemaBuilder {
        schema
    }
}

impl<T: Clone + Default + PartialEq + Send + Sync + 'static> ComponentCodec for Part<T> {
    /// Only the rules change it, since the whole would give the hidden parts to everyone.
    fn is_synced(&self) -> bool {
        true
    }

    fn apply(
        &self,
        entity: &mut EntityWorldMut,
        RowSource { view, id, .. }: RowSource,
        _: ToEntity,
    ) -> retake::Result<()> {
        let whole = (self.whole)(view.world(), id);
        if whole == T::default() {
            entity.remove::<Synced<T>>();
            return Ok(());
        }
        match entity.get_mut::<Synced<T>>() {
            Some(shown) if **shown == whole => {}
            Some(mut shown) => **shown = whole,
            None => {
                entity.insert(Synced::new(whole));
            }
        }
        Ok(())
    }

    fn save(&self, entity: EntityRef) -> Restore {
        registry::restore(entity.get::<Synced<T>>().cloned())
    }
}
