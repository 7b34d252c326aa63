//! Remembers what went between two captures, since an event follows its subject's last audience.

use std::iter::successors;

use bevy_ecs::entity::{EntityHashMap, EntityIndexMap};
use bevy_ecs::prelude::*;

use crate::mirror::{DEEPEST, GonePart};
use crate::registry::SetRow;
use crate::{Recorded, Replayed};

#[derive(Default)]
pub(super) struct Departures {
    /// The entities that stopped being recorded, in order.
    pub recorded: EntityIndexMap<Departure>,
    /// A parent is despawned before its children, so their way up is gone from the Bevy world.
    pub despawned: EntityHashMap<Despawned>,
}

pub(super) struct Departure {
    pub marker: Recorded,
    /// Those of an entity that no capture saw, by which a server judges who was near it.
    pub rows: Vec<SetRow>,
}

pub(super) struct Despawned {
    pub parent: Option<Entity>,
    pub was_replayed: bool,
}

impl Departures {
    /// An entity and then its ancestors, despawned or not.
    pub fn lineage(&self, world: &World, entity: Entity) -> impl Iterator<Item = Entity> {
        let parent = move |child: &Entity| match self.despawned.get(child) {
            Some(despawned) => despawned.parent,
            None => world.get::<ChildOf>(*child).map(ChildOf::parent),
        };
        successors(Some(entity), parent).take(DEEPEST)
    }

    pub fn forget_unrecorded(&mut self) {
        if self.recorded.is_empty() {
            self.despawned.clear();
        }
    }

    pub fn is_lent(&self, world: &World, entity: Entity) -> bool {
        self.lineage(world, entity).any(|each| {
            self.despawned.get(&each).is_some_and(|it| it.was_replayed)
                || world.get::<Replayed>(each).is_some()
                || world.get::<GonePart>(each).is_some()
        })
    }
}
