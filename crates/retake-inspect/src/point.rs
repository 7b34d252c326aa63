//! Points in a replay, as the page names them.

use std::time::Duration;

use retake::{Frame, Replay};
use serde::{Deserialize, Serialize};

/// The last frame at or before `83.5` seconds from the first, or before `tick:2500`.
#[derive(Clone, Copy, Debug, Deserialize, PartialEq)]
#[serde(try_from = "String")]
pub enum Point {
    /// From the first frame.
    Time(Duration),
    /// The game's own tick.
    Tick(u64),
}

/// When a frame happened.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct FrameTime {
    /// The game's own tick.
    pub tick: u64,
    /// Seconds from the first frame.
    pub time: f64,
}

impl Point {
    /// The nearest point within a replay.
    pub(crate) fn within(self, replay: &Replay) -> Self {
        let first = replay.first_tick().unwrap_or(0);
        let last = replay.last_tick().unwrap_or(0);
        match self {
            Self::Time(time) => Self::Time(time.min(replay.duration())),
            Self::Tick(tick) => Self::Tick(tick.min(last).max(first)),
        }
    }

    /// Whether a frame is at or before it.
    pub(crate) fn admits(self, moment: FrameTime) -> bool {
        match self {
            Self::Time(time) => moment.time <= seconds(time),
            Self::Tick(tick) => moment.tick <= tick,
        }
    }

    /// A time, rounded to the microsecond as those of frames are. A negative one is the start.
    pub(crate) fn from_seconds(seconds: f64) -> Self {
        Self::Time(Duration::from_micros((seconds * 1e6).round() as u64))
    }
}

impl TryFrom<String> for Point {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let point = match text.strip_prefix("tick:") {
            Some(tick) => tick.parse().ok().map(Self::Tick),
            None => text.parse().ok().filter(|it: &f64| it.is_finite()).map(Self::from_seconds),
        };
        point.ok_or("expected seconds (83.5) or a tick (tick:2500)")
    }
}

impl FrameTime {
    pub(crate) fn of(frame: Frame<'_>, replay: &Replay) -> Self {
        Self { tick: frame.tick(), time: seconds(frame.time().saturating_sub(replay.start_time())) }
    }
}

/// A time as the double that prints as its exact decimal.
pub(super) fn seconds(time: Duration) -> f64 {
    time.as_micros() as f64 / 1e6
}
