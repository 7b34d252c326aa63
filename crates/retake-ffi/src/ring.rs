//! The last stretch of a recording, in memory.

use retake::{Ring, Snapshot};

use crate::boundary::{give, given, make, seconds};
use crate::replay::retake_replay;
use crate::status::{release, retake_status};

/// The last stretch of a recording in memory, for kill cams and for saving a moment.
pub struct retake_ring(pub(crate) Ring);

/// A copy of a ring that its recorder's thread is making.
pub struct retake_snapshot(Snapshot);

/// Makes a ring that keeps at least the last `duration`, unless that takes more than `bytes`, which
/// must hold a few copies of the world. See `retake_recorder_to_ring`.
///
/// Free the result with `retake_ring_free`. Any thread.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn retake_ring_new(
    duration: f64,
    bytes: usize,
    ring: *mut *mut retake_ring,
) -> retake_status {
    make(ring, "ring", || Ok(retake_ring(Ring::new(seconds(duration, "duration")?, bytes))))
}

/// Frees a ring.
///
/// Takes the handle. One thread at a time.
#[unsafe(no_mangle)]
pub extern "C" fn retake_ring_free(ring: Option<Box<retake_ring>>) {
    release(ring);
}

/// Asks for a copy that ends with the tick just recorded, and does not wait for it.
///
/// Keeps no pointer. Free the result with `retake_snapshot_free`. Any thread.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn retake_ring_snapshot(
    ring: Option<&retake_ring>,
    snapshot: *mut *mut retake_snapshot,
) -> retake_status {
    make(snapshot, "snapshot", || Ok(retake_snapshot(given(ring, "ring")?.0.snapshot())))
}

/// Frees a snapshot.
///
/// Takes the handle. One thread at a time.
#[unsafe(no_mangle)]
pub extern "C" fn retake_snapshot_free(snapshot: Option<Box<retake_snapshot>>) {
    release(snapshot);
}

/// Gives the replay if it is ready. Otherwise it succeeds and stores NULL. It never waits.
///
/// Keeps no pointer. Free the result with `retake_replay_free`. Any thread.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn retake_snapshot_poll(
    snapshot: Option<&retake_snapshot>,
    replay: *mut *mut retake_replay,
) -> retake_status {
    give(replay, "replay", || {
        let ready = given(snapshot, "snapshot")?.0.poll()?;
        Ok(ready.map(|replay| Box::into_raw(Box::new(retake_replay(replay)))).unwrap_or_default())
    })
}

/// Waits for the replay. This is for a thread other than the game's, such as one that saves it.
///
/// Keeps no pointer. Free the result with `retake_replay_free`. Any thread.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn retake_snapshot_wait(
    snapshot: Option<&retake_snapshot>,
    replay: *mut *mut retake_replay,
) -> retake_status {
    make(replay, "replay", || Ok(retake_replay(given(snapshot, "snapshot")?.0.wait()?)))
}
