//! What a client asks of the game in order to predict.

use std::fmt;

use retake::{Entity, Replicate, Row, World};

use super::inputs::PlayerInput;
use super::turn::Turn;
use crate::wire::FRACTION;

/// One piece of the work of predicting, from [`Client::poll_request`](crate::Client::poll_request).
///
/// The client rolls the predicted world back by itself. `Save` and `Restore` are for state that is
/// kept outside it, such as a physics engine's, and a game that has none may ignore them.
#[derive(Debug)]
pub enum Request<'a> {
    /// Keep a copy of the outside state, in place of any that is in this slot.
    #[non_exhaustive]
    Save {
        /// A small number. Slots are used again, so the copies need no pruning.
        slot: usize,
        /// The tick that has just been run.
        tick: u64,
    },
    /// Go back to a copy, and then bring the `changed` entities in line with the world.
    #[non_exhaustive]
    Restore {
        /// The copy of this tick. If there is none, keep the outside state as it is.
        slot: Option<usize>,
        /// The confirmed tick that the world has gone back to.
        tick: u64,
        /// The predicted world, which now equals the confirmed one.
        world: &'a World,
        /// All that the world may have otherwise than the outside state, in order of id. Some may
        /// be new, and some gone.
        changed: &'a [Entity],
    },
    /// Run one tick.
    Step(Step<'a>),
}

/// One tick to run on the predicted world.
pub struct Step<'a> {
    /// The predicted world, to be changed as the server will change its own.
    pub world: &'a mut World,
    /// The tick.
    pub tick: u64,
    /// The entities that the client has changed in the world since the last request, in order of
    /// id. They are not predicted, and an outside engine should read them before it steps.
    pub changed: &'a [Entity],
    /// Whether the tick has been run before, so that its sounds and sparks have been shown.
    pub is_rerun: bool,
    /// What all the turns have in common.
    pub(super) turn: Turn<'a>,
    pub(super) inputs: &'a [PlayerInput],
}

impl<'a> Step<'a> {
    /// The turns of this player and of those who own a shared entity, in order of owner.
    ///
    /// `T` must be the type that was submitted. A debug build panics if it is not.
    #[track_caller]
    pub fn turns<T: Replicate + Default>(&self) -> Vec<(Turn<'a>, T)> {
        if cfg!(debug_assertions)
            && let Some((_, own)) = self.inputs().find(|(turn, _)| !turn.relayed)
        {
            let (given, taken) = (own.name(), std::any::type_name::<T>());
            assert!(own.get::<T>().is_some(), "the input is a `{given}`, not a `{taken}`");
        }
        self.inputs().map(|(turn, input)| (turn, input.get().unwrap_or_default())).collect()
    }

    /// Like [`turns`](Self::turns), with each input as a row.
    pub fn inputs(&self) -> impl Iterator<Item = (Turn<'a>, Row<'a>)> + use<'a> {
        let common = self.turn;
        self.inputs.iter().map(move |player| {
            let turn = Turn {
                owner: Some(player.owner),
                seat: player.seat,
                view_tick: player.view as f64 / FRACTION,
                guessed: player.guessed,
                absent: player.absent,
                relayed: common.owner != Some(player.owner),
                ..common
            };
            (turn, player.input.row())
        })
    }
}

impl fmt::Debug for Step<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Step")
            .field("tick", &self.tick)
            .field("is_rerun", &self.is_rerun)
            .field("changed", &self.changed)
            .field("inputs", &self.inputs().collect::<Vec<_>>())
            .finish_non_exhaustive()
    }
}
