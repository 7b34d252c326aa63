//! Where a player's frames come from: a file's decoder, or a game's rules.

use std::ops::Range;

use super::position::Target;
use super::reader::Reader;
use crate::diff::delta::{Delta, Step};
use crate::time::Stamp;
use crate::world::state::State;
use crate::{Event, Replay, Result, Schema};

pub(crate) type Events = Box<dyn Iterator<Item = Result<Event>> + Send>;

/// Gives the frames of a replay one by one, and seeks among them.
pub(crate) trait FrameSource: Send + Sync {
    fn replay(&self) -> &Replay;

    /// The schema that its frames are in.
    fn schema(&self) -> &Schema;

    /// Where the current frame is. Absent before the first.
    fn at(&self) -> Option<Stamp>;

    /// The world at the current frame.
    fn state(&self) -> &State;

    /// The current frame. After a seek, its changes only say who entered.
    fn current(&mut self) -> &mut Step;

    /// Moves to the next frame. False at the end.
    fn advance(&mut self) -> Result<bool>;

    /// Goes toward `target`, spending `budget`. True once it is there.
    fn seek(&mut self, target: Target, budget: &mut u64) -> Result<bool>;

    /// Goes to before the first frame.
    fn reset(&mut self);

    /// Takes in what has been written since. Returns whether there are new frames.
    fn refresh(&mut self) -> Result<bool>;

    /// Another source of the same frames.
    fn another(&self) -> Box<dyn FrameSource>;

    /// Goes to some way before `end`, which is in or after `segment`. Returns about which tick.
    fn lead_up_to(&mut self, segment: usize, end: Stamp) -> u64;

    /// Works toward the next frame, spending `budget`. True once little is left for advancing to do.
    fn prepare(&mut self, _budget: &mut u64) -> Result<bool> {
        Ok(true)
    }

    /// Like [`advance`](Self::advance), and fills `undo` with the way back.
    fn advance_with_undo(&mut self, undo: &mut Delta) -> Result<bool>;

    /// Events are searched part by part. These are all the parts.
    fn event_parts(&self) -> Range<usize>;

    /// The parts that a target may lie in.
    fn event_parts_at(&self, target: Target) -> Result<Range<usize>>;

    fn events_in(&self, parts: Range<usize>) -> Events;

    /// It, if it decodes a file. Only a reader can work against a world that the caller holds.
    fn as_reader(&mut self) -> Option<&mut Reader> {
        None
    }

    /// Goes to the frame with this stamp, or to before the first, unless it is there.
    fn return_to(&mut self, stamp: Option<Stamp>) -> Result<()> {
        match stamp {
            Some(stamp) if Some(stamp) == self.at() => {}
            Some(stamp) => _ = self.seek(Target::Tick(stamp.tick), &mut { u64::MAX })?,
            None => self.reset(),
        }
        Ok(())
    }
}

impl Reader {
    /// Fills `undo` with the way back from the last frame that `moves` goes to.
    pub(super) fn with_undo<T>(
        &mut self,
        undo: &mut Delta,
        moves: impl FnOnce(&mut Self) -> T,
    ) -> T {
        std::mem::swap(&mut self.undo, undo);
        self.keeps_undo = true;
        let outcome = moves(self);
        self.keeps_undo = false;
        std::mem::swap(&mut self.undo, undo);
        outcome
    }
}

/// Its parts are the segments.
impl FrameSource for Reader {
    fn replay(&self) -> &Replay {
        &self.replay
    }

    fn schema(&self) -> &Schema {
        self.replay.schema()
    }

    fn at(&self) -> Option<Stamp> {
        self.at
    }

    fn state(&self) -> &State {
        &self.state
    }

    fn current(&mut self) -> &mut Step {
        &mut self.current
    }

    fn advance(&mut self) -> Result<bool> {
        Reader::advance(self)
    }

    fn seek(&mut self, target: Target, budget: &mut u64) -> Result<bool> {
        Reader::seek(self, target, budget)
    }

    fn reset(&mut self) {
        self.rewind(0);
    }

    fn refresh(&mut self) -> Result<bool> {
        Reader::refresh(self)
    }

    fn another(&self) -> Box<dyn FrameSource> {
        Box::new(Reader::new(&self.replay))
    }

    fn lead_up_to(&mut self, segment: usize, _: Stamp) -> u64 {
        self.rewind(segment);
        self.replay.index().segments.start(segment).map_or(0, |first| first.tick)
    }

    fn prepare(&mut self, budget: &mut u64) -> Result<bool> {
        Reader::prepare(self, budget)
    }

    fn advance_with_undo(&mut self, undo: &mut Delta) -> Result<bool> {
        self.with_undo(undo, Reader::advance)
    }

    fn event_parts(&self) -> Range<usize> {
        0..self.replay.segments()
    }

    fn event_parts_at(&self, target: Target) -> Result<Range<usize>> {
        self.replay.segment_of(target).map(|segment| segment..segment + 1)
    }

    fn events_in(&self, parts: Range<usize>) -> Events {
        Box::new(self.replay.events_in(parts))
    }

    fn as_reader(&mut self) -> Option<&mut Reader> {
        Some(self)
    }
}
