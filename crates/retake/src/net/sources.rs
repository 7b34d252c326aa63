//! What entities were spawned for, so that they give none of it away.

use crate::{Audience, Entity, Spawn, World};

/// Gives a spawn the owner of `source`, and an audience that is no wider than its effective one.
pub fn on_behalf_of(world: &mut World, source: Entity, mut spawn: Spawn) -> Spawn {
    let (reach, owner) = world.last_reach(source);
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

/// Notes that `entity` was spawned for `source`.
pub fn set_source(world: &mut World, entity: Entity, source: Entity) {
    world.set_source(entity, source);
}

/// What an entity that the world holds or remembers was spawned for.
pub fn source_of(world: &World, entity: Entity) -> Option<Entity> {
    world.source_of(entity)
}
