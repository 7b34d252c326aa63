//! Builds the descriptions of Rust types.

use std::mem;

use super::FieldType;
use crate::schema::compile::Compiler;
use crate::{Audience, Definition, Field, Limits, Type, Value};

pub(super) fn map(mut key: Field, mut value: Field) -> Field {
    let audience = mem::take(&mut key.audience).max(mem::take(&mut value.audience));
    Field::from(Type::map(key, value)).audience(audience)
}

/// A struct, as a field of another type.
pub fn nested(definition: Definition) -> Field {
    Field::from(Type::Struct(definition.fields)).audience(definition.audience)
}

/// A newtype or an enum, as a field of another type.
pub fn transparent(mut definition: Definition) -> Field {
    let mut field = definition.fields.swap_remove(0).named("");
    field.was.clear();
    restrict(field, definition.audience)
}

/// Narrows a field's audience. It never widens the audience that the field's type asks for.
pub fn restrict(field: Field, audience: Audience) -> Field {
    let audience = field.audience.max(audience);
    field.audience(audience)
}

/// Makes a quaternion of a `vec4`, or of those in a list or map.
pub fn quat(mut field: Field) -> Field {
    field.ty = match field.ty {
        Type::Vec4 => Type::Quat,
        Type::List(item) => Type::list(quat(*item)),
        Type::Map(key, value) => Type::map(*key, quat(*value)),
        other => other,
    };
    field
}

/// Makes `value` the default, unless the field would start with it anyway.
pub fn with_default<T: FieldType>(mut field: Field, value: &T) -> Field {
    field.default = None;
    field.default = default_value(field.clone(), value);
    field
}

/// Goes through a row, so that no type needs a second way to be written. A field that does not
/// compile gets no default here, and is reported when the schema is built.
fn default_value<T: FieldType>(mut field: Field, value: &T) -> Option<Value> {
    let limits = Limits {
        fields: usize::MAX,
        depth: usize::MAX,
        value_bytes: usize::MAX,
        ..Limits::default()
    };
    make_exact(&mut field);
    field.rate_of = None;
    let layout =
        Compiler::new(limits).layout(Definition::new("", [field.named("value")]), None).ok()?;
    let (node, mut words) = (&layout.fields()[0], Vec::new());
    value.write(node, &mut words, &limits).ok()?;
    let mut value = node.to_value(&words, None);
    make_rotations(&mut value);
    (value != node.to_value(&node.default, None)).then_some(value)
}

/// Drops every precision, so that a default is kept as it was written.
fn make_exact(field: &mut Field) {
    field.precision = None;
    match &mut field.ty {
        Type::List(item) => make_exact(item),
        Type::Map(key, value) => [key, value].into_iter().for_each(|part| make_exact(part)),
        Type::Struct(fields) => fields.iter_mut().for_each(make_exact),
        Type::Enum(variants) => {
            variants.iter_mut().flat_map(|variant| &mut variant.fields).for_each(make_exact)
        }
        _ => {}
    }
}

/// A derived `Default` fills a quaternion with zeros, which is taken to mean no rotation.
fn make_rotations(value: &mut Value) {
    match value {
        Value::Quat(parts) if *parts == [0.0; 4] => parts[3] = 1.0,
        Value::List(items) => items.iter_mut().for_each(make_rotations),
        Value::Map(pairs) => pairs.iter_mut().for_each(|(_, value)| make_rotations(value)),
        Value::Struct(fields) | Value::Enum(_, fields) => {
            fields.iter_mut().for_each(|(_, value)| make_rotations(value))
        }
        _ => {}
    }
}
