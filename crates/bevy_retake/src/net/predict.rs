//! The predicted step, on both ends.

use std::any::{TypeId, type_name};
use std::sync::Arc;

use bevy_app::{App, FixedLast, FixedUpdate};
use bevy_ecs::prelude::*;
use bevy_transform::components::Transform;
use retake::Replicate;
use retake_net::{Client, Turn};

use super::{NetServer, rerun, schedule, serving};
use crate::events::{from_step, report};
use crate::mirror::Mirror;
use crate::plugin::transform_options;
use crate::register::registrations;
use crate::sets::RunTurns;
use crate::{LiveWorld, RetakeAppExt, RetakeSystems};

/// What this machine's player is doing. It is read for each tick that is due.
///
/// Set it in `PreUpdate`, before [`RetakeSystems::Play`], to have it sent in the same frame.
#[derive(Resource, Clone, Debug, Default)]
pub struct PlayerInput<T: Send + Sync + 'static>(pub T);

/// Adds prediction to an app.
pub trait PredictAppExt {
    /// Sends [`PlayerInput<T>`] to the server, and runs `step` for it on both ends.
    ///
    /// The server runs it for every player in [`RetakeSystems::Rules`], and each client ahead of
    /// time for its own. It changes [`Synced`](crate::Synced) values, and may be run again after
    /// a correction, so it must keep all its state in the world that it is given.
    ///
    /// # Panics
    ///
    /// If it is called twice, or after the app has started.
    fn predict<T: Replicate + Clone + Default + Send + Sync>(
        &mut self,
        step: impl Fn(&mut retake::World, &Turn, T) -> Result + Send + Sync + 'static,
    ) -> &mut Self;

    /// Like [`predict`](Self::predict), with one step for the tick and all its turns, as a shared
    /// ball needs.
    fn predict_world<T: Replicate + Clone + Default + Send + Sync>(
        &mut self,
        step: impl Fn(&mut retake::World, u64, &[(Turn, T)]) -> Result + Send + Sync + 'static,
    ) -> &mut Self;

    /// Like [`predict`](Self::predict), with the systems of
    /// [`PredictedUpdate`](super::PredictedUpdate) as the step.
    ///
    /// The server runs them in each fixed step. A client runs them ahead, and keeps what they do
    /// to the [predicted components](Self::predict_component) of its own and shared entities. With
    /// neither, they run with this machine's input for every entity that has an owner.
    fn predict_systems<T: Replicate + Clone + Default + Send + Sync>(&mut self) -> &mut Self;

    /// Has [`predict_systems`](Self::predict_systems) predict a recorded component.
    ///
    /// `Transform` is then recorded exactly, unless the game has given it a precision.
    fn predict_component<C: Component>(&mut self) -> &mut Self;
}

type Predict = dyn Fn(&mut World, &mut Client, &mut Mirror) -> Result + Send + Sync;

/// Submits the inputs that are due, and brings the predicted world up to them.
#[derive(Resource, Clone)]
pub(crate) struct Predictor(pub(super) Arc<Predict>);

impl PredictAppExt for App {
    fn predict<T: Replicate + Clone + Default + Send + Sync>(
        &mut self,
        step: impl Fn(&mut retake::World, &Turn, T) -> Result + Send + Sync + 'static,
    ) -> &mut Self {
        self.predict_world(move |world, _, turns: &[(Turn, T)]| {
            // One player's failure must not cost the others their turns.
            let mut outcome = Ok(());
            for (turn, input) in turns {
                outcome = outcome.and(step(world, turn, input.clone()));
            }
            outcome
        })
    }

    fn predict_world<T: Replicate + Clone + Default + Send + Sync>(
        &mut self,
        step: impl Fn(&mut retake::World, u64, &[(Turn, T)]) -> Result + Send + Sync + 'static,
    ) -> &mut Self {
        let step = Arc::new(step);
        let on_client = step.clone();
        let predictor = Predictor(Arc::new(move |world, client, _| {
            submit_due_inputs::<T>(world, client)?;
            client.predict_world(&*on_client)?;
            Ok(())
        }));
        let serve = move |mut server: If<ResMut<NetServer>>,
                          mut live: ResMut<LiveWorld>,
                          input: Res<PlayerInput<T>>,
                          mut commands: Commands| {
            if let Some(player) = server.local_player
                && let Err(error) = server.submit(player, &input.0)
            {
                report(&mut commands, None, error);
            }
            let turns: Vec<_> = server.turns().collect();
            if let Err(error) = step(live.world_mut(), server.next_tick(), &turns) {
                report(&mut commands, None, from_step(error));
            }
        };
        add_predictor::<T>(self, predictor)
            .add_systems(FixedLast, serve.in_set(RetakeSystems::Rules).in_set(RunTurns))
    }

    fn predict_systems<T: Replicate + Clone + Default + Send + Sync>(&mut self) -> &mut Self {
        add_predictor::<T>(self, Predictor(Arc::new(rerun::predict::<T>)))
            .add_plugins(schedule::plugin)
            .add_systems(FixedUpdate, serving::serve::<T>.in_set(RetakeSystems::Predict))
    }

    fn predict_component<C: Component>(&mut self) -> &mut Self {
        registrations(self).predicted.insert(TypeId::of::<C>(), type_name::<C>());
        let transform = TypeId::of::<Transform>();
        if TypeId::of::<C>() == transform && registrations(self).by_default.contains(&transform) {
            self.record_with::<Transform>(transform_options(true));
        }
        self
    }
}

fn add_predictor<T: Replicate + Default + Send + Sync>(
    app: &mut App,
    predictor: Predictor,
) -> &mut App {
    assert!(!app.world().contains_resource::<Predictor>(), "an app has one predicted step");
    app.sync_event::<T>().init_resource::<PlayerInput<T>>().insert_resource(predictor)
}

pub(super) fn submit_due_inputs<T: Replicate + Send + Sync>(
    world: &World,
    client: &mut Client,
) -> retake::Result<()> {
    while client.input_due().is_some() {
        client.submit(&world.resource::<PlayerInput<T>>().0)?;
    }
    Ok(())
}
