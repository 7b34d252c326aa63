//! How a field is laid out in Parquet, and how its values are dealt to columns.

use std::sync::Arc;

use parquet::basic::{LogicalType, Repetition, Type as Physical};
use parquet::errors::Result;
use parquet::schema::types::{Type as Node, TypePtr};
use retake::{Field, Type, Value, Variant};

use super::column::{Column, ColumnValues, Levels};
use super::merge::fits_signed;
use super::names::Names;

const AXES: [&str; 4] = ["x", "y", "z", "w"];

/// A field. Any but a map's key may be null, since any may be withheld or removed.
pub(super) struct Shape {
    /// Its name in the replay.
    name: String,
    optional: bool,
    kind: ShapeKind,
}

enum ShapeKind {
    Leaf(Column),
    Vector(Vec<Shape>),
    Struct(Vec<Shape>),
    /// The variant's name, and then a struct for each variant that has data.
    Variants(Vec<Shape>),
    /// The item of a list, or the key and value of a map.
    Repeated(Vec<Shape>),
}

impl Shape {
    /// Also returns the nodes of Parquet's schema.
    pub fn of_fields<'a>(
        fields: impl IntoIterator<Item = &'a Field>,
    ) -> Result<(Vec<Self>, Vec<TypePtr>)> {
        let mut names = Names::default();
        fields.into_iter().map(|field| Self::new(field, &names.take(&field.name), true)).collect()
    }

    fn new(field: &Field, name: &str, optional: bool) -> Result<(Self, TypePtr)> {
        let repetition = if optional { Repetition::OPTIONAL } else { Repetition::REQUIRED };
        let leaf = |physical, logical, values| -> Result<_> {
            let node = Node::primitive_type_builder(name, physical).with_logical_type(logical);
            Ok((ShapeKind::Leaf(Column::new(values)), node.with_repetition(repetition).build()?))
        };
        let group = |name, repetition, logical, nodes| {
            let node = Node::group_type_builder(name).with_repetition(repetition);
            node.with_logical_type(logical).with_fields(nodes).build()
        };
        let record = |kind: fn(_) -> ShapeKind, fields: &[Field]| -> Result<_> {
            let (shapes, nodes) = Self::of_fields(fields)?;
            Ok((kind(shapes), group(name, repetition, None, nodes)?))
        };
        let vector = |count| {
            record(ShapeKind::Vector, &AXES.map(|axis| Field::new(axis, Type::F32))[..count])
        };
        let repeated = |logical, entry, parts: Vec<_>| -> Result<_> {
            let (shapes, nodes) = parts.into_iter().unzip();
            let entry = Arc::new(group(entry, Repetition::REPEATED, None, nodes)?);
            Ok((ShapeKind::Repeated(shapes), group(name, repetition, Some(logical), vec![entry])?))
        };
        let list = |item: &Field| {
            repeated(LogicalType::List, "list", vec![Self::new(item, "element", true)?])
        };
        let text =
            || leaf(Physical::BYTE_ARRAY, Some(LogicalType::String), ColumnValues::Bytes(vec![]));
        let integer = |logical| leaf(Physical::INT64, logical, ColumnValues::Integer(vec![]));
        let flag = || leaf(Physical::BOOLEAN, None, ColumnValues::Bool(vec![]));
        let (kind, node) = match &field.ty {
            Type::Bool => flag(),
            Type::U64 if !fits_signed(field) => integer(Some(LogicalType::integer(64, false))),
            Type::I64 | Type::U64 | Type::Entity => integer(None),
            Type::F32 => leaf(Physical::FLOAT, None, ColumnValues::Float(vec![])),
            Type::F64 => leaf(Physical::DOUBLE, None, ColumnValues::Double(vec![])),
            Type::Bytes => leaf(Physical::BYTE_ARRAY, None, ColumnValues::Bytes(vec![])),
            Type::Vec2 => vector(2),
            Type::Vec3 => vector(3),
            Type::Vec4 | Type::Quat => vector(4),
            // Parquet has no empty group.
            Type::Struct(fields) if fields.is_empty() => flag(),
            Type::Struct(fields) => record(ShapeKind::Struct, fields),
            Type::Enum(variants) if has_data(variants) => {
                let with_data = variants.iter().filter(|variant| !variant.fields.is_empty());
                let data =
                    with_data.map(|it| Field::new(&it.name, Type::Struct(it.fields.clone())));
                let fields = [Field::new("variant", Type::String)].into_iter().chain(data);
                record(ShapeKind::Variants, &fields.collect::<Vec<_>>())
            }
            Type::List(item) => list(item),
            Type::Map(key, value) if is_plain_key(key) => {
                let parts = vec![Self::new(key, "key", false)?, Self::new(value, "value", true)?];
                repeated(LogicalType::Map, "key_value", parts)
            }
            Type::Map(key, value) => {
                let pair = vec![key.clone().named("key"), value.clone().named("value")];
                list(&Type::Struct(pair).into())
            }
            _ => text(),
        }?;
        Ok((Self { name: field.name.clone(), optional, kind }, Arc::new(node)))
    }

    /// Adds a value, and returns about how much memory that took.
    pub fn push(&mut self, value: &Value, mut at: Levels) -> Result<usize> {
        at.definition += i16::from(self.optional && !matches!(value, Value::Null));
        let vector = |axes: &mut [Self], parts: &[f32]| -> Result<usize> {
            axes.iter_mut().zip(parts).map(|(axis, &part)| axis.push(&part.into(), at)).sum()
        };
        // The levels of the item at an index.
        let item = |index| Levels {
            definition: at.definition + 1,
            repetition: if index == 0 { at.repetition } else { at.lists + 1 },
            lists: at.lists + 1,
        };
        match (&mut self.kind, value) {
            (ShapeKind::Leaf(column), _) => column.push(value, at),
            (ShapeKind::Vector(axes), Value::Vec2(parts)) => vector(axes, parts),
            (ShapeKind::Vector(axes), Value::Vec3(parts)) => vector(axes, parts),
            (ShapeKind::Vector(axes), Value::Vec4(parts) | Value::Quat(parts)) => {
                vector(axes, parts)
            }
            (ShapeKind::Struct(shapes), Value::Struct(fields)) => {
                Self::push_fields(shapes, fields, at)
            }
            (ShapeKind::Variants(shapes), Value::Enum(variant, fields)) => {
                let data = Value::Struct(fields.clone());
                let each = shapes.iter_mut().enumerate().map(|(index, shape)| match index {
                    0 => shape.push(value, at),
                    _ => shape.push(if shape.name == *variant { &data } else { &Value::Null }, at),
                });
                each.sum()
            }
            (ShapeKind::Repeated(shapes), Value::List(items)) if !items.is_empty() => {
                items.iter().enumerate().map(|(index, it)| shapes[0].push(it, item(index))).sum()
            }
            (ShapeKind::Repeated(shapes), Value::Map(pairs)) if !pairs.is_empty() => {
                let each =
                    pairs.iter().enumerate().map(|(index, (key, value))| match &mut shapes[..] {
                        [keys, values] => {
                            Ok(keys.push(key, item(index))? + values.push(value, item(index))?)
                        }
                        pair => {
                            let fields =
                                Value::fields([("key", key.clone()), ("value", value.clone())]);
                            pair[0].push(&fields, item(index))
                        }
                    });
                each.sum()
            }
            // Null or empty: each column below notes how far down anything was present.
            (
                ShapeKind::Vector(all)
                | ShapeKind::Struct(all)
                | ShapeKind::Variants(all)
                | ShapeKind::Repeated(all),
                _,
            ) => all.iter_mut().map(|shape| shape.push(&Value::Null, at)).sum(),
        }
    }

    /// `fields` are in the order of `shapes`, less those that are withheld.
    pub fn push_fields(
        shapes: &mut [Self],
        fields: &[(String, Value)],
        at: Levels,
    ) -> Result<usize> {
        let mut fields = fields.iter().peekable();
        let push = |shape: &mut Self| {
            let field = fields.next_if(|(name, _)| *name == shape.name);
            shape.push(field.map_or(&Value::Null, |(_, value)| value), at)
        };
        shapes.iter_mut().map(push).sum()
    }

    /// In the order of the file's schema.
    pub fn for_each_column(
        &mut self,
        visit: &mut dyn FnMut(&mut Column) -> Result<()>,
    ) -> Result<()> {
        match &mut self.kind {
            ShapeKind::Leaf(column) => visit(column),
            ShapeKind::Vector(all)
            | ShapeKind::Struct(all)
            | ShapeKind::Variants(all)
            | ShapeKind::Repeated(all) => {
                all.iter_mut().try_for_each(|shape| shape.for_each_column(visit))
            }
        }
    }
}

fn has_data(variants: &[Variant]) -> bool {
    variants.iter().any(|variant| !variant.fields.is_empty())
}

/// Whether every reader takes it as the key of a map.
fn is_plain_key(key: &Field) -> bool {
    !key.optional
        && match &key.ty {
            Type::Bool | Type::I64 | Type::U64 | Type::String => true,
            Type::Enum(variants) => !has_data(variants),
            _ => false,
        }
}
