use std::sync::Arc;

use bevy_ecs::prelude::*;
use retake::{Audience, Spawn};

use crate::Id;

/// Marks an entity to be recorded, with all its registered components.
///
/// Its recorded parent is its nearest ancestor that is recorded too. Removing the marker, or
/// disabling the entity, is recorded as a despawn. Insert another to change the owner or audience;
/// the template and key are those that it was first captured with.
#[derive(Component, Clone, Debug, PartialEq, Eq)]
#[component(immutable)]
#[must_use]
pub struct Recorded {
    pub(crate) template: Arc<str>,
    pub(crate) key: Option<Arc<str>>,
    pub(crate) owner: Option<u64>,
    pub(crate) audience: Audience,
    pub(crate) named_parts: bool,
}

impl Recorded {
    /// Records an entity that playback is to make from this template.
    pub fn new(template: impl Into<Arc<str>>) -> Self {
        Self {
            template: template.into(),
            key: None,
            owner: None,
            audience: Audience::All,
            named_parts: false,
        }
    }

    /// Marks it as a part that its recorded parent's template, or else the level, already holds.
    ///
    /// Playback then binds the entity that has this key or this `Name`, and spawns none.
    pub fn key(self, key: impl Into<Arc<str>>) -> Self {
        Self { key: Some(key.into()), ..self }
    }

    /// Also records each descendant that has a `Name`, keyed by it. This suits a scene's root.
    ///
    /// They have its owner, also when that changes.
    pub fn named_parts(self) -> Self {
        Self { named_parts: true, ..self }
    }

    /// Gives it to a player.
    pub fn owner(self, owner: u64) -> Self {
        Self { owner: Some(owner), ..self }
    }

    /// Sets who may see it.
    pub fn audience(self, audience: Audience) -> Self {
        Self { audience, ..self }
    }

    /// All of it but the key.
    pub(crate) fn to_spawn(&self, parent: Option<Id>) -> Spawn {
        let mut spawn = Spawn::new(self.template.clone()).audience(self.audience);
        if let Some(parent) = parent {
            spawn = spawn.parent(parent);
        }
        if let Some(owner) = self.owner {
            spawn = spawn.owner(owner);
        }
        spawn
    }
}

/// Has the template `entity`, for games whose components alone say what an entity looks like.
impl Default for Recorded {
    fn default() -> Self {
        Self::new("entity")
    }
}

/// Marks an entity that a replay or a server drives. Keep control and physics `Without` it.
///
/// Such an entity and its descendants are never captured, even if they are [`Recorded`].
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq)]
#[component(immutable)]
#[non_exhaustive]
pub struct Replayed {
    /// The entity with the [`ReplayPlayer`](crate::ReplayPlayer) or the client that drives it.
    pub shown_by: Entity,
    /// Its id in the recording.
    pub id: Id,
    /// The player that it belongs to.
    pub owner: Option<u64>,
}

/// Says that an entity's template does not hold its keyed parts, so they are spawned and not bound.
///
/// Insert it on [`TemplateSpawned`](crate::TemplateSpawned), for a level that is made in code.
#[derive(Component, Clone, Copy, Debug, Default)]
pub struct SpawnParts;
