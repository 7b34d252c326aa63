//! Takes control: the moment that a player shows becomes the live game.

use bevy_ecs::prelude::*;
use bevy_ecs::resource::IsResource;
use retake::MissingState;

use super::ReplayPlayer;
use super::drive::show_changes;
use super::in_place::resume_schedules;
use super::show::Show;
use crate::events::report;
use crate::live::is_live;
use crate::mirror::{View, ancestors, with_state};
use crate::unrecorded::Losses;
use crate::{ControlTaken, LiveWorld, Recorded, states};

/// Carries out [`ReplayPlayer::take_control`], once the player has its moment.
pub(super) fn take_control_if_asked(world: &mut World, player: Entity) {
    match with_state::<ReplayPlayer, _>(world, player, |_, show| check_request(show)) {
        None => return,
        Some(Err(error)) => return report(&mut world.commands(), Some(player), error),
        Some(Ok(())) => {}
    }
    resume_schedules(world);
    let mut losses = Losses::default();
    losses.note(world);
    with_state::<ReplayPlayer, _>(world, player, |world, show| {
        show.mirror.iter_mut().for_each(|mirror| mirror.give_back_resources(world));
    });
    states::enter_those_shown(world, player);
    if world.get::<ReplayPlayer>(player).is_none() {
        let reason = "the player was removed as the game left its state, so control was not taken";
        return report(&mut world.commands(), None, retake::Error::invalid(reason));
    }
    losses.note(world);
    // This includes what `OnEnter` has just spawned, of which the replay has its own.
    despawn_live_game(world, player);
    with_state::<ReplayPlayer, _>(world, player, |_, show| {
        if let (Some(playback), Some(mirror)) = (show.source.playback(), &mut show.mirror) {
            mirror.show_everything(View::Playback(playback));
        }
    });
    show_changes(world, player);
    with_state::<ReplayPlayer, _>(world, player, |world, show| {
        if let (Some(playback), Some(mirror)) = (show.source.playback(), show.mirror.take()) {
            // A level that was bound is still in any recording, and must not glide there.
            let mut live = world.resource_mut::<LiveWorld>();
            mirror.pairs().into_iter().for_each(|(_, entity)| live.teleport(entity));
            mirror.hand_over(world, View::Playback(playback));
        }
    });
    world.trigger(ControlTaken { entity: player });
    world.flush();
    if let Some(error) = losses.remaining(world) {
        report(&mut world.commands(), Some(player), error);
    }
    world.commands().entity(player).try_despawn();
}

fn check_request(show: &mut Show) -> Option<retake::Result<()>> {
    let playback = show.source.playback().filter(|it| !it.is_seeking())?;
    if show.is_held || show.mirror.is_none() || !std::mem::take(&mut show.is_control_wanted) {
        return None;
    }
    // A stale entity is shown between its samples, like any other.
    let is_harmless = |missing: &MissingState| matches!(missing, MissingState::Stale(_));
    Some(playback.player().take_control_accepting(is_harmless).map(drop))
}

fn despawn_live_game(world: &mut World, player: Entity) {
    let mut marked = world.query_filtered::<Entity, (With<Recorded>, Without<IsResource>)>();
    let kept: Vec<_> = ancestors(world, player).chain([player]).collect();
    let live = marked.iter(world).filter(|it| is_live(world, *it) && !kept.contains(it));
    for entity in live.collect::<Vec<_>>() {
        _ = world.try_despawn(entity);
    }
}
