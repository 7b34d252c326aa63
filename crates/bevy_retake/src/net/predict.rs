//! The predicted step, on both ends.

use std::sync::Arc;

use bevy_app::{App, FixedLast};
use bevy_ecs::prelude::*;
use retake::{Frame, Replicate};
use retake_net::{Client, Turn};

use super::NetServer;
use crate::events::{from_step, report};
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
}

type Predict = dyn Fn(&World, &mut Client, &mut dyn FnMut(Frame)) -> Result + Send + Sync;

/// Submits the inputs that are due, and shows the predicted frame to a closure.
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
        assert!(!self.world().contains_resource::<Predictor>(), "an app has one predicted step");
        let step = Arc::new(step);
        let on_client = step.clone();
        let predictor = Predictor(Arc::new(move |world, client, show| {
            while client.input_due().is_some() {
                client.submit(&world.resource::<PlayerInput<T>>().0)?;
            }
            if let Some(frame) = client.predict_world(&*on_client)? {
                show(frame);
            }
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
        self.sync_event::<T>()
            .init_resource::<PlayerInput<T>>()
            .insert_resource(predictor)
            .add_systems(FixedLast, serve.in_set(RetakeSystems::Rules).in_set(RunTurns))
    }
}
