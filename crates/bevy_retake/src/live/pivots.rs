//! Unrecorded ancestors of recorded entities. Playback lacks them, so their offsets are folded in.

use bevy_ecs::entity::{EntityHashMap, EntityHashSet};
use bevy_ecs::prelude::*;
use bevy_reflect::Reflect;
use bevy_transform::components::Transform;

use super::{LiveWorld, Pending};
use crate::Recorded;
use crate::mirror::{Mirror, ancestors};

/// The offset of a keyed entity, which is recorded apart: playback may bind it below the same pivots.
///
/// It is only ever a row, and no Bevy entity has it.
#[derive(Component, Reflect)]
pub(crate) struct Pivot(pub Transform);

#[derive(Default)]
pub(crate) struct Pivots {
    watched: EntityHashSet,
    /// From each entity's recorded parent to its own parent, unless that is the identity.
    pub offsets: EntityHashMap<Transform>,
    /// The same for keyed entities.
    pub of_keyed: EntityHashMap<Transform>,
}

impl Pivots {
    /// Works out an entity's offset again. If that changed it, returns the component to capture.
    pub(super) fn renew(
        &mut self,
        world: &World,
        mirror: &Mirror,
        entity: Entity,
    ) -> Option<usize> {
        let (offsets, component) = match world.get::<Recorded>(entity)?.key {
            Some(_) => (&mut self.of_keyed, mirror.codecs.pivot?),
            None => (&mut self.offsets, mirror.codecs.transform?),
        };
        let mut offset = Transform::IDENTITY;
        for pivot in ancestors(world, entity).take_while(|it| mirror.id(*it).is_none()) {
            self.watched.insert(pivot);
            offset = world.get::<Transform>(pivot).map_or(offset, |it| *it * offset);
        }
        let has_changed = match offset {
            offset if offset == Transform::IDENTITY => offsets.remove(&entity).is_some(),
            offset => offsets.insert(entity, offset) != Some(offset),
        };
        has_changed.then_some(component)
    }

    pub(super) fn forget(&mut self, entity: Entity) {
        self.offsets.remove(&entity);
        self.of_keyed.remove(&entity);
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
