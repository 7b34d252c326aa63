//! Components and events that derive `Replicate`, for rules that run on a Retake world.

use std::any::{Any, TypeId, type_name};
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};

use bevy_ecs::lifecycle::HookContext;
use bevy_ecs::prelude::*;
use bevy_ecs::world::DeferredWorld;
use retake::{Replicate, Schema, SchemaBuilder};

use crate::Recorded;
use crate::events::{Occasion, Trigger, report};
use crate::registry::{
    self, ComponentCodec, Described, EventCodec, Registry, Restore, RowSource, RowTarget, SetRow,
    ToEntity, ToId,
};

/// A [`Replicate`] value that both systems and rules may change.
///
/// Rules, such as a predicted step or abilities, work on the [`LiveWorld`](crate::LiveWorld), and
/// what they do comes back here at the end of the tick, rounded as it is recorded. References
/// within it are [`Id`](crate::Id)s, and are not remapped.
#[derive(Component, Clone, Debug)]
#[component(on_add = report_if_unregistered::<T>)]
pub struct Synced<T: Send + Sync + 'static> {
    value: T,
    /// Tells a system's change from a copy of the world's own, which must not be captured again.
    edited: bool,
}

/// Neither rules nor recordings would ever see the value.
fn report_if_unregistered<T: Send + Sync + 'static>(mut world: DeferredWorld, added: HookContext) {
    let Some(Registry(codecs)) = world.get_resource() else { return };
    if !codecs.types.contains(&TypeId::of::<Synced<T>>())
        && world.get::<Recorded>(added.entity).is_some()
    {
        let reason = format!("`Synced<{0}>` needs `app.sync::<{0}>()`", type_name::<T>());
        report(&mut world.commands(), Some(added.entity), retake::Error::invalid(reason));
    }
}

impl<T: Send + Sync> Synced<T> {
    /// Wraps a value.
    pub fn new(value: T) -> Self {
        Self { value, edited: true }
    }
}

impl<T: Default + Send + Sync> Default for Synced<T> {
    fn default() -> Self {
        Self::new(T::default())
    }
}

impl<T: Send + Sync> Deref for Synced<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

impl<T: Send + Sync> DerefMut for Synced<T> {
    fn deref_mut(&mut self) -> &mut T {
        self.edited = true;
        &mut self.value
    }
}

pub(crate) struct SyncedComponent<T>(String, PhantomData<T>);

impl<T: Replicate> SyncedComponent<T> {
    pub fn new() -> Self {
        Self(T::definition().name, PhantomData)
    }
}

impl<T: Replicate + Send + Sync> Described for SyncedComponent<T> {
    fn name(&self) -> &str {
        &self.0
    }

    fn describe(&self, schema: SchemaBuilder, given: &Schema) -> SchemaBuilder {
        if given.has_component::<T>() { schema } else { schema.component::<T>() }
    }
}

impl<T: Replicate + Clone + PartialEq + Send + Sync> ComponentCodec for SyncedComponent<T> {
    fn is_synced(&self) -> bool {
        true
    }

    fn capture(
        &self,
        entity: &mut EntityWorldMut,
        RowTarget { world, id, component, .. }: RowTarget,
        _: ToId,
    ) -> retake::Result<()> {
        let Some(mut synced) = entity.get_mut::<Synced<T>>() else { return world.remove::<T>(id) };
        let edited = std::mem::take(&mut synced.bypass_change_detection().edited);
        if edited || world.row_of(id, component)?.is_none() {
            world.set(id, &synced.value)?;
        }
        Ok(())
    }

    fn copy(&self, entity: EntityRef) -> Option<SetRow> {
        let value = entity.get::<Synced<T>>()?.value.clone();
        Some(Box::new(move |world, id| world.set(id, &value)))
    }

    fn apply(
        &self,
        entity: &mut EntityWorldMut,
        RowSource { view, id, .. }: RowSource,
        _: ToEntity,
    ) -> retake::Result<()> {
        match (view.typed::<T>(id), entity.get_mut::<Synced<T>>()) {
            (Some(value), Some(old)) if old.value == value => {}
            (Some(value), Some(mut old)) => *old = Synced { value, edited: false },
            (Some(value), None) => {
                entity.insert(Synced { value, edited: false });
            }
            (None, _) => {
                entity.remove::<Synced<T>>();
            }
        }
        Ok(())
    }

    fn read(&self, RowSource { view, id, .. }: RowSource, _: ToEntity) -> Option<Box<dyn Any>> {
        Some(Box::new(Synced { value: view.typed::<T>(id)?, edited: false }))
    }

    fn save(&self, entity: EntityRef) -> Restore {
        registry::restore(entity.get::<Synced<T>>().cloned())
    }
}

pub(crate) struct SyncedEvent<T>(String, PhantomData<T>);

impl<T: Replicate> SyncedEvent<T> {
    pub fn new() -> Self {
        Self(T::definition().name, PhantomData)
    }
}

impl<T: Replicate + Send + Sync> Described for SyncedEvent<T> {
    fn name(&self) -> &str {
        &self.0
    }

    fn describe(&self, schema: SchemaBuilder, given: &Schema) -> SchemaBuilder {
        if given.event(&self.0).is_ok() { schema } else { schema.event::<T>() }
    }
}

impl<T: Replicate + Send + Sync> EventCodec for SyncedEvent<T> {
    fn is_synced(&self) -> bool {
        true
    }

    fn decode(&self, row: retake::Row, occasion: Occasion, _: ToEntity) -> retake::Result<Trigger> {
        let event = row.get::<T>().ok_or_else(|| {
            retake::Error::invalid(format_args!("another type has the name `{}`", self.0))
        })?;
        Ok(occasion.of(event))
    }
}
