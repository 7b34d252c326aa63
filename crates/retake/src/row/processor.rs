//! What a bulk loop gains from the processor that it runs on. Results never depend on it.

use std::ops::Range;

/// Starts loading the memory of some items, as far as there are any.
///
/// Between two ticks a game pushes that out of the cache, and the processor does not foresee it.
#[inline(always)]
pub(crate) fn prefetch<T>(items: &[T], wanted: Range<usize>) {
    const CACHE_LINE: usize = 64;
    let mut rest = items.get(wanted.start..wanted.end.min(items.len())).unwrap_or_default();
    while let Some(_item) = rest.first() {
        #[cfg(target_arch = "x86_64")]
        safe_arch::prefetch_t0(_item);
        rest = rest.get(CACHE_LINE / size_of::<T>()..).unwrap_or_default();
    }
}

/// Starts loading the memory that the next `count` items will be appended to.
#[inline(always)]
pub(crate) fn prefetch_room<T>(items: &mut Vec<T>, count: usize) {
    prefetch(items.spare_capacity_mut(), 0..count);
}

/// Runs `work` with a length that is known at compile time, if it is that of a vector or less.
///
/// A loop over one value then needs neither a counter nor a call to `memcpy`.
#[inline(always)]
pub(crate) fn unrolled<T>(length: usize, work: impl FnOnce(usize) -> T) -> T {
    match length {
        1 => work(1),
        2 => work(2),
        3 => work(3),
        4 => work(4),
        _ => work(length),
    }
}

/// Whether `mul_add` is one instruction within [`with_wide_vectors`], and not a slow call.
#[inline(always)]
pub(crate) fn has_fused_multiply_add() -> bool {
    #[cfg(target_arch = "x86_64")]
    return pulp::x86::V3::try_new().is_some();
    #[cfg(not(target_arch = "x86_64"))]
    cfg!(target_arch = "aarch64")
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
