//! Finds the two samples of a row that a moment lies between.

use super::reel::{HORIZON, Reel};
use crate::schema::layout::Word;
use crate::world::delta::{Delta, Moment};
use crate::world::state::RowId;

impl Reel {
    /// The row's next sample, and how far toward it `time` is. `None` if the row holds its value.
    pub(super) fn next_sample(&self, id: RowId, time: u64) -> Option<(&[Word], f64)> {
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
            if let Ok(index) = delta.changed.binary_search_by_key(&id, |edit| edit.id) {
                let (start, end) = (self.last_sampled(shown, id), moment.stamp.time);
                return (end > start).then(|| {
                    (delta.row(&delta.changed[index]), (time - start) as f64 / (end - start) as f64)
                });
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
            rows.extend(step.delta.changed.iter().map(|edit| edit.id));
            if step.moment.stale.is_empty() || step.moment.stamp.time > horizon {
                break;
            }
        }
        rows.sort_unstable();
        rows.dedup();
        rows.retain(|&id| {
            self.player.world.state.row(id, 0).is_some() && self.next_sample(id, time).is_some()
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
                || undo.changed.binary_search_by_key(&id, |edit| edit.id).is_ok();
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
    let relink = delta.relinks.binary_search_by_key(&id.entity, |info| info.id).ok();
    relink
        .zip(reel.player.world.info(id.entity))
        .is_some_and(|(index, info)| delta.relinks[index].parent != info.parent)
}
