//! Loads memory before it is needed. Results never depend on it.
//!
//! Between two ticks a game pushes the world out of the cache, and the processor does not foresee
//! where a block's rows will go. It can only wait for a few lines at once, so they are asked for a
//! column at a time, with other work in between.

use std::sync::atomic::{AtomicUsize, Ordering};

const CACHE_LINE: usize = 64;

/// An address that is never read through, so it may be stale or out of bounds. 0 is none.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct Address(usize);

/// Where a column of a coming batch will probably be copied to: a table, and a list of changes.
///
/// A world leaves it in a batch that it only reads.
#[derive(Default)]
pub(crate) struct Destinations([AtomicUsize; 2]);

impl Address {
    /// That of an item, which may be past the end.
    #[inline(always)]
    pub fn of<T>(items: &[T], index: usize) -> Self {
        Self(items.as_ptr().wrapping_add(index).addr())
    }

    /// Starts loading `count` values of `T` from here on.
    #[inline(always)]
    pub fn prefetch<T>(self, count: usize) {
        if self.0 != 0 {
            prefetch_lines(self.0, (count * size_of::<T>()).div_ceil(CACHE_LINE));
        }
    }
}

impl Destinations {
    #[inline(always)]
    pub fn set(&self, addresses: [Address; 2]) {
        for (kept, address) in self.0.iter().zip(addresses) {
            kept.store(address.0, Ordering::Relaxed);
        }
    }

    /// Each is of use only once.
    #[inline(always)]
    pub fn take(&mut self) -> [Address; 2] {
        self.0.each_mut().map(|kept| Address(std::mem::take(kept.get_mut())))
    }
}

/// If some small values seem to be part of an array, starts loading as many again that follow them.
#[inline(always)]
pub(crate) fn prefetch_following<T>(values: &[&T]) {
    let &[first, .., last] = values else { return };
    let after = Address::of(std::slice::from_ref(last), 1);
    if size_of::<T>() <= CACHE_LINE
        && after == Address::of(std::slice::from_ref(first), values.len())
    {
        after.prefetch::<T>(values.len());
    }
}

#[cfg(target_arch = "x86_64")]
#[inline(always)]
fn prefetch_lines(first: usize, count: usize) {
    if let Some(features) = pulp::x86::V1::try_new() {
        for line in 0..count {
            let address = std::ptr::without_provenance(first.wrapping_add(line * CACHE_LINE));
            features.sse._mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(address);
        }
    }
}

#[cfg(not(target_arch = "x86_64"))]
fn prefetch_lines(_first: usize, _count: usize) {}
