//! Recorded values to reflected ones.
//!
//! Bevy's own `apply` never shortens a list, and its dynamic maps panic on most keys. So a value
//! is first sketched, with its maps and sets empty, and then patched in place.

use bevy_ecs::entity::Entity;
use bevy_reflect::array::DynamicArray;
use bevy_reflect::enums::{DynamicEnum, DynamicVariant};
use bevy_reflect::list::DynamicList;
use bevy_reflect::map::DynamicMap;
use bevy_reflect::set::DynamicSet;
use bevy_reflect::structs::DynamicStruct;
use bevy_reflect::tuple::DynamicTuple;
use bevy_reflect::tuple_struct::DynamicTupleStruct;
use bevy_reflect::{PartialReflect, ReflectMut, ReflectRef};
use retake::Value;

use super::plan::{Members, Plan, PlanKind};
use crate::registry::ToEntity;

type Boxed = Box<dyn PartialReflect>;

impl Plan {
    /// Something that `FromReflect` can turn into the type.
    pub fn sketch(&self, value: &Value, entities: ToEntity) -> Boxed {
        match self {
            Self::Leaf(leaf) => (leaf.make)(value).into_partial_reflect(),
            Self::Custom(custom) => custom.sketch(value, entities),
            Self::Entity => Box::new(entity(value, entities)),
            Self::Optional(_) if *value == Value::Null => Box::new(DynamicEnum::new("None", ())),
            Self::Optional(inner) => {
                let inner = DynamicTuple::from_iter([inner.sketch(value, entities)]);
                Box::new(DynamicEnum::new("Some", inner))
            }
            Self::Newtype(inner) => {
                Box::new(DynamicTupleStruct::from_iter([inner.sketch(value, entities)]))
            }
            Self::Struct(members) => match (members.sketch(value, entities), members.kind) {
                (DynamicVariant::Struct(fields), _) => Box::new(fields),
                (DynamicVariant::Tuple(fields), PlanKind::Numbered) => {
                    Box::new(DynamicTupleStruct::from(fields))
                }
                (DynamicVariant::Tuple(fields), _) => Box::new(fields),
                (DynamicVariant::Unit, _) => Box::new(()),
            },
            Self::Enum(variants) => {
                let (name, members) = variant(variants, value);
                Box::new(DynamicEnum::new(*name, members.sketch(value, entities)))
            }
            Self::List(item) => {
                let items = items(value).iter().map(|each| item.sketch(each, entities));
                Box::new(items.collect::<DynamicList>())
            }
            Self::Array(item, length) => {
                let items = (0..*length).map(|n| item.sketch(nth(value, n), entities));
                Box::new(items.collect::<DynamicArray>())
            }
            Self::Map(..) => Box::new(DynamicMap::default()),
            Self::Set(_) => Box::new(DynamicSet::default()),
        }
    }

    /// Makes `target` hold `value`, and returns whether that may have changed it.
    pub fn patch(&self, target: &mut dyn PartialReflect, value: &Value, to: ToEntity) -> bool {
        match self {
            Self::Leaf(leaf) => (leaf.write)(target, value),
            Self::Custom(custom) => custom.patch(target, value, to),
            Self::Entity => {
                let new = entity(value, to);
                target.try_downcast_mut().is_some_and(|old| std::mem::replace(old, new) != new)
            }
            Self::Optional(inner) => {
                let name = if *value == Value::Null { "None" } else { "Some" };
                self.switch(target, name, value, to)
                    | member_mut(target, 0).is_some_and(|target| inner.patch(target, value, to))
            }
            Self::Newtype(inner) => {
                member_mut(target, 0).is_some_and(|target| inner.patch(target, value, to))
            }
            Self::Struct(members) => members.patch(target, value, to),
            Self::Enum(variants) => {
                let (name, members) = variant(variants, value);
                self.switch(target, name, value, to) | members.patch(target, value, to)
            }
            _ => self.patch_collection(target, value, to),
        }
    }

