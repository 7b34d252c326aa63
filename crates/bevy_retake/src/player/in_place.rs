//! Stops and hides the live game while a player shows a replay in its place.

use std::time::Duration;

#[cfg(feature = "visibility")]
use bevy_camera::visibility::Visibility;
use bevy_ecs::prelude::*;
use bevy_time::{Time, Virtual};

use super::ReplayPlayer;

/// How the game was before it was set aside. Nothing is captured while this is there.
#[derive(Resource, Default)]
pub(crate) struct SetAside {
    was_paused: bool,
    #[cfg(feature = "visibility")]
    hidden: bevy_ecs::entity::EntityHashMap<Visibility>,
}

/// Sets the game aside or brings it back, by whether a player has opened a replay in its place.
pub(super) fn set_game_aside(world: &mut World) {
    let mut players = world.query::<&ReplayPlayer>();
    let is_wanted = players.iter(world).any(|it| it.settings.in_place && it.playback().is_some());
    if !is_wanted {
        return bring_back(world);
    }
    let was_paused = world.resource::<Time<Virtual>>().is_paused();
    if !world.contains_resource::<SetAside>() {
        world.get_resource_or_init::<SetAside>().was_paused = was_paused;
    }
    // A pause alone would still let this frame's time pass.
    let mut time = world.resource_mut::<Time<Virtual>>();
    time.pause();
    time.advance_by(Duration::ZERO);
    world.resource_mut::<Time>().advance_by(Duration::ZERO);
    #[cfg(feature = "visibility")]
    hide(world);
}

#[cfg(feature = "visibility")]
fn hide(world: &mut World) {
    let mut marked = world.query_filtered::<(Entity, &Visibility), With<crate::Recorded>>();
    let shown = marked.iter(world).filter(|(_, it)| **it != Visibility::Hidden);
    let live = shown.filter(|(entity, _)| crate::live::is_live(world, *entity));
    for (entity, old) in live.map(|(entity, it)| (entity, *it)).collect::<Vec<_>>() {
        world.resource_mut::<SetAside>().hidden.insert(entity, old);
        set_visibility(world, entity, Visibility::Hidden);
    }
}

#[cfg(feature = "visibility")]
fn set_visibility(world: &mut World, entity: Entity, new: Visibility) {
    if let Some(mut visibility) = world.get_mut::<Visibility>(entity) {
        *visibility = new;
    }
}

fn bring_back(world: &mut World) {
    let Some(aside) = world.remove_resource::<SetAside>() else { return };
    if !aside.was_paused {
        world.resource_mut::<Time<Virtual>>().unpause();
    }
    #[cfg(feature = "visibility")]
    for (entity, old) in aside.hidden {
        set_visibility(world, entity, old);
    }
}
