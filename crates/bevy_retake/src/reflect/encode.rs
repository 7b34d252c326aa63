//! Reflected values to recorded ones.

use bevy_reflect::{PartialReflect, ReflectRef};
use retake::Value;

use super::plan::{Members, Plan};
use crate::registry::ToId;

impl Plan {
    pub fn encode(&self, source: &dyn PartialReflect, ids: ToId) -> Value {
        match (self, source.reflect_ref()) {
            (Self::Leaf(leaf), _) => (leaf.read)(source),
            (Self::Custom(custom), _) => (custom.read)(source, ids).unwrap_or_default(),
            (Self::Entity, _) => source.try_downcast_ref().copied().and_then(ids).into(),
            (Self::Optional(inner) | Self::Newtype(inner), _) => {
                member(source, 0).map_or(Value::Null, |source| inner.encode(source, ids))
            }
            (Self::Struct(members), _) => Value::Struct(members.encode(source, ids)),
            (Self::Enum(variants), ReflectRef::Enum(choice)) => {
                let (name, members) = &variants[choice.variant_index()];
                Value::Enum((*name).to_owned(), members.encode(source, ids))
            }
            (Self::List(item), ReflectRef::List(list)) => {
                list.iter().map(|each| item.encode(each, ids)).collect()
            }
            (Self::Array(item, _), ReflectRef::Array(array)) => {
                array.iter().map(|each| item.encode(each, ids)).collect()
            }
            (Self::Map(key, value), ReflectRef::Map(map)) => {
                entries(map.iter().map(|(k, v)| (key.encode(k, ids), value.encode(v, ids))), key)
            }
            (Self::Set(key), ReflectRef::Set(set)) => {
                entries(set.iter().map(|k| (key.encode(k, ids), Value::Struct(Vec::new()))), key)
            }
            _ => Value::Null,
        }
    }
}

/// Leaves out keys that name unrecorded entities, which would all be the same null.
fn entries(pairs: impl Iterator<Item = (Value, Value)>, key: &Plan) -> Value {
    let may_be_null = matches!(key, Plan::Optional(_));
    Value::Map(pairs.filter(|(key, _)| may_be_null || *key != Value::Null).collect())
}

impl Members {
    fn encode(&self, source: &dyn PartialReflect, ids: ToId) -> Vec<(String, Value)> {
        let present = self.list.iter().filter_map(|it| Some((it, member(source, it.index)?)));
        present.map(|(it, source)| (it.name.clone(), it.plan.encode(source, ids))).collect()
    }
}

fn member(source: &dyn PartialReflect, index: usize) -> Option<&dyn PartialReflect> {
    member_of(&source.reflect_ref(), index)
}

#[inline]
pub(super) fn member_of<'a>(
    whole: &ReflectRef<'a>,
    index: usize,
) -> Option<&'a dyn PartialReflect> {
    match *whole {
        ReflectRef::Struct(it) => it.field_at(index),
        ReflectRef::TupleStruct(it) => it.field(index),
        ReflectRef::Tuple(it) => it.field(index),
        ReflectRef::Enum(it) => it.field_at(index),
        _ => None,
    }
}
