//! Whether a Bevy entity belongs in the recording.

use bevy_ecs::entity::{EntityHashSet, EntityIndexSet};
use bevy_ecs::entity_disabling::Disabled;
use bevy_ecs::prelude::*;

use crate::mirror::{GonePart, ancestors};
use crate::{LiveWorld, Recorded, Replayed};

pub(super) enum Standing {
    /// With this many ancestors.
    Recorded(usize),
    /// A replay has it, and the recording keeps it as it was.
    Lent,
    Absent,
}

pub(super) fn standing(world: &World, entity: Entity) -> Standing {
    let Some(own) = world.get_entity(entity).ok().filter(|it| it.contains::<Recorded>()) else {
        return Standing::Absent;
    };
    let mut depth = 0;
    for each in std::iter::once(entity).chain(ancestors(world, entity)) {
        if world.get::<Replayed>(each).is_some() || world.get::<GonePart>(each).is_some() {
            return Standing::Lent;
        }
        depth += 1;
    }
    if own.contains::<Disabled>() { Standing::Absent } else { Standing::Recorded(depth) }
}

/// Whether an entity is recorded, and is the live game's own.
pub(crate) fn is_live(world: &World, entity: Entity) -> bool {
    matches!(standing(world, entity), Standing::Recorded(_))
}

/// Each entity once, in the order noted. What a replay drives is not gone into.
pub(super) fn with_descendants(world: &World, roots: &EntityIndexSet) -> Vec<Entity> {
    let mut all: Vec<_> = roots.iter().copied().collect();
    let mut seen: EntityHashSet = roots.iter().copied().collect();
    let mut next = 0;
    while let Some(&entity) = all.get(next) {
        let children =
            world.get::<Children>(entity).filter(|_| world.get::<Replayed>(entity).is_none());
        all.extend(children.into_iter().flat_map(|it| it.iter()).filter(|it| seen.insert(*it)));
        next += 1;
    }
    all
}

impl LiveWorld {
    /// Whether an entity is recorded with the parent, owner and audience that it has in Bevy.
    pub(super) fn is_linked(&self, world: &World, entity: Entity) -> bool {
        let info = self.id(entity).and_then(|id| self.world.info(id));
        info.zip(world.get::<Recorded>(entity)).is_some_and(|(info, marker)| {
            is_live(world, entity)
                && (info.owner, info.audience) == (marker.owner, marker.audience)
                && info.parent == self.mirror.ancestor(world, entity)
        })
    }
}
