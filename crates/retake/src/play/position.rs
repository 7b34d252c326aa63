use std::time::Duration;

use crate::time::{self, Stamp};
use crate::{Error, ErrorKind, Replay, Result};

/// Stands for the last frame at or before a tick, or a time on the game's clock.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Target {
    Tick(u64),
    Time(u64),
}

impl Target {
    /// Whether a frame is at or before it.
    pub fn admits(self, stamp: Stamp) -> bool {
        match self {
            Self::Tick(tick) => stamp.tick <= tick,
            Self::Time(time) => stamp.time <= time,
        }
    }
}

impl Replay {
    /// The tick that each segment starts at. A seek to one of these decodes only its checkpoint.
    pub fn checkpoint_ticks(&self) -> impl Iterator<Item = u64> {
        self.index().segments.iter().map(|segment| segment.first.tick)
    }

    /// The target that lies `elapsed` after the first frame.
    pub(crate) fn after(&self, elapsed: Duration) -> Target {
        Target::Time(time::micros(self.start_time()).saturating_add(time::micros(elapsed)))
    }

    /// The segment that holds a target. The error gives the range.
    pub(crate) fn segment_of(&self, target: Target) -> Result<usize> {
        let outside = |reason| self.blame(Error::new(ErrorKind::OutOfRange, reason));
        let [first, last] =
            self.span().ok_or_else(|| outside("the replay has no frames".into()))?;
        let elapsed = |time: u64| time::seconds(time.saturating_sub(first.time));
        let wanted = match target {
            Target::Tick(tick) if !(first.tick..=last.tick).contains(&tick) => {
                format!("tick {tick}")
            }
            Target::Time(time) if !(first.time..=last.time).contains(&time) => {
                format!("{} s", elapsed(time))
            }
            _ => {
                return Ok(self.index().segments.count_begun(|first| target.admits(first)) - 1);
            }
        };
        Err(outside(format!(
            "{wanted} is outside the replay, which runs from 0 to {} s (ticks {} to {})",
            elapsed(last.time),
            first.tick,
            last.tick
        )))
    }
}
