//! Decides how much of the stretch before is decoded for each frame that plays in reverse.

use super::reader::work_of;
use crate::diff::delta::{Delta, Moment};
use crate::time::Stamp;

/// Decoding rests while it could finish in time at this many frames for each that is shown.
const RESTING_RATE: f64 = 0.5;
/// Otherwise it goes at this rate or faster, which leaves time to spare for a wrong estimate.
const USUAL_RATE: f64 = 2.0;

/// How many frames the averages follow.
const MEMORY: f64 = 16.0;

/// What recent frames were like.
#[derive(Default)]
pub(super) struct Pace {
    frames: f64,
    work: f64,
    ticks: f64,
}

/// The work for one call.
pub(super) struct Quota {
    pub work: u64,
    /// Whether it cannot wait for memory to come free.
    pub is_urgent: bool,
}

impl Pace {
    /// Takes note of the step between the frame at `before` and `moment`, in either direction.
    pub fn note(&mut self, before: Stamp, moment: &Moment, delta: &Delta) {
        if !moment.gap {
            self.frames = (self.frames + 1.0).min(MEMORY);
            self.work += (work_of(delta) as f64 - self.work) / self.frames;
            let ticks = moment.stamp.tick.saturating_sub(before.tick);
            self.ticks += (ticks as f64 - self.ticks) / self.frames;
        }
    }

    pub fn frame_work(&self) -> f64 {
        self.work.max(1.0)
    }

    pub fn frames_in(&self, ticks: u64) -> f64 {
        ticks as f64 / self.ticks.max(1.0)
    }

    /// The share of `work_left` for a call that showed `shown` frames, and has `ready` more.
    pub fn quota(&self, work_left: f64, shown: usize, ready: usize) -> Quota {
        let rate = work_left / self.frame_work() / (shown + ready) as f64;
        // Work stops only after a whole frame, so half a frame less rounds to the nearest.
        let frames = match rate < RESTING_RATE && ready > shown {
            true => 0.0,
            false => rate.max(USUAL_RATE) * shown as f64 - 0.5,
        };
        Quota { work: (frames * self.frame_work()) as u64, is_urgent: rate > USUAL_RATE }
    }
}
