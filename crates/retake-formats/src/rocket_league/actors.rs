//! Gives lasting ids to actors, which the stream knows only by channels that it reuses.

use std::borrow::Cow;
use std::collections::HashMap;

use boxcars::{ActorId, NewActor, Replay};
use retake::{Entity, Spawn, World};

use super::version::Version;
use crate::Result;

/// What the numbers in an update stand for: the live actors, and the match's tables of names.
pub(super) struct Actors<'a> {
    replay: &'a Replay,
    channels: HashMap<ActorId, (Entity, NewActor)>,
}

impl<'a> Actors<'a> {
    pub fn new(replay: &'a Replay) -> Self {
        Self { replay, channels: HashMap::new() }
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

    pub fn name_or_number(&self, index: i32) -> Cow<'a, str> {
        entry_or_number(&self.replay.names, index)
    }

    pub fn delete(&mut self, channel: ActorId, world: &mut World) -> Result<()> {
        if let Some((entity, _)) = self.channels.remove(&channel) {
            world.despawn(entity)?;
        }
        Ok(())
    }

    /// Spawns an actor, unless this is a keyframe repeating one that is live.
    pub fn spawn(&mut self, actor: &NewActor, world: &mut World) -> Result<Option<Entity>> {
        let identity = |actor: &NewActor| (actor.object_id, actor.name_id);
        let live = self.channels.get(&actor.actor_id);
        if live.is_some_and(|(_, live)| identity(live) == identity(actor)) {
            return Ok(None);
        }
        self.delete(actor.actor_id, world)?;
        let entity = world.spawn_with(Spawn::new(&*self.object_or_number(actor.object_id.0)))?;
        self.channels.insert(actor.actor_id, (entity, *actor));
        Ok(Some(entity))
    }
}

pub(super) fn entry(table: &[String], index: i32) -> Option<&str> {
    table.get(usize::try_from(index).ok()?).map(String::as_str)
}

/// boxcars checks few indexes, so one that points outside its table is kept as `#123`.
fn entry_or_number(table: &[String], index: i32) -> Cow<'_, str> {
    entry(table, index).map_or_else(|| format!("#{index}").into(), Cow::Borrowed)
}
