//! Decides which frames are samples, and holds the changes that wait for the next.

use foldhash::{HashMap, HashSet};

use crate::diff::delta::Step;
use crate::row::rows::RowId;

#[derive(Default)]
pub(super) struct Sampler {
    /// Samples a second, if fewer than the ticks.
    rate: Option<f64>,
    /// The period of the last sample, counted from time zero.
    period: Option<u64>,
    /// Rows that changed, and wait for the next sample.
    pub held: HashSet<RowId>,
    /// When each row last changed, if that was lately.
    changed_at: HashMap<RowId, u64>,
    /// The last frame, if it was not a sample.
    pub waiting: Option<Step>,
}

impl Sampler {
    pub fn new(rate: Option<f64>) -> Self {
        Self { rate, ..Self::default() }
    }

    /// Takes a frame's changes. If it is a sample, returns true and adds all that is held to `rows`.
    pub fn take(&mut self, Step { moment, delta }: &Step, rows: &mut Vec<RowId>) -> bool {
        let (changed, now) = (|| delta.changed().ids(), moment.stamp.time);
        let Some(rate) = self.rate else {
            rows.extend(changed());
            return true;
        };
        self.held.extend(changed());
        self.changed_at.extend(changed().map(|id| (id, now)));
        // Times are rounded, so a tick that starts a period may fall just short of it.
        let period = Some(((now + 2) as f64 * rate / 1e6) as u64);
        let due = std::mem::replace(&mut self.period, period) != period || moment.gap;
        if due {
            rows.extend(self.held.drain());
            self.changed_at.retain(|_, then| is_within_a_period(rate, now - *then));
        }
        due
    }

    pub fn pass_or_hold(&mut self, step: Step, is_sample: bool) -> Option<Step> {
        if is_sample {
            return Some(step);
        }
        self.waiting = Some(step);
        None
    }

    pub fn was_still(&self, id: RowId, now: u64) -> bool {
        let last = self.rate.zip(self.changed_at.get(&id));
        last.is_none_or(|(rate, then)| !is_within_a_period(rate, now - then))
    }
}

fn is_within_a_period(rate: f64, micros: u64) -> bool {
    (micros as f64 - 2.0) * rate <= 1e6
}
