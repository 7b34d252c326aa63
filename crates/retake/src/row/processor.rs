//! What a bulk loop gains from the processor that it runs on. Results never depend on it.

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

/// Runs a loop, which must be inlined, as compiled for AVX2 if the processor has that.
#[inline(always)]
pub(crate) fn with_wide_vectors<T>(work: impl FnOnce() -> T) -> T {
    #[cfg(target_arch = "x86_64")]
    if let Some(features) = pulp::x86::V3::try_new() {
        return features.vectorize(work);
    }
    work()
}
