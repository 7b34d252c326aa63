//! Loads memory before it is needed. Results never depend on it.
//!
//! Between two ticks a game pushes the world out of the cache, and the processor does not foresee
//! where a block's rows will go. It can only wait for a few lines at once, so they are asked for a
//! column at a time, with other work in between.

use std::sync::atomic::{AtomicUsize, Ordering};

use super::mask::BLOCK;

/// How many rows ahead memory is asked for.
pub(crate) const AHEAD: usize = 2 * BLOCK;
/// A run with fewer rows than this is not taken for a part of a longer pass.
pub(crate) const FEWEST_ROWS: usize = BLOCK / 4;

const CACHE_LINE: usize = 64;

/// An address that is never read through, so it may be stale. 0 is none.
#[derive(Clone, Copy, Default)]
pub(crate) struct Address(usize);

/// Where a column of a coming batch will probably lie in its table.
///
/// A world leaves it in a batch that it only reads.
#[derive(Default)]
pub(crate) struct Destination(AtomicUsize);

impl Address {
    /// That of an item, if there is room for it.
    #[inline(always)]
    pub fn of<T>(items: &Vec<T>, index: usize) -> Self {
        let has_room = index < items.capacity();
        Self(if has_room { items.as_ptr().wrapping_add(index).addr() } else { 0 })
    }

    /// Starts loading `count` values of `T` from here on.
    #[inline(always)]
    pub fn prefetch<T>(self, count: usize) {
        if self.0 != 0 {
            prefetch_lines(self.0, (count * size_of::<T>()).div_ceil(CACHE_LINE));
        }
    }
}

impl Destination {
    #[inline(always)]
    pub fn set(&self, address: Address) {
        self.0.store(address.0, Ordering::Relaxed);
    }

    /// It is of use only once.
    #[inline(always)]
    pub fn take(&mut self) -> Address {
        Address(std::mem::take(self.0.get_mut()))
    }
}

/// If some small values seem to be part of an array, starts loading as many again that follow them.
#[inline(always)]
pub(crate) fn prefetch_following<T>(values: &[&T]) {
    let &[first, .., last] = values else { return };
    let [first, last] = [first, last].map(std::ptr::from_ref);
    let after = last.wrapping_add(1);
    if size_of::<T>() <= CACHE_LINE && after == first.wrapping_add(values.len()) {
        Address(after.addr()).prefetch::<T>(values.len());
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
