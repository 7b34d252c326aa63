//! Finds the way back from a frame, by decoding the segment before it.

use std::collections::VecDeque;

use super::reader::work_of;
use super::reel::{Reel, past_damage};
use super::source::FrameSource;
use crate::Result;
use crate::diff::delta::{Moment, Step};
use crate::time::Stamp;

#[derive(Default)]
pub(super) struct Trail {
    pub steps: VecDeque<Step>,
    bytes: usize,
}

impl Trail {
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
    end: Stamp,
    segment: usize,
    source: Box<dyn FrameSource>,
    trail: Trail,
    previous: Option<Moment>,
}

impl Reel {
    /// Decodes the segment before the furthest frame behind, and keeps as much as fits the budget.
    pub(super) fn read_behind(&mut self) -> Result<bool> {
        let Some(end) = self.behind.steps.front().map(|step| step.moment.stamp).or(self.stamp())
        else {
            return Ok(false);
        };
        let room = self.budget.saturating_sub(self.behind.bytes);
        if room < self.behind.bytes {
            return Ok(false);
        }
        let segments = &self.player.replay().index().segments;
        let earlier = segments.count_begun(|first| first.tick < end.tick);
        let resumed = self.rewind.take().filter(|rewind| rewind.end == end);
        let mut next = resumed.or_else(|| self.rewind_before(earlier, end));
        while let Some(mut rewind) = next {
            let done = self.decode_to_end(&mut rewind, room);
            if !matches!(done, Ok(true)) {
                self.rewind = Some(rewind);
                return done;
            }
            let Rewind { segment, mut source, mut trail, .. } = rewind;
            if source.at() == Some(end) && !trail.steps.is_empty() {
                // Only a reader that came through the damage knows that a gap precedes this frame.
                let furthest = self.behind.steps.front_mut().map(|step| &mut step.moment);
                if let Some(moment) = furthest.or(self.shown.as_mut()) {
                    moment.gap |= source.current().moment.gap;
                }
                trail.steps.append(&mut self.behind.steps);
                trail.bytes += self.behind.bytes;
                self.behind = trail;
                return Ok(true);
            }
            // A segment that is lost whole gives nothing, and the one before it is tried.
            next = self.rewind_before(segment, end);
        }
        Ok(false)
    }

    fn rewind_before(&self, segment: usize, end: Stamp) -> Option<Rewind> {
        let segment = segment.checked_sub(1)?;
        let source = self.player.source.leading_up_to(segment, end);
        Some(Rewind { end, segment, source, trail: Trail::default(), previous: None })
    }

    /// False if it ran out of work.
    fn decode_to_end(&mut self, rewind: &mut Rewind, room: usize) -> Result<bool> {
        let Rewind { end, source, trail, previous, .. } = rewind;
        while source.at().is_none_or(|at| at.tick < end.tick) {
            if !self.has_work() {
                return Ok(false);
            }
            if !past_damage(&mut self.damage, || source.advance())? {
                break;
            }
            self.work = self.work.saturating_sub(work_of(&source.current().delta));
            let undo = source.take_undo();
            let migration = &mut self.player.migration;
            let mut moment = Moment::default();
            migration.moment(&source.current().moment, &mut moment);
            if let Some(moment) = previous.replace(moment) {
                trail.push(Step { moment, delta: migration.delta(&undo).unwrap_or(undo) }, room);
            }
        }
        Ok(true)
    }
}
