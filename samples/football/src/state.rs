//! What a match replicates and records.

use std::time::Duration;

use retake::{Replicate, Result, Schema};
use retake_net::Correction;

/// Ticks a second.
pub const TICK_RATE: u32 = 60;
/// The length of a tick.
pub const TICK: Duration = Duration::from_nanos(1_000_000_000_u64.div_ceil(TICK_RATE as u64));
pub(crate) const TICK_SECONDS: f32 = 1.0 / TICK_RATE as f32;

/// The schema, for worlds, clients and players.
pub fn schema() -> Result<Schema> {
    Schema::builder()
        .tick_rate(TICK_RATE)
        .component::<Body>()
        .component::<Block>()
        .component::<Car>()
        .component::<Ball>()
        .component::<Score>()
        .event::<Controls>()
        .event::<Goal>()
        .event::<Correction>()
        .build()
}

/// What a player does in one tick.
#[derive(Clone, Copy, Debug, Default, PartialEq, Replicate)]
pub struct Controls {
    /// From -1 for full reverse to 1 for full speed ahead.
    #[retake(precision = 0.02)]
    pub throttle: f32,
    /// From -1 for right to 1 for left.
    #[retake(precision = 0.02)]
    pub steer: f32,
    /// Whether the boost is held.
    pub boost: bool,
}

/// A rigid body, in metres from the middle, radians and seconds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Replicate)]
pub struct Body {
    /// Its centre.
    #[retake(precision = 0.001, role = "position")]
    pub position: [f32; 2],
    /// The angle from the x axis to its nose.
    #[retake(precision = 0.0005, role = "rotation", blend = "radians")]
    pub heading: f32,
    /// How fast it moves.
    #[retake(precision = 0.002, rate_of = "position")]
    pub velocity: [f32; 2],
    /// How fast it turns.
    #[retake(precision = 0.002)]
    pub spin: f32,
}

/// The shape of a wall or a car.
#[derive(Clone, Copy, Debug, Default, PartialEq, Replicate)]
pub struct Block {
    /// Its length and width.
    #[retake(precision = 0.01, role = "size")]
    pub size: [f32; 2],
}

/// A player's car.
#[derive(Clone, Debug, Default, PartialEq, Replicate)]
pub struct Car {
    /// The player's name.
    #[retake(role = "label")]
    pub name: String,
    /// Team 0 plays towards positive x, and team 1 the other way.
    #[retake(role = "team")]
    pub team: u8,
}

/// The ball.
#[derive(Clone, Copy, Debug, Default, PartialEq, Replicate)]
pub struct Ball {
    /// While it is out of play, the tick at which it goes back to the middle.
    pub returns: Option<u64>,
}

/// The goals so far.
#[derive(Clone, Copy, Debug, Default, PartialEq, Replicate)]
pub struct Score {
    /// By team.
    pub goals: [u32; 2],
}

/// A team scored.
#[derive(Clone, Copy, Debug, Default, PartialEq, Replicate)]
pub struct Goal {
    /// The team whose score went up.
    pub team: u8,
}
