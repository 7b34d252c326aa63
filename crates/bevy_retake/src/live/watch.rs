//! The observers that note departures.

use bevy_app::App;
use bevy_ecs::entity_disabling::Disabled;
use bevy_ecs::prelude::*;
use bevy_ecs::world::DeferredWorld;

use super::departures::{Departure, Despawned};
use super::{LiveWorld, Pending};
use crate::{Recorded, Replayed};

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
            None if !live.is_idle => {
                codecs.filter_map(|codec| codec.copy(world.entity(entity))).collect()
            }
            _ => Vec::new(),
        };
        Some(Self { marker: marker.clone(), rows })
    }
}
