//! Time is held as whole microseconds, so that it compares and stores exactly.

use std::time::Duration;

/// Ticks, times and ids stay below this, so a JSON reader's doubles hold them exactly.
pub(crate) const EXACT: u64 = 1 << 53;

pub(crate) const SECOND: u64 = 1_000_000;

pub(crate) fn micros(duration: Duration) -> u64 {
    u64::try_from((duration.as_nanos() + 500) / 1000).unwrap_or(u64::MAX)
}

pub(crate) fn duration(micros: u64) -> Duration {
    Duration::from_micros(micros)
}

pub(crate) fn seconds(micros: u64) -> f64 {
    micros as f64 / 1e6
}

/// The time of a tick when ticks are evenly spaced.
pub(crate) fn of_tick(tick: u64, tick_rate: f64) -> u64 {
    (tick as f64 * 1e6 / tick_rate).round() as u64
}

/// When a frame happened.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Stamp {
    pub tick: u64,
    pub time: u64,
}

impl Stamp {
    /// The stamp that lies `ticks` and `micros` later, if it is in range.
    pub fn plus(self, ticks: u64, micros: u64) -> crate::Result<Self> {
        let (tick, time) = (self.tick.saturating_add(ticks), self.time.saturating_add(micros));
        if tick >= EXACT || time >= EXACT {
            return Err(crate::Error::damaged("a tick or time is out of range"));
        }
        Ok(Self { tick, time })
    }
}
