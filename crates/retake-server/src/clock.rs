//! Times as the catalogue holds them, in milliseconds.

use std::time::{Duration, SystemTime};

/// Small enough that sums of a few cannot overflow.
pub(crate) fn millis(duration: Duration) -> i64 {
    duration.as_millis().min(1 << 60) as i64
}

pub(crate) fn since_1970(time: SystemTime) -> i64 {
    time.duration_since(SystemTime::UNIX_EPOCH).map_or(0, millis)
}
