//! Walks and changes Bevy's hierarchy.

use bevy_ecs::prelude::*;

/// A walk up the hierarchy stops here, since Bevy allows a cycle and a recording does not.
pub(crate) const DEEPEST: usize = 1 << 16;

pub(crate) fn ancestors(world: &World, entity: Entity) -> impl Iterator<Item = Entity> {
    let parent = |child: &Entity| world.get::<ChildOf>(*child).map(ChildOf::parent);
    std::iter::successors(parent(&entity), parent).take(DEEPEST)
}

pub(super) fn attach(world: &mut World, entity: Entity, parent: Option<Entity>) {
    match parent.filter(|parent| world.get_entity(*parent).is_ok()) {
        Some(parent) => put(world, entity, ChildOf(parent)),
        None => {
            if let Ok(mut entity) = world.get_entity_mut(entity) {
                entity.remove::<ChildOf>();
            }
        }
    }
}

/// Inserts a component unless it is there, since inserting runs hooks.
pub(super) fn put<C: Component + PartialEq>(world: &mut World, entity: Entity, component: C) {
    if let Ok(mut entity) = world.get_entity_mut(entity)
        && entity.get::<C>() != Some(&component)
    {
        entity.insert(component);
    }
}
