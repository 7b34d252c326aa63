//! A file's header holds defaults as JSON, and its readers know only the plain form of each type.

use foldhash::HashMap;

use crate::value::words::vector_parts;
use crate::{Field, Type, Value};

/// A value without the other spellings that a field takes. What does not fit is left as it is.
pub(super) fn plain_form(value: &Value, ty: &Type) -> Value {
    let mut value = value.clone();
    make_plain(vec![&mut value], ty);
    value
}

/// Takes all values of a type together, so that its fields are looked through only once.
fn make_plain(mut values: Vec<&mut Value>, ty: &Type) {
    for value in &mut values {
        if let Some(plain) = respell(value, ty) {
            **value = plain;
        }
    }
    let values = values.into_iter();
    match ty {
        Type::List(item) => make_plain(values.flat_map(items).collect(), &item.ty),
        Type::Map(key, item) => {
            let pairs = values.flat_map(items).filter_map(|pair| items(pair).first_chunk_mut());
            let (keys, values) = pairs.map(|[key, value]| (key, value)).unzip();
            make_plain(keys, &key.ty);
            make_plain(values, &item.ty);
        }
        Type::Struct(fields) => make_fields_plain(values, fields),
        Type::Enum(variants) => {
            let mut given = by_name(values);
            for variant in variants {
                let mut data = given.remove(&*variant.name).unwrap_or_default();
                data.iter_mut()
                    .filter(|it| it.to_list().is_ok_and(<[_]>::is_empty))
                    .for_each(|it| **it = Value::Struct(Vec::new()));
                make_fields_plain(data.into_iter(), &variant.fields);
            }
        }
        _ => {}
    }
}

fn make_fields_plain<'a>(values: impl Iterator<Item = &'a mut Value>, fields: &[Field]) {
    let mut given = by_name(values);
    for field in fields {
        if let Some(values) = given.remove(&*field.name) {
            make_plain(values, &field.ty);
        }
    }
}

/// The value's own plain form, if it has another. What it holds stays as it is.
fn respell(value: &Value, ty: &Type) -> Option<Value> {
    let vector = |count| Some(vector_parts(value, count)?.into_iter().cloned().collect());
    match (ty, value) {
        (Type::I64 | Type::U64, Value::String(_)) => {
            let signed = value.to_integer().map(Value::I64);
            signed.or_else(|_| value.to_integer().map(Value::U64)).ok()
        }
        (Type::Entity, _) => Some(value.to_reference().ok()?.map(|it| it.id() as i64).into()),
        (Type::Vec2, Value::Struct(_)) => vector(2),
        (Type::Vec3, Value::Struct(_)) => vector(3),
        (Type::Vec4 | Type::Quat, Value::Struct(_)) => vector(4),
        (Type::List(_), Value::Struct(none)) if none.is_empty() => Some(Value::List(Vec::new())),
        (Type::Struct(_), Value::List(none)) if none.is_empty() => Some(Value::Struct(Vec::new())),
        (Type::Map(..), Value::Struct(entries)) => {
            let pair = |(key, value): &(String, Value)| {
                Value::List(vec![key.as_str().into(), value.clone()])
            };
            Some(entries.iter().map(pair).collect())
        }
        _ => None,
    }
}

fn items(value: &mut Value) -> &mut [Value] {
    if let Value::List(items) = value { items } else { &mut [] }
}

/// What some objects hold under each name.
fn by_name<'a>(
    objects: impl Iterator<Item = &'a mut Value>,
) -> HashMap<&'a str, Vec<&'a mut Value>> {
    let mut found = HashMap::<_, Vec<_>>::default();
    for object in objects {
        let Value::Struct(entries) = object else { continue };
        for (name, value) in entries {
            found.entry(name.as_str()).or_default().push(value);
        }
    }
    found
}
