//! A reflected type's definition, and its values as a whole.

use bevy_ecs::entity::Entity;
use bevy_reflect::std_traits::ReflectDefault;
use bevy_reflect::{FromReflect, PartialReflect, Reflectable, TypeRegistry};
use retake::{ComponentHandle, Definition, Field, Type, Value};

use super::Options;
use super::columns::Columns;
use super::plan::{Plan, Planner};
use crate::handles::HandleNames;
use crate::registry::{ToEntity, ToId};

/// The one field of a type that is not a struct, as `#[derive(Replicate)]` names it.
const ONLY_FIELD: &str = "value";

/// Turns one reflected type to and from the fields of a row.
pub(super) struct Converter {
    pub definition: Definition,
    pub plan: Plan,
    default: Option<ReflectDefault>,
    /// All zeros, first variants and empty collections. A game's conversion is not asked for those.
    blank: Option<Box<dyn PartialReflect>>,
}

impl Converter {
    /// # Panics
    ///
    /// If the type cannot be recorded with these options.
    pub fn new<T: Reflectable>(options: Options, names: &HandleNames) -> Self {
        Self::try_new::<T>(options, names)
            .unwrap_or_else(|reason| panic!("cannot record `{}`: {reason}", T::short_type_path()))
    }

    fn try_new<T: Reflectable>(options: Options, names: &HandleNames) -> Result<Self, String> {
        let mut types = TypeRegistry::empty();
        types.register::<T>();
        let default = T::get_type_registration().data::<ReflectDefault>().cloned();
        let mut planner = Planner::new(T::short_type_path(), &types, names);
        planner.skips = options.skips.iter().map(String::as_str).collect();
        for (type_id, conversion) in &options.conversions {
            planner.conversions.push((*type_id, conversion(names)?));
        }
        let plan = planner.plan(Some(T::type_info()))?;
        if let Some(path) = planner.skips.first() {
            return Err(format!(
                "there is no field `{path}` to skip, outside enums and collections"
            ));
        }
        if default.is_none() && !options.skips.is_empty() {
            return Err("a type with skipped fields needs `#[reflect(Default)]`".into());
        }
        let mut fields = match &plan {
            Plan::Struct(members) => members.fields(),
            other => vec![other.field().named(ONLY_FIELD)],
        };
        if let Some(default) = &default {
            let default = to_fields(&plan, default.default().as_partial_reflect(), &mut |_| None);
            set_defaults(&mut fields, &default);
        }
        let definition = options.define(T::short_type_path(), fields)?;
        let blank =
            (!plan.has_custom()).then(|| plan.sketch(&Value::Null, &mut |_| Entity::PLACEHOLDER));
        Ok(Self { definition, plan, default, blank })
    }

    pub fn columns(&self, component: &ComponentHandle) -> retake::Result<Columns> {
        let path = if let Plan::Struct(_) = self.plan { "" } else { ONLY_FIELD };
        Columns::new(&self.plan, component, path)
    }

    pub fn encode(&self, source: &dyn PartialReflect, ids: ToId) -> Value {
        to_fields(&self.plan, source, ids)
    }

    /// Puts the defaults where a row has fields withheld.
    fn complete(&self, mut fields: Value) -> Value {
        fill(&self.definition.fields, &mut fields);
        match (&self.plan, fields) {
            (Plan::Struct(_), fields) => fields,
            (_, Value::Struct(mut only)) => only.pop().unwrap_or_default().1,
            _ => Value::Null,
        }
    }

    /// A value for a row to be patched into: the type's default, if it has one.
    pub fn blank<T: FromReflect>(&self) -> Option<T> {
        match &self.default {
            Some(default) => default.default().take().ok(),
            None => T::from_reflect(self.blank.as_deref()?),
        }
    }

    pub fn build<T: FromReflect>(&self, fields: Value, entities: ToEntity) -> retake::Result<T> {
        let value = self.complete(fields);
        let made = match &self.default {
            Some(default) => default.default().take().ok(),
            None => T::from_reflect(&*self.plan.sketch(&value, entities)),
        };
        let mut made: T = made.ok_or_else(|| {
            let name = &self.definition.name;
            retake::Error::invalid(format_args!(
                "`{name}` cannot be made from its reflected fields"
            ))
        })?;
        self.plan.patch(&mut made, &value, entities);
        Ok(made)
    }

    pub fn patch(
        &self,
        target: &mut dyn PartialReflect,
        fields: Value,
        entities: ToEntity,
    ) -> bool {
        self.plan.patch(target, &self.complete(fields), entities)
    }
}

fn to_fields(plan: &Plan, source: &dyn PartialReflect, ids: ToId) -> Value {
    match (plan, plan.encode(source, ids)) {
        (Plan::Struct(_), fields) => fields,
        (_, only) => Value::fields([(ONLY_FIELD, only)]),
    }
}

/// Defaults go on the innermost fields, so that one added to a nested struct has its own.
fn set_defaults(fields: &mut [Field], defaults: &Value) {
    for field in fields {
        match (&mut field.ty, defaults.get(&field.name)) {
            (_, None | Some(Value::Null)) => {}
            (Type::Struct(inner), Some(value)) if !field.optional => set_defaults(inner, value),
            (_, Some(value)) => field.default = Some(value.clone()),
        }
    }
}

fn fill(fields: &[Field], value: &mut Value) {
    let Value::Struct(given) = value else { return };
    for (index, field) in fields.iter().enumerate() {
        let inner = if let Type::Struct(inner) = &field.ty { Some(inner) } else { None };
        if given.get(index).is_none_or(|(name, _)| *name != field.name) {
            let empty = inner.filter(|_| !field.optional).map(|_| Value::Struct(Vec::new()));
            let default = field.default.clone().or(empty).unwrap_or_default();
            given.insert(index, (field.name.clone(), default));
        }
        if let Some(inner) = inner {
            fill(inner, &mut given[index].1);
        }
    }
}
