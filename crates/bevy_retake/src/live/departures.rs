//! Remembers what went between two captures, since an event follows its subject's last audience.

use std::iter::successors;

use bevy_app::App;
use bevy_ecs::entity::{EntityHashMap, EntityIndexMap};
use bevy_ecs::entity_disabling::Disabled;
use bevy_ecs::prelude::*;
use bevy_ecs::world::DeferredWorld;

use super::{LiveWorld, Pending};
use crate::mirror::{DEEPEST, GonePart};
use crate::registry::SetRow;
use crate::{Recorded, Replayed};

#[derive(Default)]
pub(super) struct Departures {
    /// The entities that stopped being recorded, in order.
    pub recorded: EntityIndexMap<Departure>,
    /// A parent is despawned before its children, so their way up is gone from the Bevy world.
    despawned: EntityHashMap<Despawned>,
}

pub(super) struct Departure {
    pub marker: Recorded,
    /// Those of an entity that no capture saw, by which a server judges who was near it.
    pub rows: Vec<SetRow>,
}

struct Despawned {
    parent: Option<Entity>,
    was_replayed: bool,
}

pub(super) fn plugin(app: &mut App) {
    app.add_observer(note_unmarked).add_observer(note_disabled).add_observer(note_despawn);
}

fn note_despawn(
    event: On<Despawn, (ChildOf, Replayed)>,
    links: Query<(Option<&ChildOf>, Has<Replayed>), Allow<Disabled>>,
    mut pending: ResMut<Pending>,
) {
    if let Ok((child_of, was_replayed)) = links.get(event.entity) {
        let despawned = Despawned { parent: child_of.map(ChildOf::parent), was_replayed };
        pending.departures.despawned.insert(event.entity, despawned);
    }
}

fn note_unmarked(event: On<Remove, Recorded>, world: DeferredWorld) {
    // One that is disabled has departed already.
    if world.get::<Disabled>(event.entity).is_none() {
        note_departure(world, event.entity);
    }
}

fn note_disabled(event: On<Add, Disabled>, world: DeferredWorld) {
    note_departure(world, event.entity);
}

fn note_departure(mut world: DeferredWorld, entity: Entity) {
    if let Some(departure) = Departure::of(&world, entity) {
        world.resource_mut::<Pending>().departures.recorded.insert(entity, departure);
    }
}

impl Departure {
    fn of(world: &World, entity: Entity) -> Option<Self> {
        let marker = world.get::<Recorded>(entity)?;
        // It is away while the rules' own despawns are carried out.
        let live = world.get_resource::<LiveWorld>()?;
        if world.resource::<Pending>().departures.is_lent(world, entity) {
            return None;
        }
        let codecs = live.mirror.codecs.components.iter();
        let rows = match live.id(entity) {
            Some(_) => Vec::new(),
            None => codecs.filter_map(|codec| codec.copy(world.entity(entity))).collect(),
        };
        Some(Self { marker: marker.clone(), rows })
    }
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

    fn is_lent(&self, world: &World, entity: Entity) -> bool {
        self.lineage(world, entity).any(|each| {
            self.despawned.get(&each).is_some_and(|it| it.was_replayed)
                || world.get::<Replayed>(each).is_some()
                || world.get::<GonePart>(each).is_some()
        })
    }
}
