//! The schedule in which a game's own systems are predicted, as both ends run it.

use std::ops::Deref;

use bevy_app::App;
use bevy_ecs::prelude::*;
use bevy_ecs::schedule::ScheduleLabel;
use retake_net::Turn;

use crate::mirror::ancestors;
use crate::{Id, Recorded, Replayed};

/// The systems that move what is predicted. See [`predict_systems`](super::PredictAppExt::predict_systems).
#[derive(ScheduleLabel, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct PredictedUpdate;

/// Its owner's input for this tick. An entity has it only within [`PredictedUpdate`].
#[derive(Component, Clone, Debug)]
#[component(storage = "SparseSet")]
pub struct TurnInput<T: Send + Sync + 'static> {
    pub(super) owner: u64,
    pub(super) input: T,
}

impl<T: Send + Sync> TurnInput<T> {
    /// The player. Give it to [`Recorded::owner`], and the spawn is predicted.
    pub fn owner(&self) -> u64 {
        self.owner
    }
}

impl<T: Send + Sync> Deref for TurnInput<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.input
    }
}

/// The tick that [`PredictedUpdate`] is running.
#[derive(Resource, Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct PredictedTick {
    /// The server's number for it.
    pub tick: u64,
    /// Whether a client is running it ahead of the server.
    pub is_predicted: bool,
    /// Whether it has been run here before, so that its sounds and sparks have been shown.
    pub is_rerun: bool,
}

/// While the schedule runs, the recorded entities that it has spawned, in order.
#[derive(Resource, Default)]
struct Spawned(Option<Vec<Entity>>);

pub(super) fn plugin(app: &mut App) {
    let note = |marked: On<Add, Recorded>, mut spawned: ResMut<Spawned>| {
        if let Some(spawned) = &mut spawned.0 {
            spawned.push(marked.entity);
        }
    };
    app.init_schedule(PredictedUpdate)
        .init_resource::<PredictedTick>()
        .init_resource::<Spawned>()
        .add_observer(note);
}

/// Runs it once, and returns the recorded entities that it spawned.
pub(super) fn run<T: Send + Sync + 'static>(
    world: &mut World,
    tick: PredictedTick,
    inputs: Vec<(Entity, TurnInput<T>)>,
) -> Vec<Entity> {
    let steered: Vec<_> = inputs.iter().map(|(entity, _)| *entity).collect();
    for (entity, input) in inputs {
        if let Ok(mut entity) = world.get_entity_mut(entity) {
            entity.insert(input);
        }
    }
    *world.resource_mut::<PredictedTick>() = tick;
    world.resource_mut::<Spawned>().0 = Some(Vec::new());
    world.run_schedule(PredictedUpdate);
    let mut spawned = world.resource_mut::<Spawned>().0.take().unwrap_or_default();
    for entity in steered {
        if let Ok(mut entity) = world.get_entity_mut(entity) {
            entity.remove::<TurnInput<T>>();
        }
    }
    spawned
        .retain(|&it| world.get::<Recorded>(it).is_some() && world.get::<Replayed>(it).is_none());
    spawned
}

/// Each entity that is owned by a player who has a turn, with that player's input.
pub(super) fn steered<T: Clone + Send + Sync>(
    world: &retake::World,
    turns: &[(Turn, T)],
) -> Vec<(Id, TurnInput<T>)> {
    let mut steered = Vec::new();
    for (turn, input) in turns {
        let Some(owner) = turn.owner() else { continue };
        let with_input = |id| (id, TurnInput { owner, input: input.clone() });
        steered.extend(turn.owned(world).into_iter().map(with_input));
    }
    steered
}

/// Spawns an entity in its owner's turn, so that both ends give it the same id.
///
/// None if that player has no turn, if it is a part, or if its recorded parent has no id yet.
pub(super) fn spawn_in_turn<T>(
    world: &World,
    entity: Entity,
    turns: &[(Turn, T)],
    target: &mut retake::World,
    id_of: impl Fn(Entity) -> Option<Id>,
) -> Option<retake::Result<Id>> {
    let marker = world.get::<Recorded>(entity).filter(|it| it.key.is_none())?;
    let (turn, _) =
        turns.iter().find(|it| marker.owner.is_some() && it.0.owner() == marker.owner)?;
    let is_recorded = |it: &Entity| id_of(*it).is_some() || world.get::<Recorded>(*it).is_some();
    let parent = match ancestors(world, entity).find(is_recorded) {
        Some(parent) => Some(id_of(parent)?),
        None => None,
    };
    Some(turn.spawn(target, marker.to_spawn(parent)))
}
