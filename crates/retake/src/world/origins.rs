//! What a world knows of entities that are gone, unseen, or spawned for others.

use crate::meta::omissions::Omissions;
use crate::{Audience, Entity, EntityInfo, Event, Spawn, World};

impl World {
    /// What an entity that the world holds or remembers was [spawned for](Self::set_source).
    pub fn source_of(&self, entity: Entity) -> Option<Entity> {
        self.sources.get(entity)
    }

    /// Notes that `entity` was spawned for `source`, as a shot is for a gun, so that a server can
    /// keep it from those who do not see the source. The note is in no replay, packet or hash.
    pub fn set_source(&mut self, entity: Entity, source: Entity) {
        let Self { sources, state, past, .. } = self;
        sources.insert(entity, source, |each| state.info(each).or(past.info(each)).is_some());
    }

    /// What an entity is, or was when it went, if that was lately.
    pub fn last_info(&self, entity: Entity) -> Option<&EntityInfo> {
        self.info(entity).or_else(|| self.past.info(entity))
    }

    /// Gives a spawn the owner of `source`, and an audience no wider than the source has, given
    /// its ancestors. A source that is gone counts as it last was.
    pub fn on_behalf_of(&mut self, source: Entity, mut spawn: Spawn) -> Spawn {
        let (reach, owner) = match self.state.info(source) {
            Some(info) => (self.reaches.of(info, &self.state), info.owner),
            None => self.past.reach(source),
        };
        let info = &mut spawn.info;
        info.owner = owner.or(info.owner);
        info.audience = match reach.audience {
            Audience::All => info.audience,
            audience if reach.owner == info.owner => audience.max(info.audience),
            // `team` and `owner` would refer to another player than they do for the source.
            _ => Audience::Server,
        };
        spawn
    }

    /// Whether an event's subject is here, and its [audience](Event::subject_audience) is narrower
    /// than that subject's.
    pub fn has_own_audience(&self, event: &Event) -> bool {
        self.state.own_reach_of(event).is_some()
    }

    /// Marks it as a part of another world, as a client's is of its server's.
    ///
    /// Fresh ids then lie above all that the other may have used, also in a replay of this one.
    /// Such a replay says that it is a [client's](crate::MissingState::Client).
    pub fn mark_as_replica(&mut self) {
        self.used_ids = self.used_ids.blurred();
        self.omissions.add(Omissions::CLIENT);
    }
}
