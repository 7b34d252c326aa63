//! Finds the two samples of a row that a moment lies between.

use super::sampling::{SamplePoint, Sampling};
use super::window::{FrameWindow, HORIZON};
use crate::diff::delta::{Moment, Step};
use crate::row::rows::{RowId, RowRef};

impl FrameWindow {
    /// The row's next sample, and how far toward it `time` is. `None` if the row holds its value.
    pub(super) fn next_sample(&self, id: RowId, time: u64) -> Option<(RowRef<'_>, f64)> {
        let shown = self.shown.as_ref()?;
        let parent = self.player.world.info(id.entity)?.parent;
        for Step { moment, delta } in &self.ahead {
            let from =
                SamplePoint { time: shown.stamp.time as f64, parent, sampling: Sampling::Sampled };
            let next = SamplePoint {
                time: moment.stamp.time as f64,
                parent: delta.relink(id.entity).map_or(parent, |info| info.parent),
                sampling: moment.sampling(id.entity),
            };
            let ends = delta.departs(id.entity) || delta.removed.binary_search(&id).is_ok();
            if ends || !from.leads_to(next) {
                return None;
            }
            if let Some(row) = delta.changed().find(id) {
                let from = SamplePoint { time: self.last_sampled(shown, id) as f64, ..from };
                return Some((row, from.share_toward(next, time as f64)?));
            }
            // It was sampled and had not changed, so it stood still until then.
            if next.sampling != Sampling::Stale || moment.stamp.time > shown.stamp.time + HORIZON {
                return None;
            }
        }
        None
    }

    /// The rows that have a next sample, in order.
    pub(super) fn blending(&self, time: u64) -> Vec<RowId> {
        let (mut rows, horizon) = (Vec::new(), self.stamp().map_or(0, |it| it.time + HORIZON));
        for step in &self.ahead {
            rows.extend(step.delta.changed().ids());
            if step.moment.stale.is_empty() || step.moment.stamp.time > horizon {
                break;
            }
        }
        rows.sort_unstable();
        rows.dedup();
        rows.retain(|&id| {
            self.player.world.state.row(id).is_some() && self.next_sample(id, time).is_some()
        });
        rows
    }

    /// When the row's present value was last known to be true.
    fn last_sampled(&self, shown: &Moment, id: RowId) -> u64 {
        let mut moment = shown;
        for earlier in self.behind.ready.nearest_first() {
            let undo = &earlier.delta;
            let was_set = undo.departs(id.entity)
                || undo.removed.binary_search(&id).is_ok()
                || undo.changed().find(id).is_some();
            if moment.sampling(id.entity) != Sampling::Stale
                || was_set
                || earlier.moment.stamp.time + HORIZON < shown.stamp.time
            {
                break;
            }
            moment = &earlier.moment;
        }
        moment.stamp.time
    }
}
