//! Unrecorded ancestors of recorded entities. Playback lacks them, so their offsets are folded in.

use bevy_ecs::entity::{EntityHashMap, EntityHashSet};
use bevy_ecs::prelude::*;
use bevy_transform::components::Transform;

use super::{LiveWorld, Pending};
use crate::Recorded;
use crate::mirror::{Mirror, ancestors};

#[derive(Default)]
pub(crate) struct Pivots {
    watched: EntityHashSet,
    /// From each entity's recorded parent to its own parent, unless that is the identity.
    pub offsets: EntityHashMap<Transform>,
}

impl Pivots {
    /// Works out an entity's offset again, and returns whether that changed it.
    pub(super) fn renew(&mut self, world: &World, mirror: &Mirror, entity: Entity) -> bool {
        let mut offset = Transform::IDENTITY;
        // A part is bound where its template has it, below the same pivots.
        if world.get::<Recorded>(entity).is_some_and(|marker| marker.key.is_none()) {
            for pivot in ancestors(world, entity).take_while(|it| mirror.id(*it).is_none()) {
                self.watched.insert(pivot);
                offset = world.get::<Transform>(pivot).map_or(offset, |it| *it * offset);
            }
        }
        match offset {
            offset if offset == Transform::IDENTITY => self.offsets.remove(&entity).is_some(),
            offset => self.offsets.insert(entity, offset) != Some(offset),
        }
    }
}

pub(super) fn note_moved_pivots(
    transforms: Query<Option<Ref<Transform>>, With<Children>>,
    mut live: ResMut<LiveWorld>,
    mut pending: ResMut<Pending>,
) {
    live.pivots.watched.retain(|&pivot| {
        let Ok(transform) = transforms.get(pivot) else { return false };
        if transform.is_some_and(|it| it.is_changed()) {
            pending.entities.insert(pivot);
        }
        true
    });
}
