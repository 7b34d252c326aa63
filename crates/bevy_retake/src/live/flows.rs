//! The components that change smoothly on entities which both steps and frames change.
//!
//! Such an entity is marked as stale in the ticks of both. Playback takes a row that changes for a
//! sample all the same, so each of its components blends between its own true samples.

use std::time::Duration;

use bevy_platform::collections::HashMap;
use retake::Row;

use crate::Id;
use crate::mirror::RowId;

/// A row that has not changed for this long has stood still, and was not merely between samples.
const PAUSE: Duration = Duration::from_millis(100);

#[derive(Default)]
pub(super) struct Flows {
    /// The time of the open tick.
    pub now: Duration,
    changed_at: HashMap<RowId, Duration>,
    /// For the entities of those rows, when their run of stale ticks began.
    stale_since: HashMap<Id, Duration>,
}

/// Whether playback would show values between these two.
pub(super) fn blends(old: Row, new: Row) -> bool {
    old != new && old.blend(new, 0.5).row().to_value() != old.blend(new, 0.0).row().to_value()
}

impl Flows {
    /// Notes a change that blends. Returns whether playback would start on it too early, as the row
    /// has stood still through a run of stale ticks.
    pub fn note(&mut self, row: RowId) -> bool {
        let was_still = self.changed_at.insert(row, self.now).is_none();
        was_still && self.stale_since.get(&row.0).is_some_and(|since| *since + PAUSE < self.now)
    }

    /// `stale` is sorted.
    pub fn end_tick(&mut self, stale: &[Id]) {
        let now = self.now;
        self.changed_at.retain(|_, at| now <= *at + PAUSE);
        let ids = self.changed_at.keys().map(|(id, _)| *id);
        let with_start = |id| (id, self.stale_since.get(&id).copied().unwrap_or(now));
        self.stale_since =
            ids.filter(|id| stale.binary_search(id).is_ok()).map(with_start).collect();
    }
}
