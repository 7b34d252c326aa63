//! How fast the game ticks.

use std::time::Duration;

/// Ticks a second.
pub const TICK_RATE: u32 = 60;
/// The length of a tick.
pub const TICK: Duration = Duration::from_nanos(1_000_000_000 / TICK_RATE as u64);
