//! Unrecorded ancestors of recorded entities. Playback lacks them, so their offsets and visibility are folded in.

#[cfg(feature = "visibility")]
use bevy_camera::visibility::Visibility;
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
    /// For each entity, whether the nearest pivot that does not inherit its visibility is shown.
    pub are_shown: EntityHashMap<bool>,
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

    /// Like [`renew`](Self::renew), for the visibility that an entity inherits from its pivots.
    #[cfg(feature = "visibility")]
    pub(super) fn renew_visibility(
        &mut self,
        world: &World,
        mirror: &Mirror,
        entity: Entity,
    ) -> Option<usize> {
        let pivots = ancestors(world, entity).take_while(|it| mirror.id(*it).is_none());
        let mut chain = pivots
            .inspect(|it| _ = self.watched.insert(*it))
            .map_while(|it| world.get::<Visibility>(it));
        let has_changed = match chain.find(|it| **it != Visibility::Inherited) {
            Some(it) => {
                let is_shown = *it == Visibility::Visible;
                self.are_shown.insert(entity, is_shown) != Some(is_shown)
            }
            None => self.are_shown.remove(&entity).is_some(),
        };
        mirror.codecs.visibility.filter(|_| has_changed)
    }

    /// The `Visibility` to record, if that is not the entity's own.
    #[cfg(feature = "visibility")]
    pub(super) fn visibility(&self, entity: &EntityWorldMut) -> Option<Visibility> {
        let inherits = entity.get() == Some(&Visibility::Inherited);
        let is_shown = self.are_shown.get(&entity.id()).filter(|_| inherits)?;
        Some(if *is_shown { Visibility::Visible } else { Visibility::Hidden })
    }

    pub(super) fn forget(&mut self, entity: Entity) {
        self.offsets.remove(&entity);
        self.of_keyed.remove(&entity);
        self.are_shown.remove(&entity);
    }
}

pub(super) fn note_moved_pivots(
    transforms: Query<Option<Ref<Transform>>, With<Children>>,
    #[cfg(feature = "visibility")] visibilities: Query<(), Changed<Visibility>>,
    mut live: ResMut<LiveWorld>,
    mut pending: ResMut<Pending>,
) {
    live.pivots.watched.retain(|&pivot| {
        let Ok(transform) = transforms.get(pivot) else { return false };
        if transform.is_some_and(|it| it.is_changed()) {
            pending.entities.insert(pivot);
        }
        #[cfg(feature = "visibility")]
        if visibilities.contains(pivot) {
            pending.entities.insert(pivot);
        }
        true
    });
}
