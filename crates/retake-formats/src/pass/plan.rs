//! Cuts a replay into spans for the workers, and shares the memory among them.

use retake::{Limits, Replay};

/// Each span costs a seek and a second decoding of a checkpoint, so small segments go together.
const SPAN_BYTES: u64 = 128 << 10;
/// A short replay is still cut into this many spans for each worker.
const SPANS_A_WORKER: u64 = 4;

/// About the most memory that a player takes for an entity, and for a byte of its world's rows.
const BYTES_AN_ENTITY: usize = 512;
const COPIES_OF_A_ROW: usize = 8;

/// The tick of the checkpoint that each span starts at.
pub(super) fn span_starts(replay: &Replay, workers: usize) -> Vec<u64> {
    let spans = (replay.bytes() / SPAN_BYTES).max(SPANS_A_WORKER.saturating_mul(workers as u64));
    let segments_a_span = (replay.segments() as u64).div_ceil(spans).max(1);
    replay.checkpoint_ticks().step_by(segments_a_span as usize).collect()
}

/// Limits under which a player takes about `bytes` at most.
///
/// A file's size says little about its world's, but limits are checked before memory is taken.
pub(super) fn limits_within(mut limits: Limits, bytes: usize) -> Limits {
    limits.entities = limits.entities.min(bytes / BYTES_AN_ENTITY);
    limits.events = limits.events.min(bytes / BYTES_AN_ENTITY);
    for limit in [&mut limits.world_bytes, &mut limits.value_bytes, &mut limits.record_bytes] {
        *limit = (*limit).min(bytes / COPIES_OF_A_ROW);
    }
    limits
}
