//! Components and events that derive `Replicate`, for rules that run on a Retake world.

use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};

use bevy_ecs::prelude::*;
use retake::{Replicate, Schema, SchemaBuilder};

use crate::Id;
use crate::events::{Occasion, Trigger};
use crate::mirror::View;
use crate::registry::{self, ComponentCodec, Described, EventCodec, Restore, ToEntity, ToId};

/// A [`Replicate`] value that both systems and rules may change.
///
/// Rules, such as a predicted step or abilities, work on the [`LiveWorld`](crate::LiveWorld), and
/// what they do comes back here at the end of the tick, rounded as it is recorded. References
/// within it are [`Id`]s, and are not remapped.
#[derive(Component, Clone, Debug)]
pub struct Synced<T: Send + Sync + 'static> {
    value: T,
    /// Tells a system's change from a copy of the world's own, which must not be captured again.
    edited: bool,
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
        if given.component(&self.0).is_ok() { schema } else { schema.component::<T>() }
    }
}

impl<T: Replicate + Clone + PartialEq + Send + Sync> ComponentCodec for SyncedComponent<T> {
    fn is_synced(&self) -> bool {
        true
    }

    fn capture(
        &self,
        entity: &mut EntityWorldMut,
        id: Id,
        world: &mut retake::World,
        _: ToId,
    ) -> retake::Result<()> {
        let Some(mut synced) = entity.get_mut::<Synced<T>>() else { return world.remove::<T>(id) };
        let edited = std::mem::take(&mut synced.bypass_change_detection().edited);
        if edited || world.row(id, &self.0).is_none() {
            world.set(id, &synced.value)?;
        }
        Ok(())
    }

    fn apply(
        &self,
        entity: &mut EntityWorldMut,
        id: Id,
        view: View,
        _: ToEntity,
    ) -> Result<(), String> {
        match (view.typed::<T>(id), entity.get_mut::<Synced<T>>()) {
            (Some(value), Some(old)) if old.value == value => {}
            (Some(value), Some(mut old)) => *old = Synced { value, edited: false },
            (Some(value), None) => _ = entity.insert(Synced { value, edited: false }),
            (None, _) => _ = entity.remove::<Synced<T>>(),
        }
        Ok(())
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

    fn decode(&self, row: retake::Row, occasion: Occasion, _: ToEntity) -> Result<Trigger, String> {
        let event =
            row.get::<T>().ok_or_else(|| format!("another type has the name `{}`", self.0))?;
        Ok(occasion.of(event))
    }
}
