//! The way back from a frame, and the memory that it takes.

use std::collections::VecDeque;

use crate::diff::delta::{Delta, Step};

/// Changes of at least this size are worth reusing, since fresh pages cost more than filling them.
const REUSED_BYTES: usize = 32 << 10;

/// Frames in a row, each with the changes that lead back to it from the next.
#[derive(Default)]
pub(super) struct UndoStack {
    /// Each with the memory that it holds. The nearest is at the back.
    steps: VecDeque<(Step, usize)>,
    bytes: usize,
}

/// Large changes that have served, kept for their memory.
#[derive(Default)]
pub(super) struct Spares {
    deltas: Vec<(Delta, usize)>,
    bytes: usize,
}

impl UndoStack {
    pub fn len(&self) -> usize {
        self.steps.len()
    }

    pub fn is_empty(&self) -> bool {
        self.steps.is_empty()
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// What a step takes on average.
    pub fn mean_bytes(&self) -> usize {
        self.bytes / self.len().max(1)
    }

    /// The step with `index` others between it and the nearest.
    pub fn get(&self, index: usize) -> Option<&Step> {
        Some(&self.steps[self.len().checked_sub(index + 1)?].0)
    }

    pub fn nearest_first(&self) -> impl DoubleEndedIterator<Item = &Step> {
        self.steps.iter().rev().map(|(step, _)| step)
    }

    pub fn furthest(&self) -> Option<&Step> {
        self.steps.front().map(|(step, _)| step)
    }

    pub fn furthest_mut(&mut self) -> Option<&mut Step> {
        self.steps.front_mut().map(|(step, _)| step)
    }

    pub fn push(&mut self, step: Step) {
        let bytes = step.bytes().max(step.delta.held_bytes() + size_of_val(&step.moment.stale[..]));
        self.bytes += bytes;
        self.steps.push_back((step, bytes));
    }

    pub fn pop(&mut self) -> Option<Step> {
        let (step, bytes) = self.steps.pop_back()?;
        self.bytes -= bytes;
        Some(step)
    }

    pub fn forget_furthest(&mut self, spares: &mut Spares) {
        if let Some((step, bytes)) = self.steps.pop_front() {
            self.bytes -= bytes;
            spares.give(step.delta);
        }
    }

    pub fn clear(&mut self, spares: &mut Spares) {
        while !self.is_empty() {
            self.forget_furthest(spares);
        }
    }

    /// Takes on the steps that lead back from its furthest.
    pub fn extend_back(&mut self, earlier: Self) {
        self.bytes += earlier.bytes;
        earlier.steps.into_iter().rev().for_each(|step| self.steps.push_front(step));
    }

    /// Forgets the furthest steps until it and the spares fit in `room`. One step always fits.
    ///
    /// What it forgets last stays as a spare, so a full stack goes on in the memory that it has.
    pub fn fit(&mut self, room: usize, spares: &mut Spares) {
        while self.bytes + self.mean_bytes() > room && self.len() > 1 {
            self.forget_furthest(spares);
        }
        while self.bytes + spares.bytes > room && spares.free_one() {}
    }
}

impl Spares {
    /// Changes to be written over.
    pub fn take(&mut self) -> Delta {
        let (delta, bytes) = self.deltas.pop().unwrap_or_default();
        self.bytes -= bytes;
        delta
    }

    pub fn give(&mut self, delta: Delta) {
        let bytes = delta.held_bytes();
        // One that was mostly idle would take the room of many small ones.
        let used = delta.added.bytes() + delta.changed().bytes();
        if used >= REUSED_BYTES.max(bytes / 4) {
            self.bytes += bytes;
            self.deltas.push((delta, bytes));
        }
    }

    /// False if there are none.
    pub fn free_one(&mut self) -> bool {
        let any = !self.deltas.is_empty();
        self.take();
        any
    }
}
