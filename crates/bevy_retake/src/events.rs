//! What observers are told.

use std::sync::Arc;

use bevy_ecs::prelude::*;
use retake::Error;

/// A replay, a server or the rules spawned an entity. Observe it to add the template's visuals.
///
/// The entity has the recorded components that it is given, which win over any of the same type that are inserted.
#[derive(EntityEvent, Clone, Debug)]
#[non_exhaustive]
pub struct TemplateSpawned {
    /// The new entity.
    pub entity: Entity,
    /// What to make of it.
    pub template: Arc<str>,
    /// The player or client that it came from, unless the live rules spawned it.
    pub shown_by: Option<Entity>,
}

/// A recorded event or message came round. Seeks and reverse play trigger none.
///
/// It is wrapped so that the live game's own observers of `E` do not act on it a second time.
#[derive(Event, Clone, Debug)]
#[non_exhaustive]
pub struct Played<E: Send + Sync + 'static> {
    /// The event. An entity in it that is not shown is `Entity::PLACEHOLDER`.
    pub event: E,
    /// The entity that it is about, if that is shown.
    pub subject: Option<Entity>,
    /// The player or client that it came from, unless the live rules emitted it.
    pub shown_by: Option<Entity>,
    /// The tick that it happened at.
    pub tick: u64,
    /// Whether a client's prediction emitted it. If the server agrees, it comes again without this.
    pub predicted: bool,
}

/// A player jumped, by a seek or a loop. This is the cue to clear particles and stop sounds.
#[derive(EntityEvent, Clone, Copy, Debug)]
#[non_exhaustive]
pub struct ReplayJumped {
    /// The player.
    pub entity: Entity,
}

/// A player ran into the end of its replay, or in reverse into the start.
#[derive(EntityEvent, Clone, Copy, Debug)]
#[non_exhaustive]
pub struct ReplayEnded {
    /// The player.
    pub entity: Entity,
}

/// The moment that a player showed is now the live game. The player is about to be despawned.
///
/// This is the cue to give the entities what was not recorded, such as their colliders.
#[derive(EntityEvent, Clone, Copy, Debug)]
#[non_exhaustive]
pub struct ControlTaken {
    /// The player.
    pub entity: Entity,
}

/// Something could not be captured, recorded, loaded or played. It is logged too.
#[derive(Event, Clone, Debug)]
#[non_exhaustive]
pub struct RetakeError {
    /// The recording, player, client or recorded entity that it concerns.
    pub entity: Option<Entity>,
    /// What went wrong, with its kind, place and source.
    pub error: Error,
}

/// Triggers a [`RetakeError`] when the world is next flushed.
pub(crate) fn report(commands: &mut Commands, entity: Option<Entity>, error: Error) {
    commands.trigger(RetakeError { entity, error });
}

/// The error of a game's own step, which is Retake's if the step only passed that on.
#[cfg(feature = "net")]
pub(crate) fn from_step(error: BevyError) -> Error {
    error.downcast_ref().cloned().unwrap_or_else(|| Error::invalid(&error))
}

/// A fault tends to come again on every tick, so a repeat is not logged.
pub(crate) fn log_error(failure: On<RetakeError>, mut last: Local<String>) {
    let text = failure.error.to_string();
    if text != *last {
        log::error!("{text}");
        *last = text;
    }
}

/// Triggers one event, whatever its type.
pub(crate) type Trigger = Box<dyn FnOnce(&mut World) + Send + Sync>;

/// All of a [`Played`] but the event.
#[derive(Clone, Copy)]
pub(crate) struct Occasion {
    pub subject: Option<Entity>,
    pub shown_by: Option<Entity>,
    pub tick: u64,
    pub predicted: bool,
}

impl Occasion {
    pub fn of<E: Send + Sync + 'static>(self, event: E) -> Trigger {
        let Self { subject, shown_by, tick, predicted } = self;
        Box::new(move |world| world.trigger(Played { event, subject, shown_by, tick, predicted }))
    }
}
