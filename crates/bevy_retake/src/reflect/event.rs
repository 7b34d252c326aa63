use std::marker::PhantomData;
use std::sync::Arc;

use bevy_ecs::event::{EntityTrigger, GlobalTrigger, PropagateEntityTrigger};
use bevy_ecs::prelude::*;
use bevy_ecs::traversal::Traversal;
use bevy_reflect::{FromReflect, PartialReflect, ReflectRef, Reflectable};
use retake::SchemaBuilder;

use super::Options;
use super::converter::Converter;
use crate::Replayed;
use crate::events::{Occasion, Trigger};
use crate::handles::HandleNames;
use crate::live::{Pending, PendingEvent};
use crate::registry::{Described, EventCodec, ToEntity};

/// The trigger of an event that can be recorded. A trigger of your own needs only an empty `impl`.
pub trait RecordableTrigger<E> {
    /// Whether observers have had this event already, for another entity.
    fn is_repeat(&self, _event: &E) -> bool {
        false
    }
}

impl<E> RecordableTrigger<E> for GlobalTrigger {}

impl<E> RecordableTrigger<E> for EntityTrigger {}

#[cfg(feature = "animation")]
impl<E> RecordableTrigger<E> for bevy_animation::AnimationEventTrigger {}

impl<const AUTO: bool, E: EntityEvent, T: Traversal<E>> RecordableTrigger<E>
    for PropagateEntityTrigger<AUTO, E, T>
{
    fn is_repeat(&self, event: &E) -> bool {
        event.event_target() != self.original_event_target
    }
}

pub(crate) struct ReflectedEvent<E> {
    converter: Converter,
    event: PhantomData<E>,
}

impl<E: FromReflect + Reflectable> ReflectedEvent<E> {
    pub fn new(options: Options, names: &HandleNames) -> Arc<Self> {
        Arc::new(Self { converter: Converter::new::<E>(options, names), event: PhantomData })
    }

    /// Keeps an event until the end of the tick, when the entities that it names have their ids.
    pub fn queue(
        self: &Arc<Self>,
        event: &E,
        replayed: &Query<(), With<Replayed>>,
        pending: &mut Pending,
    ) {
        let subject = subject(event);
        if subject.is_some_and(|subject| replayed.contains(subject)) {
            return;
        }
        let Some(event) = E::from_reflect(event) else { return };
        let this = self.clone();
        pending.events.push(PendingEvent {
            subject,
            emit: Box::new(move |world, subject, ids| {
                world.emit_value(this.name(), subject, &this.converter.encode(&event, ids))
            }),
        });
    }
}

/// The target of an `EntityEvent`, by the rule that its derive macro follows.
fn subject(event: &dyn PartialReflect) -> Option<Entity> {
    let target = match event.reflect_ref() {
        ReflectRef::Struct(fields) => fields.field("entity"),
        ReflectRef::TupleStruct(fields) if fields.field_len() == 1 => fields.field(0),
        _ => None,
    };
    target?.try_downcast_ref().copied()
}

impl<E: FromReflect> Described for ReflectedEvent<E> {
    fn name(&self) -> &str {
        &self.converter.definition.name
    }

    fn describe(&self, schema: SchemaBuilder, _: &retake::Schema) -> SchemaBuilder {
        schema.define_event(self.converter.definition.clone())
    }
}

impl<E: FromReflect> EventCodec for ReflectedEvent<E> {
    fn is_synced(&self) -> bool {
        false
    }

    fn decode(
        &self,
        row: retake::Row,
        occasion: Occasion,
        to: ToEntity,
    ) -> retake::Result<Trigger> {
        Ok(occasion.of(self.converter.build::<E>(row.to_value(), to)?))
    }
}
