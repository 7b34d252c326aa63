//! The way back from a frame, and the decoding that is still finding it.

use std::collections::VecDeque;

use super::source::FrameSource;
use crate::diff::delta::{Moment, Step};
use crate::time::Stamp;

/// The frames behind the one shown, each with the changes that lead back to it.
#[derive(Default)]
pub(super) struct UndoStack {
    pub steps: VecDeque<Step>,
    pub bytes: usize,
}

impl UndoStack {
    /// Adds the nearest, and forgets the furthest past `budget`. One always fits.
    pub fn push(&mut self, step: Step, budget: usize) {
        self.bytes += step.bytes();
        self.steps.push_back(step);
        while self.bytes > budget && self.steps.len() > 1 {
            self.forget_furthest();
        }
    }

    pub fn pop(&mut self) -> Option<Step> {
        self.steps.pop_back().inspect(|step| self.bytes -= step.bytes())
    }

    pub fn forget_furthest(&mut self) {
        self.bytes -= self.steps.pop_front().map_or(0, |step| step.bytes());
    }
}

/// Decoding up to `end`, which may take several calls.
pub(super) struct Rewind {
    pub end: Stamp,
    pub segment: usize,
    pub source: Box<dyn FrameSource>,
    pub undo_stack: UndoStack,
    pub previous: Option<Moment>,
}
