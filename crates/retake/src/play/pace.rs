//! Decides how much of the stretch before is decoded for each frame that plays in reverse.

use super::reader::work_of;
use crate::diff::delta::{Delta, Moment};
use crate::time::Stamp;

/// Decoding rests while it could finish in time at this many frames for each that is shown.
const RESTING_RATE: f64 = 0.5;
/// And while it could finish the stretch before that too at this rate.
const RESTING_RATE_FOR_BOTH: f64 = 1.5;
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

/// An estimate of the decoding that reverse play is going to need.
pub(super) struct Backlog {
    /// What is left of the stretch in hand, and how many frames that has given so far.
    pub work: f64,
    pub found: usize,
    /// All of the stretch before it.
    pub next_work: f64,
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

    /// The share of a backlog for a call that showed `shown` frames, and has `ready` more.
    pub fn quota(&self, backlog: &Backlog, shown: usize, ready: usize) -> Quota {
        let rate_for = |work: f64, frames: usize| work / self.frame_work() / frames as f64;
        let rate = rate_for(backlog.work, shown + ready);
        // A short stretch that was finished late would leave no time for the one before it.
        let rate_for_both =
            rate_for(backlog.work + backlog.next_work, shown + ready + backlog.found);
        let may_rest =
            rate < RESTING_RATE && rate_for_both < RESTING_RATE_FOR_BOTH && ready > shown;
        // Work stops only after a whole frame, so half a frame less rounds to the nearest.
        let frames = match may_rest {
            true => 0.0,
            false => rate.max(USUAL_RATE) * shown as f64 - 0.5,
        };
        Quota { work: (frames * self.frame_work()) as u64, is_urgent: rate > USUAL_RATE }
    }
}
