//! Tools that hold JSON as a table write every key of a column in each row, as null where it was absent.

use std::borrow::Cow;

use retake::{Definition, Field, Type, Value};

use crate::{Error, Result};

/// The fields of a component or an event, less the nulls that they cannot hold.
///
/// JavaScript also writes NaN as null, so the first that stood for a float is kept for a warning.
pub(super) fn without_nulls<'a, 'd>(
    values: &'a Value,
    definition: impl FnOnce() -> Result<&'d Definition>,
    first: &mut Option<Error>,
) -> Cow<'a, Value> {
    let Some(Ok(definition)) = has_null(values).then(definition) else {
        return Cow::Borrowed(values);
    };
    let mut kept = values.clone();
    strip(&mut kept, &definition.fields, &mut |field| {
        if matches!(field.ty, Type::F32 | Type::F64) && first.is_none() {
            *first = Some(Error::invalid(format_args!(
                "the number `{}` of `{}` is null, so it counts as not given, here and in later lines",
                field.name, definition.name
            )));
        }
    });
    Cow::Owned(kept)
}

fn has_null(values: &Value) -> bool {
    let Value::Struct(entries) = values else { return false };
    entries.iter().any(|(_, value)| matches!(value, Value::Null) || has_null(value))
}

fn strip(values: &mut Value, fields: &[Field], dropped: &mut impl FnMut(&Field)) {
    let Value::Struct(entries) = values else { return };
    entries.retain_mut(|(name, value)| {
        let is_null = matches!(value, Value::Null);
        let Some(field) = fields.iter().find(|field| field.name == *name) else { return !is_null };
        if is_null && !field.optional && field.ty != Type::Entity {
            dropped(field);
            return false;
        }
        if let Type::Struct(inner) = &field.ty {
            strip(value, inner, dropped);
        }
        true
    });
}
