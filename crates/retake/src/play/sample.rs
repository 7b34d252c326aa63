//! Finds the two samples of a row that a moment lies between.

use super::reel::{HORIZON, Reel};
use crate::diff::delta::{Delta, Moment};
use crate::row::rows::{RowId, RowRef};

impl Reel {
    /// The row's next sample, and how far toward it `time` is. `None` if the row holds its value.
    pub(super) fn next_sample(&self, id: RowId, time: u64) -> Option<(RowRef<'_>, f64)> {
        let shown = self.shown.as_ref()?;
        for step in &self.ahead {
            let (moment, delta) = (&step.moment, &step.delta);
            if is_break(moment, id)
                || delta.departs(id.entity)
                || delta.removed.binary_search(&id).is_ok()
                || reparents(self, delta, id)
            {
                return None;
            }
            if let Some(row) = delta.changed().find(id) {
                let (start, end) = (self.last_sampled(shown, id), moment.stamp.time);
                return (end > start).then(|| (row, (time - start) as f64 / (end - start) as f64));
            }
            // It was sampled and had not changed, so it stood still until then.
            if !is_stale(moment, id) || moment.stamp.time > shown.stamp.time + HORIZON {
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
        for earlier in self.behind.steps.iter().rev() {
            let undo = &earlier.delta;
            let was_set = undo.departs(id.entity)
                || undo.removed.binary_search(&id).is_ok()
                || undo.changed().find(id).is_some();
            if !is_stale(moment, id)
                || is_break(moment, id)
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

fn is_stale(moment: &Moment, id: RowId) -> bool {
    moment.stale.binary_search(&id.entity).is_ok()
}

/// Whether nothing may blend into this frame.
fn is_break(moment: &Moment, id: RowId) -> bool {
    moment.gap || moment.teleported.binary_search(&id.entity).is_ok()
}

/// Positions under two parents are in different spaces.
fn reparents(reel: &Reel, delta: &Delta, id: RowId) -> bool {
    let infos = delta.relink(id.entity).zip(reel.player.world.info(id.entity));
    infos.is_some_and(|(new, old)| new.parent != old.parent)
}
