//! Finds the way back from a frame, by decoding the segment before it.

use super::reader::work_of;
use super::undo::{Rewind, UndoStack};
use super::window::{FrameWindow, past_damage};
use crate::Result;
use crate::diff::delta::{Moment, Step};
use crate::time::Stamp;

impl FrameWindow {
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
            let Rewind { segment, mut source, mut undo_stack, .. } = rewind;
            if source.at() == Some(end) && !undo_stack.steps.is_empty() {
                // Only a reader that came through the damage knows that a gap precedes this frame.
                let furthest = self.behind.steps.front_mut().map(|step| &mut step.moment);
                if let Some(moment) = furthest.or(self.shown.as_mut()) {
                    moment.gap |= source.current().moment.gap;
                }
                undo_stack.steps.append(&mut self.behind.steps);
                undo_stack.bytes += self.behind.bytes;
                self.behind = undo_stack;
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
        Some(Rewind { end, segment, source, undo_stack: UndoStack::default(), previous: None })
    }

    /// False if it ran out of work.
    fn decode_to_end(&mut self, rewind: &mut Rewind, room: usize) -> Result<bool> {
        let Rewind { end, source, undo_stack, previous, .. } = rewind;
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
                undo_stack
                    .push(Step { moment, delta: migration.delta(&undo).unwrap_or(undo) }, room);
            }
        }
        Ok(true)
    }
}
