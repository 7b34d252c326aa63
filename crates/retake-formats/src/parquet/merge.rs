//! One set of columns for replays whose schemas differ, as after a patch.

use std::collections::HashMap;

use retake::{Definition, Field, Schema, Type, Value};

#[derive(Default)]
pub(super) struct Definitions {
    pub components: Vec<Definition>,
    pub events: Vec<Definition>,
}

impl Definitions {
    pub fn of(schema: &Schema) -> Self {
        Self {
            components: schema.components().cloned().collect(),
            events: schema.events().cloned().collect(),
        }
    }

    /// Makes room for all that `other` can hold.
    pub fn merge(&mut self, other: Self) {
        for (all, more) in
            [(&mut self.components, other.components), (&mut self.events, other.events)]
        {
            let places: HashMap<_, _> = all.iter().map(|it| it.name.clone()).zip(0..).collect();
            for definition in more {
                match places.get(&definition.name) {
                    Some(&place) => merge_fields(&mut all[place].fields, &definition.fields),
                    None => all.push(definition),
                }
            }
        }
    }
}

/// A field that cannot share the column of its name gets another.
fn merge_fields(columns: &mut Vec<Field>, fields: &[Field]) {
    if columns == fields {
        return;
    }
    for field in fields {
        match place_of(field, columns) {
            Some(place) => widen(&mut columns[place], field),
            None => columns.push(field.clone()),
        }
    }
}

fn place_of(field: &Field, columns: &[Field]) -> Option<usize> {
    columns.iter().position(|column| column.name == field.name && can_share(column, field))
}

fn is_signed(field: &Field) -> bool {
    field.ty == Type::I64 || fits_signed(field)
}

/// Whether it is an integer whose range fits an `i64`.
pub(super) fn fits_signed(field: &Field) -> bool {
    field.range.as_ref().is_some_and(|range| *range.end() <= i64::MAX.into())
}

fn can_share(a: &Field, b: &Field) -> bool {
    use Type::{Enum, F32, F64, I64, List, Map, Struct, U64};
    match (&a.ty, &b.ty) {
        (Struct(_), Struct(_)) | (Enum(_), Enum(_)) | (U64, U64) => true,
        (List(a), List(b)) => can_share(a, b),
        (Map(key_a, a), Map(key_b, b)) => can_share(key_a, key_b) && can_share(a, b),
        (I64 | U64, I64 | U64) => is_signed(a) && is_signed(b),
        (F32 | F64 | I64 | U64, F32 | F64 | I64 | U64) => true,
        (a, b) => a == b,
    }
}

fn widen(column: &mut Field, field: &Field) {
    let stays_signed = is_signed(column) && is_signed(field);
    column.optional |= field.optional;
    match (&mut column.ty, &field.ty) {
        (Type::Struct(columns), Type::Struct(fields)) => merge_fields(columns, fields),
        (Type::List(column), Type::List(item)) => widen(column, item),
        (Type::Map(key_column, column), Type::Map(key, item)) => {
            widen(key_column, key);
            widen(column, item);
        }
        (Type::Enum(known), Type::Enum(variants)) => {
            for variant in variants {
                match known.iter_mut().find(|it| it.name == variant.name) {
                    Some(known) => merge_fields(&mut known.fields, &variant.fields),
                    None => known.push(variant.clone()),
                }
            }
        }
        (Type::I64 | Type::U64, Type::I64 | Type::U64) => {
            column.ty = if stays_signed { Type::I64 } else { Type::U64 };
            column.range = None;
        }
        (ty, other) if *ty != *other => *ty = Type::F64,
        _ => {}
    }
}

/// The `values` of some `fields`, as those of the `columns` that they were merged into.
pub(super) fn conform_fields(
    values: Vec<(String, Value)>,
    fields: &[Field],
    columns: &[Field],
) -> Vec<(String, Value)> {
    let mut row: Vec<_> = columns.iter().map(|column| (column.name.clone(), Value::Null)).collect();
    for (name, value) in values {
        let field = fields.iter().find(|field| field.name == name);
        if let Some(field) = field
            && let Some(place) = place_of(field, columns)
        {
            row[place].1 = conform(value, field, &columns[place]);
        }
    }
    row
}

fn conform(value: Value, field: &Field, column: &Field) -> Value {
    match (value, &field.ty, &column.ty) {
        (Value::Struct(values), Type::Struct(fields), Type::Struct(columns)) => {
            Value::Struct(conform_fields(values, fields, columns))
        }
        (Value::List(items), Type::List(item), Type::List(column)) => {
            items.into_iter().map(|value| conform(value, item, column)).collect()
        }
        (Value::Map(pairs), Type::Map(key, item), Type::Map(key_column, column)) => {
            let pair = |(a, b)| (conform(a, key, key_column), conform(b, item, column));
            Value::Map(pairs.into_iter().map(pair).collect())
        }
        (Value::Enum(name, values), Type::Enum(variants), Type::Enum(merged)) => {
            let [fields, columns] = [variants, merged].map(|all| {
                all.iter().find(|variant| variant.name == name).map_or(&[][..], |it| &it.fields)
            });
            Value::Enum(name, conform_fields(values, fields, columns))
        }
        (value, _, Type::F64) => value.to_f64().ok().into(),
        (value, ..) => value,
    }
}
