//! Counts the ids that references name as used, so that a game which plays on gives none of them out.

use std::collections::HashMap;

use retake::{Definition, Entity, Field, Type, Value, World};

/// The fields that can hold a reference, by the name of their component or event.
pub(super) struct References(HashMap<String, Vec<Field>>);

impl References {
    pub fn of<'a>(definitions: impl Iterator<Item = &'a Definition>) -> Self {
        let entries = definitions.filter_map(|definition| {
            let fields: Vec<_> =
                definition.fields.iter().filter(|it| refers(it)).cloned().collect();
            (!fields.is_empty()).then(|| (definition.name.clone(), fields))
        });
        Self(entries.collect())
    }

    pub fn are_in(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    /// Takes the fields as a line or a row gives them.
    pub fn reserve(&self, world: &mut World, name: &str, values: &Value) {
        self.find(name, values, &mut |id| world.reserve_id(id));
    }

    /// Reports each id that the fields name.
    pub fn find(&self, name: &str, values: &Value, found: &mut impl FnMut(Entity)) {
        if let Some(fields) = self.0.get(name) {
            find_in_fields(found, fields, values);
        }
    }
}

fn refers(field: &Field) -> bool {
    match &field.ty {
        Type::Entity => true,
        Type::Struct(fields) => fields.iter().any(refers),
        Type::List(item) => refers(item),
        Type::Map(key, item) => refers(key) || refers(item),
        Type::Enum(variants) => variants.iter().flat_map(|variant| &variant.fields).any(refers),
        _ => false,
    }
}

fn find_in_fields(found: &mut impl FnMut(Entity), fields: &[Field], values: &Value) {
    for field in fields {
        if let Some(value) = values.get(&field.name) {
            find(found, field, value);
        }
    }
}

fn find(found: &mut impl FnMut(Entity), field: &Field, value: &Value) {
    match (&field.ty, value) {
        (_, Value::Null) => {}
        (Type::Entity, _) => value.to_entity().into_iter().for_each(found),
        (Type::Struct(fields), _) => find_in_fields(found, fields, value),
        (Type::List(item), Value::List(items)) => {
            items.iter().for_each(|value| find(found, item, value));
        }
        (Type::Map(key, item), Value::Map(entries)) => {
            for (a, b) in entries {
                find(found, key, a);
                find(found, item, b);
            }
        }
        (Type::Map(key, item), Value::List(pairs)) => {
            for pair in pairs.iter().flat_map(Value::to_list) {
                for (field, value) in [key, item].into_iter().zip(pair) {
                    find(found, field, value);
                }
            }
        }
        (Type::Map(key, item), Value::Struct(entries)) => {
            for (name, value) in entries {
                find(found, key, &name.as_str().into());
                find(found, item, value);
            }
        }
        (Type::Enum(variants), _) => {
            let (name, values) = match value {
                Value::Enum(name, _) => (name, value),
                Value::Struct(only) if only.len() == 1 => (&only[0].0, &only[0].1),
                _ => return,
            };
            if let Some(variant) = variants.iter().find(|variant| variant.name == *name) {
                find_in_fields(found, &variant.fields, values);
            }
        }
        _ => {}
    }
}
