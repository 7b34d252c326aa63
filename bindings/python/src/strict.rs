//! Refuses what the core would take from JSON, but is a mistake in Python.

use retake::{Error, Field, Result, Type, Value};

/// Checks the given fields of a component or an event. Those at the top may be left out.
pub fn check_fields(values: &Value, fields: &[Field]) -> Result<()> {
    let Value::Struct(values) = values else { return Ok(()) };
    for (name, value) in values {
        if let Some(field) = fields.iter().find(|field| field.name == *name) {
            check(value, field).map_err(|error| error.at(format_args!("field `{name}`")))?;
        }
    }
    Ok(())
}

pub fn check(value: &Value, field: &Field) -> Result<()> {
    match (&field.ty, value) {
        (Type::String | Type::Enum(_), _) => Ok(()),
        (ty, Value::String(_)) => {
            Err(Error::invalid(format_args!("expected {}, found a str", ty.name())))
        }
        (Type::List(item), Value::List(items)) => items.iter().try_for_each(|it| check(it, item)),
        (Type::Map(_, item), Value::Struct(entries)) => {
            entries.iter().try_for_each(|(_, it)| check(it, item))
        }
        (Type::Map(_, item), Value::Map(entries)) => {
            entries.iter().try_for_each(|(_, it)| check(it, item))
        }
        // The core would keep the old value of a key that is gone.
        (Type::Struct(fields), Value::Struct(_)) => {
            match fields.iter().find(|it| value.get(&it.name).is_none()) {
                Some(absent) => Err(Error::invalid(format_args!(
                    "the key `{}` is missing: a dict whose keys come and go must be declared, as with `dict[str, int]`",
                    absent.name
                ))),
                None => check_fields(value, fields),
            }
        }
        _ => Ok(()),
    }
}
