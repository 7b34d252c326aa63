//! Sets of ticks.

use std::ops::Range;

/// The ticks at which the set starts and stops, in turn. After a last start it goes on for good.
#[derive(Clone, Default)]
pub(super) struct Ticks(Vec<u64>);

impl Ticks {
    pub fn all() -> Self {
        Self(vec![0])
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether it has every tick from some tick on.
    pub fn is_open(&self) -> bool {
        self.0.len() % 2 == 1
    }

    /// Puts all ticks from `tick` on in or out. A change that is no earlier than that is undone.
    pub fn set_from(&mut self, tick: u64, included: bool) {
        if self.is_open() != included && self.0.pop_if(|last| *last >= tick).is_none() {
            self.0.push(tick);
        }
    }

    /// Drops the spans that are over by `tick`.
    pub fn forget_before(&mut self, tick: u64) {
        let over = self.0.partition_point(|&end| end <= tick) / 2;
        self.0.drain(..2 * over);
    }

    pub fn or(&self, other: &Self) -> Self {
        self.combine(other, |ours, theirs| ours || theirs)
    }

    pub fn and(&self, other: &Self) -> Self {
        self.combine(other, |ours, theirs| ours && theirs)
    }

    pub fn without(&self, other: &Self) -> Self {
        self.combine(other, |ours, theirs| ours && !theirs)
    }

    pub fn spans(&self) -> Vec<Range<u64>> {
        self.0.chunks(2).map(|ends| ends[0]..ends.get(1).copied().unwrap_or(u64::MAX)).collect()
    }

    fn contains(&self, tick: u64) -> bool {
        self.0.partition_point(|&end| end <= tick) % 2 == 1
    }

    fn combine(&self, other: &Self, keeps: impl Fn(bool, bool) -> bool) -> Self {
        let mut ends = [&self.0[..], &other.0].concat();
        ends.sort();
        let mut combined = Self::default();
        for tick in ends {
            combined.set_from(tick, keeps(self.contains(tick), other.contains(tick)));
        }
        combined
    }
}
