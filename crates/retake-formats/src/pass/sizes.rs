//! Adds up what takes a replay's bytes, with its segments decoded side by side.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};
use std::thread;

use retake::{Replay, Result};

use super::plan::limits_within;

pub(super) fn sizes(
    replay: &Replay,
    mut workers: usize,
    memory_bytes: usize,
) -> Result<Vec<(String, u64)>> {
    let (mut total, mut left) = (BTreeMap::new(), Vec::from_iter(0..replay.segments()));
    while workers > 1 && left.len() > 1 {
        let limits = limits_within(*replay.schema().limits(), memory_bytes / workers);
        left = share_out(&replay.with_limits(limits), left, workers, &mut total);
        workers = workers.div_ceil(2);
    }
    for segment in left {
        add(&mut total, replay.bits_in_segment(segment)?);
    }
    Ok(replay.sizes_from_bits(total))
}

/// Returns the segments that failed, in order. They may only have lacked memory.
fn share_out(
    replay: &Replay,
    segments: Vec<usize>,
    workers: usize,
    total: &mut BTreeMap<String, u64>,
) -> Vec<usize> {
    let mut failed = Vec::new();
    let shared = Mutex::new((segments.into_iter(), total, &mut failed));
    let lock = || shared.lock().unwrap_or_else(PoisonError::into_inner);
    let take = || lock().0.next();
    let work = || {
        while let Some(segment) = take() {
            let bits = replay.bits_in_segment(segment);
            let (_, total, failed) = &mut *lock();
            match bits {
                Ok(bits) => add(total, bits),
                Err(_) => failed.push(segment),
            }
        }
    };
    thread::scope(|scope| {
        // This thread does the work of any that cannot start.
        (1..workers).for_each(|_| _ = thread::Builder::new().spawn_scoped(scope, work));
        work();
    });
    failed.sort_unstable();
    failed
}

fn add(total: &mut BTreeMap<String, u64>, bits: BTreeMap<String, u64>) {
    bits.into_iter().for_each(|(name, bits)| *total.entry(name).or_default() += bits);
}
