//! What a bulk loop gains from the processor that it runs on. Results never depend on it.

/// Starts loading some memory into the cache.
///
/// Between two ticks a game pushes its columns out, and a block of rows is too short a run for the
/// processor to foresee by itself.
#[inline(always)]
pub(crate) fn prefetch<T>(items: &[T]) {
    #[cfg(target_arch = "x86_64")]
    items.iter().step_by(64 / size_of::<T>()).for_each(safe_arch::prefetch_t1);
    #[cfg(not(target_arch = "x86_64"))]
    let _ = items;
}

/// Prefetches the room that the next `count` items will be appended to.
#[inline(always)]
pub(crate) fn prefetch_room<T>(items: &mut Vec<T>, count: usize) {
    let room = items.spare_capacity_mut();
    prefetch(&room[..count.min(room.len())]);
}

/// Prefetches up to `count` items from `start` on.
#[inline(always)]
pub(crate) fn prefetch_part<T>(items: &[T], start: usize, count: usize) {
    prefetch(items.get(start..items.len().min(start + count)).unwrap_or_default());
}

/// Runs a loop, which must be inlined, as compiled for AVX2 if the processor has that.
#[inline(always)]
pub(crate) fn with_wide_vectors<T>(work: impl FnOnce() -> T) -> T {
    #[cfg(target_arch = "x86_64")]
    if let Some(features) = pulp::x86::V3::try_new() {
        return features.vectorize(work);
    }
    work()
}
