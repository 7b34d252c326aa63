//! Fields that are recorded as something else: asset handles, and types with a conversion.

use std::sync::Arc;

use bevy_asset::ReflectHandle;
use bevy_reflect::{FromReflect, PartialReflect, Reflect, Reflectable, TypeRegistry};
use retake::{Field, Type, Value};

use super::plan::Planner;
use crate::handles::HandleNames;
use crate::registry::{ToEntity, ToId};

type Read = dyn Fn(&dyn PartialReflect, ToId) -> Option<Value> + Send + Sync;
type Make = dyn Fn(&Value, ToEntity) -> Option<Box<dyn Reflect>> + Send + Sync;

#[derive(Clone)]
pub(super) struct Custom {
    pub field: Field,
    pub refers_to_entities: bool,
    pub read: Arc<Read>,
    /// None if the value stands for nothing here, in which case the field is left as it is.
    pub make: Arc<Make>,
}

impl Custom {
    pub fn handle(access: ReflectHandle, names: &HandleNames, field: String) -> Self {
        names.note_use(access.asset_type_id());
        let (reader, maker) = ((access.clone(), names.clone()), (access, names.clone()));
        Self {
            field: Type::String.into(),
            refers_to_entities: false,
            read: Arc::new(move |source, _| {
                let (access, names) = &reader;
                let handle = access.downcast_handle_untyped(source.try_as_reflect()?.as_any())?;
                Some(Value::String(names.name(&handle, &field)))
            }),
            make: Arc::new(move |value, _| {
                let (access, names) = &maker;
                let name = value.to_str().unwrap_or_default();
                Some(access.typed(names.handle(access.asset_type_id(), name)?))
            }),
        }
    }

    pub fn converted<T: Reflect, R: FromReflect + Reflectable>(
        to: fn(&T) -> R,
        from: fn(R) -> T,
        names: &HandleNames,
    ) -> Result<Self, String> {
        let mut types = TypeRegistry::empty();
        types.register::<R>();
        let plan = Planner::new(R::short_type_path(), &types, names).plan(Some(R::type_info()))?;
        let reader = plan.clone();
        Ok(Self {
            field: plan.field(),
            refers_to_entities: plan.refers_to_entities(),
            read: Arc::new(move |source, ids| {
                Some(reader.encode(&to(source.try_downcast_ref()?), ids))
            }),
            make: Arc::new(move |value, entities| {
                let mut recorded = R::from_reflect(&*plan.sketch(value, entities))?;
                plan.patch(&mut recorded, value, entities);
                Some(Box::new(from(recorded)))
            }),
        })
    }

    pub fn sketch(&self, value: &Value, entities: ToEntity) -> Box<dyn PartialReflect> {
        match (self.make)(value, entities).or_else(|| (self.make)(&Value::Null, entities)) {
            Some(made) => made.into_partial_reflect(),
            None => Box::new(()),
        }
    }

    pub fn patch(&self, target: &mut dyn PartialReflect, value: &Value, to: ToEntity) -> bool {
        let Some(new) = (self.make)(value, to) else { return false };
        target.reflect_partial_eq(new.as_partial_reflect()) != Some(true)
            && target.try_as_reflect_mut().is_some_and(|target| target.set(new).is_ok())
    }
}
