//! When a reliable message is sent again.

use std::time::Duration;

pub(super) const SHORTEST: Duration = Duration::from_millis(100);
const LONGEST: Duration = Duration::from_secs(2);
/// Up to this many bytes are cheap to repeat before their acknowledgement could have come.
const FEW_BYTES: usize = 2048;

/// A transfer waits out the round trip, since needless repeats would fill the queue that delays it.
pub(super) fn interval(round_trip: Duration, unacknowledged_bytes: usize) -> Duration {
    if unacknowledged_bytes <= FEW_BYTES {
        return SHORTEST;
    }
    (round_trip.min(LONGEST) * 5 / 4 + Duration::from_millis(25)).clamp(SHORTEST, LONGEST)
}
