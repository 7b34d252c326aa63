use std::any::TypeId;
use std::collections::BTreeMap;

use bevy_ecs::prelude::*;
use retake::{Schema, SchemaBuilder};

use crate::registry::{self, ComponentCodec, Described, Restore, RowSource, ToEntity};

/// Each attribute is recorded as a component whose name starts with this.
const PREFIX: &str = "attribute:";

/// An entity's attributes, as far as this machine may see them. Change them through an `Actor`.
#[derive(Component, Clone, Debug, Default, PartialEq)]
pub struct Attributes(BTreeMap<String, f64>);

impl Attributes {
    /// An attribute's current value, with the modifiers of lasting effects.
    pub fn get(&self, name: &str) -> Option<f64> {
        self.0.get(name).copied()
    }

    /// Every attribute with its current value, in order of name.
    pub fn iter(&self) -> impl Iterator<Item = (&str, f64)> {
        self.0.iter().map(|(name, value)| (name.as_str(), *value))
    }
}

pub(super) fn attribute_codecs(
    schema: &Schema,
) -> impl Iterator<Item = (TypeId, Box<dyn ComponentCodec>)> {
    let attributes = schema.components().filter(|it| it.name.starts_with(PREFIX));
    attributes.map(|it| (TypeId::of::<Attributes>(), Box::new(Attribute(it.name.clone())) as _))
}

struct Attribute(String);

impl Described for Attribute {
    fn name(&self) -> &str {
        &self.0
    }

    fn describe(&self, schema: SchemaBuilder, _: &Schema) -> SchemaBuilder {
        schema
    }
}

impl ComponentCodec for Attribute {
    /// Only the rules change an attribute.
    fn is_synced(&self) -> bool {
        true
    }

    fn apply(
        &self,
        entity: &mut EntityWorldMut,
        RowSource { view, id, .. }: RowSource,
        _: ToEntity,
    ) -> retake::Result<()> {
        let name = &self.0[PREFIX.len()..];
        let value = view.value(id, &self.0, true).and_then(|it| it.get("current")?.to_f64().ok());
        match (entity.get_mut::<Attributes>(), value) {
            (Some(all), _) if all.get(name) == value => {}
            (Some(mut all), Some(value)) => {
                all.0.insert(name.to_owned(), value);
            }
            (Some(mut all), None) => {
                all.0.remove(name);
            }
            (None, Some(value)) => {
                entity.insert(Attributes([(name.to_owned(), value)].into()));
            }
            (None, None) => {}
        }
        Ok(())
    }

    fn save(&self, entity: EntityRef) -> Restore {
        registry::restore(entity.get::<Attributes>().cloned())
    }
}
