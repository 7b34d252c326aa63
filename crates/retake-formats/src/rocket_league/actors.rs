//! Gives lasting ids to actors, which the stream knows only by channels that it reuses.

use std::borrow::Cow;
use std::collections::HashMap;

use boxcars::{ActorId, NewActor, Replay, Rotation, Vector3i};
use retake::{Definition, Entity, Spawn, World};

use super::convert::{Convert, Version, record};
use crate::Result;

const SPAWN: &str = "Spawn";

/// What the numbers in an update stand for: the live actors, and the match's tables of names.
pub(super) struct Actors<'a> {
    replay: &'a Replay,
    channels: HashMap<ActorId, (Entity, NewActor)>,
}

/// What is said of an actor when it first appears.
struct Announcement {
    name: Option<String>,
    channel: i32,
    position: Option<Vector3i>,
    rotation: Option<Rotation>,
}

record!(Announcement {
    name: Option<String>,
    channel: i32,
    position: Option<Vector3i>,
    rotation: Option<Rotation>,
});

impl<'a> Actors<'a> {
    pub fn new(replay: &'a Replay) -> Self {
        Self { replay, channels: HashMap::new() }
    }

    /// The component that holds an actor's name and where it spawned.
    pub fn definition() -> Definition {
        Definition::new(SPAWN, Announcement::fields(Version::default()))
    }

    pub fn version(&self) -> Version {
        Version::of(self.replay)
    }

    pub fn entity(&self, channel: ActorId) -> Option<Entity> {
        self.channels.get(&channel).map(|(entity, _)| *entity)
    }

    pub fn object(&self, index: i32) -> Option<&'a str> {
        entry(&self.replay.objects, index)
    }

    pub fn object_or_number(&self, index: i32) -> Cow<'a, str> {
        entry_or_number(&self.replay.objects, index)
    }

    pub fn delete(&mut self, channel: ActorId, world: &mut World) -> Result<()> {
        if let Some((entity, _)) = self.channels.remove(&channel) {
            world.despawn(entity)?;
        }
        Ok(())
    }

    /// Spawns an actor, unless this is a keyframe repeating one that is live.
    pub fn announce(&mut self, actor: &NewActor, world: &mut World) -> Result<()> {
        let identity = |actor: &NewActor| (actor.object_id, actor.name_id);
        let live = self.channels.get(&actor.actor_id);
        if live.is_some_and(|(_, live)| identity(live) == identity(actor)) {
            return Ok(());
        }
        self.delete(actor.actor_id, world)?;
        let entity = world.spawn_with(Spawn::new(&*self.object_or_number(actor.object_id.0)))?;
        self.channels.insert(actor.actor_id, (entity, *actor));
        let announcement = Announcement {
            name: actor.name_id.map(|index| entry_or_number(&self.replay.names, index).into()),
            channel: actor.actor_id.0,
            position: actor.initial_trajectory.location,
            rotation: actor.initial_trajectory.rotation,
        };
        Ok(world.set_value(entity, SPAWN, &announcement.value(self))?)
    }
}

pub(super) fn entry(table: &[String], index: i32) -> Option<&str> {
    table.get(usize::try_from(index).ok()?).map(String::as_str)
}

/// boxcars checks few indexes, so one that points outside its table is kept as `#123`.
fn entry_or_number(table: &[String], index: i32) -> Cow<'_, str> {
    entry(table, index).map_or_else(|| format!("#{index}").into(), Cow::Borrowed)
}
