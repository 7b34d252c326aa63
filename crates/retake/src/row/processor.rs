//! What a bulk loop gains from the processor that it runs on. Results never depend on it.

/// Starts loading the memory that the next `count` items will be appended to.
///
/// Between two ticks a game pushes that out of the cache, and the processor does not foresee it.
#[inline(always)]
pub(crate) fn prefetch_room<T>(items: &mut Vec<T>, count: usize) {
    const CACHE_LINE: usize = 64;
    let room = items.spare_capacity_mut();
    for _item in room[..count.min(room.len())].iter().step_by(CACHE_LINE / size_of::<T>()) {
        #[cfg(target_arch = "x86_64")]
        safe_arch::prefetch_t0(_item);
    }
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