    fn patch_collection(
        &self,
        target: &mut dyn PartialReflect,
        value: &Value,
        to: ToEntity,
    ) -> bool {
        match (self, target.reflect_mut()) {
            (Self::List(item), ReflectMut::List(list)) => {
                let items = items(value);
                let mut changed = list.len() != items.len();
                while list.len() > items.len() {
                    list.pop();
                }
                for (n, value) in items.iter().enumerate() {
                    if n == list.len() {
                        list.push(item.sketch(value, to));
                    }
                    changed |= list.get_mut(n).is_some_and(|each| item.patch(each, value, to));
                }
                changed
            }
            (Self::Array(item, length), ReflectMut::Array(array)) => {
                let mut changed = false;
                for n in 0..*length {
                    changed |= array.get_mut(n).is_some_and(|it| item.patch(it, nth(value, n), to));
                }
                changed
            }
            (Self::Map(key_plan, plan), ReflectMut::Map(map)) => {
                let had_any = !map.drain().is_empty();
                // Passing through the empty map makes each entry concrete, so it can be patched.
                let mut entries = Vec::new();
                for (key, value) in pairs(value) {
                    map.insert_boxed(key_plan.sketch(key, to), plan.sketch(value, to));
                    for (key, mut entry) in map.drain() {
                        plan.patch(&mut *entry, value, to);
                        entries.push((key, entry));
                    }
                }
                for (key, entry) in entries {
                    map.insert_boxed(key, entry);
                }
                had_any || !map.is_empty()
            }
            (Self::Set(item), ReflectMut::Set(set)) => {
                let had_any = !set.drain().is_empty();
                for (key, _) in pairs(value) {
                    set.insert_boxed(item.sketch(key, to));
                }
                had_any || !set.is_empty()
            }
            _ => false,
        }
    }

    /// Turns an enum to the variant `name`, unless it is there.
    fn switch(
        &self,
        target: &mut dyn PartialReflect,
        name: &str,
        value: &Value,
        to: ToEntity,
    ) -> bool {
        let stays =
            matches!(target.reflect_ref(), ReflectRef::Enum(it) if it.variant_name() == name);
        !stays && target.try_apply(&*self.sketch(value, to)).is_ok()
    }
}

impl Members {
    fn sketch(&self, value: &Value, entities: ToEntity) -> DynamicVariant {
        let fields = (self.list.iter())
            .map(|it| (it.name.clone(), it.plan.sketch(field(value, &it.name), entities)));
        match self.kind {
            PlanKind::Named => DynamicVariant::Struct(fields.collect::<DynamicStruct>()),
            PlanKind::Numbered | PlanKind::Tuple => {
                DynamicVariant::Tuple(fields.map(|it| it.1).collect())
            }
            PlanKind::Unit => DynamicVariant::Unit,
        }
    }

    fn patch(&self, target: &mut dyn PartialReflect, value: &Value, entities: ToEntity) -> bool {
        let mut changed = false;
        for member in &self.list {
            if let Some(target) = member_mut(target, member.index) {
                changed |= member.plan.patch(target, field(value, &member.name), entities);
            }
        }
        changed
    }
}

pub(super) fn member_mut(
    target: &mut dyn PartialReflect,
    index: usize,
) -> Option<&mut dyn PartialReflect> {
    match target.reflect_mut() {
        ReflectMut::Struct(it) => it.field_at_mut(index),
        ReflectMut::TupleStruct(it) => it.field_mut(index),
        ReflectMut::Tuple(it) => it.field_mut(index),
        ReflectMut::Enum(it) => it.field_at_mut(index),
        _ => None,
    }
}

fn entity(value: &Value, entities: ToEntity) -> Entity {
    match value {
        Value::Entity(id) => entities(*id),
        _ => Entity::PLACEHOLDER,
    }
}

/// A schema has no enum without variants, so there is a first to fall back on.
fn variant<'a>(all: &'a [(&'static str, Members)], value: &Value) -> &'a (&'static str, Members) {
    let is_chosen =
        |name: &str| matches!(value, Value::Enum(it, _) | Value::String(it) if it == name);
    all.iter().find(|(name, _)| is_chosen(name)).unwrap_or(&all[0])
}

fn field<'a>(value: &'a Value, name: &str) -> &'a Value {
    value.get(name).unwrap_or(&Value::Null)
}

fn items(value: &Value) -> &[Value] {
    match value {
        Value::List(items) => items,
        _ => &[],
    }
}

fn nth(value: &Value, index: usize) -> &Value {
    items(value).get(index).unwrap_or(&Value::Null)
}

fn pairs(value: &Value) -> &[(Value, Value)] {
    match value {
        Value::Map(pairs) => pairs,
        _ => &[],
    }
}
