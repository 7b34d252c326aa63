//! How a player plays.

use std::time::Duration;

#[derive(Clone, Copy, Debug)]
pub(super) struct Settings {
    pub clock: ReplayClock,
    pub last: Option<Duration>,
    pub speed: f64,
    pub looping: bool,
    pub alongside: bool,
    pub in_place: bool,
    pub binds_level: bool,
    pub despawns_at_end: bool,
    pub part_timeout: Duration,
}

/// How a [`ReplayPlayer`](crate::ReplayPlayer) stands to the game's clock, `Time<Virtual>`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum ReplayClock {
    /// It runs on the game's clock. Pausing that pauses both, and the replay can also pause alone.
    #[default]
    Game,
    /// It runs on real time, even while the game is paused.
    Real,
    /// The game's clock follows its pauses and speed, and so do animations and particles.
    Leading,
}
