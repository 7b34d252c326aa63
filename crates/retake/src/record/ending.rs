//! When a segment has earned a waypoint, or its end.

use crate::file::preface::Waypoint;
use crate::time::SECOND;

/// What must have passed since a way into a segment, to earn another. All of it must.
pub(super) struct Ending {
    seconds: u64,
    /// What its changes weigh, in checkpoints and at the least. Fresh models code badly.
    checkpoints: u64,
    least: u64,
    /// Their bytes alone, in checkpoints, so that an early one costs a bounded share of the file.
    in_bytes: u64,
}

/// When a segment has earned a waypoint, counted from its last way in.
pub(super) const WAYPOINT: Ending =
    Ending { seconds: 3, checkpoints: 1, least: 4 << 10, in_bytes: 1 };
/// Damage costs the rest of a segment, so waypoints keep one going no longer than this.
pub(super) const SECONDS_WITH_WAYPOINTS: u64 = 30;
const _: () = assert!(SECONDS_WITH_WAYPOINTS / WAYPOINT.seconds <= Waypoint::MOST_IN_A_SEGMENT);

/// A seek decodes half a segment on average, so the older one is, the more a checkpoint may cost.
pub(super) const ENDINGS: [Ending; 3] = [
    Ending { seconds: 0, checkpoints: 20, least: 64 << 10, in_bytes: 0 },
    Ending { seconds: 7, checkpoints: 3, least: 10 << 10, in_bytes: 2 },
    Ending { seconds: 30, checkpoints: 2, least: 0, in_bytes: 0 },
];

/// How far a segment has got.
#[derive(Clone, Copy, Default)]
pub(super) struct Progress {
    pub time: u64,
    pub bytes: u64,
    /// Bytes, plus the work of decoding, since numbers that code to nothing still cost a seek time.
    pub weight: u64,
}

impl Ending {
    pub fn is_reached(&self, checkpoint: Progress, [since, now]: [Progress; 2]) -> bool {
        now.time - since.time >= self.seconds * SECOND
            && now.weight.saturating_sub(since.weight)
                >= (self.checkpoints * checkpoint.weight).max(self.least)
            && now.bytes.saturating_sub(since.bytes) >= self.in_bytes * checkpoint.bytes
    }
}
