//! Runs the predicted systems on the live game: on a server, or with no network.

use bevy_ecs::change_detection::Tick;
use bevy_ecs::prelude::*;
use retake::Replicate;

use super::schedule::{run, spawn_in_turn, steered};
use super::{NetServer, PlayerInput, PredictedTick, TurnInput, has_client};
use crate::LiveWorld;
use crate::events::report;
use crate::live::is_live;

pub(super) fn serve<T: Replicate + Clone + Default + Send + Sync>(world: &mut World) {
    let own = world.resource::<PlayerInput<T>>().0.clone();
    if let Some(mut server) = world.get_resource_mut::<NetServer>() {
        if let Some(player) = server.local_player
            && let Err(error) = server.submit(player, &own)
        {
            report(&mut world.commands(), None, error);
        }
    } else if has_client(world) {
        return;
    }
    let live = world.resource::<LiveWorld>();
    let inputs = match world.get_resource::<NetServer>() {
        Some(server) => steered(live.world(), &server.turns::<T>().collect::<Vec<_>>()),
        None => (live.world().entities())
            .filter_map(|it| Some((it.id, TurnInput { owner: it.owner?, input: own.clone() })))
            .collect(),
    };
    let inputs = inputs.into_iter().filter_map(|(id, input)| Some((live.entity(id)?, input)));
    let inputs = inputs.collect();
    let tick = PredictedTick { tick: live.replay_tick(), ..Default::default() };
    let before = world.increment_change_tick();
    let spawned = run(world, tick, inputs);
    if !spawned.is_empty() {
        give_ids::<T>(world, spawned);
    }
    round_changes(world, before);
    world.flush();
}

/// Gives the players' spawns the ids that their clients gave them. The capture does the rest.
fn give_ids<T: Replicate + Default>(world: &mut World, spawned: Vec<Entity>) {
    let mut errors = Vec::new();
    world.resource_scope(|world, live: Mut<LiveWorld>| {
        let LiveWorld { world: target, mirror, .. } = live.into_inner();
        let Some(server) = world.get_resource::<NetServer>() else { return };
        let turns: Vec<_> = server.turns::<T>().collect();
        for entity in spawned {
            if mirror.id(entity).is_some() || !is_live(world, entity) {
                continue;
            }
            match spawn_in_turn(world, entity, &turns, target, |it| mirror.id(it)) {
                Some(Ok(id)) => mirror.pair(id, entity),
                Some(Err(error)) => errors.push((entity, error)),
                None => {}
            }
        }
    });
    for (entity, error) in errors {
        report(&mut world.commands(), Some(entity), error);
    }
}

/// A client goes on from recorded values, so the server must too, or every tick would be corrected.
fn round_changes(world: &mut World, since: Tick) {
    let codecs = world.resource::<LiveWorld>().mirror.codecs.clone();
    for (component, traits) in codecs.traits.iter().enumerate() {
        let Some(changed) = traits.changed_since.filter(|_| traits.is_predicted) else { continue };
        let changed = changed(world, since);
        let live = world.resource_mut::<LiveWorld>().into_inner();
        for entity in changed {
            if codecs.transform == Some(component) {
                live.resampler.forget(entity);
                if live.pivots.offsets.contains_key(&entity) {
                    continue;
                }
            }
            if let Some(id) = live.id(entity) {
                live.mirror.write_back((id, component));
            }
        }
    }
}
