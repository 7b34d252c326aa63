//! Decodes a replay frame by frame, in the file's own schema.

use super::blocks::Blocks;
use super::position::Target;
use super::rerun::Rerunning;
use crate::codec::{FrameCoder, Meter};
use crate::file::past::PastEntry;
use crate::time::Stamp;
use crate::world::delta::{Delta, Step};
use crate::world::ids::UsedIds;
use crate::world::state::State;
use crate::{Entity, Error, ErrorKind, Event, Replay, Result};

pub(crate) struct Reader {
    pub replay: Replay,
    /// The world at the current frame.
    pub state: State,
    pub at: Option<Stamp>,
    /// The current frame. After a seek, its changes only say who entered.
    pub current: Step,
    /// The frame after it, if `peeked`: decoded, but not applied.
    next: Step,
    peeked: bool,
    open: Option<Open>,
    /// The segment to open when `open` is absent or ends.
    upcoming: usize,
    /// Whether damage was passed since the current frame.
    gap: bool,
    /// Damage that a seek saw just past where it landed.
    deferred: Option<Error>,
    /// Whether `advance` fills `undo` with the way back to the frame before.
    pub keeps_undo: bool,
    pub undo: Delta,
    pub meter: Option<Meter>,
    /// If present, the frames are made by the game's rules, and are in its schema.
    pub(super) rerun: Option<Box<Rerunning>>,
}

struct Open {
    blocks: Blocks,
    frames: FrameCoder,
    /// Present until the checkpoint has been applied: who entered or left at it.
    by_view: Option<Vec<Entity>>,
    /// The events of a frame yet to come.
    events: Vec<Event>,
    used_ids: UsedIds,
}

impl Reader {
    pub fn new(replay: &Replay) -> Self {
        let (at, current, next, peeked, open, upcoming, gap, deferred) = Default::default();
        let (replay, state) = (replay.clone(), State::new(replay.schema()));
        let (keeps_undo, undo, meter) = Default::default();
        Self {
            replay,
            state,
            at,
            current,
            next,
            peeked,
            open,
            upcoming,
            gap,
            deferred,
            keeps_undo,
            undo,
            meter,
            rerun: None,
        }
    }

    /// Goes to just before a segment, with an empty world.
    pub fn rewind(&mut self, segment: usize) {
        self.state.clear();
        self.at = None;
        if let Some(rerun) = &mut self.rerun {
            rerun.file.rewind(segment);
            (rerun.ahead, rerun.start) = (false, None);
            return;
        }
        (self.open, self.upcoming, self.peeked, self.gap, self.deferred) =
            (None, segment, false, false, None);
    }

    pub fn refresh(&mut self) -> Result<bool> {
        if let Some(rerun) = &mut self.rerun {
            let grown = rerun.file.refresh();
            self.replay = rerun.file.replay.clone();
            return grown;
        }
        let grown = self.replay.refresh();
        self.state.extend(self.replay.schema());
        grown
    }

    /// Moves to the next frame. False at the end. After damage, it goes on with the next segment.
    pub fn advance(&mut self) -> Result<bool> {
        if let Some(moved) = self.with_rerun(Self::advance_rerun) {
            return moved;
        }
        self.deferred.take().map_or(Ok(()), Err)?;
        while !self.peek()? {
            if self.upcoming >= self.replay.segments() {
                return Ok(false);
            }
            self.open_upcoming();
        }
        self.accept(true).map(|()| true)
    }

    /// Goes toward `target`, spending `budget` in rows. True once it is there.
    pub fn seek(&mut self, target: Target, budget: &mut u64) -> Result<bool> {
        let segment = self.replay.segment_of(target)?;
        if let Some(there) = self.with_rerun(|this, rerun| this.seek_rerun(rerun, target, budget)) {
            return there;
        }
        let within = self
            .open
            .as_ref()
            .is_some_and(|open| open.blocks.segment == segment && open.by_view.is_none());
        if !(within && self.at.is_some_and(|at| target.admits(at))) {
            self.rewind(segment);
            self.open_upcoming();
        }
        while self.at.is_none_or(|at| target != Target::Tick(at.tick)) {
            match self.peek() {
                Ok(true) if target.admits(self.next.moment.stamp) => {}
                Ok(_) => break,
                Err(error)
                    if error.kind() == ErrorKind::Damaged
                        && self.at.is_some_and(|at| target == Target::Time(at.time)) =>
                {
                    self.deferred = Some(error);
                    break;
                }
                Err(error) => return Err(error),
            }
            if *budget == 0 {
                return Ok(false);
            }
            *budget = budget.saturating_sub(work_of(&self.next.delta));
            self.accept(false)?;
        }
        Ok(true)
    }

    /// Goes to the frame with this stamp, or to before the first, unless it is there.
    pub fn return_to(&mut self, stamp: Option<Stamp>) -> Result<()> {
        match stamp {
            _ if stamp == self.at && stamp.is_some() => {}
            Some(stamp) => _ = self.seek(Target::Tick(stamp.tick), &mut { u64::MAX })?,
            None => self.rewind(0),
        }
        Ok(())
    }

    fn open_upcoming(&mut self) {
        let mut blocks = Blocks::new(&self.replay, self.upcoming);
        blocks.meter.clone_from(&self.meter);
        let frames = FrameCoder::new(blocks.last);
        let (by_view, used_ids) = (Some(Vec::new()), UsedIds::UNKNOWN);
        self.open = Some(Open { blocks, frames, by_view, events: Vec::new(), used_ids });
        self.upcoming += 1;
    }

    /// Decodes the open segment's next frame, if it has one.
    fn peek(&mut self) -> Result<bool> {
        if let Some(open) = self.open.as_mut().filter(|_| !self.peeked) {
            match open.decode(&self.replay, &self.state, &mut self.next) {
                Ok(found) => self.peeked = found,
                Err(error) => return Err(self.abandon(error)),
            }
        }
        Ok(self.peeked)
    }

    /// Applies the frame that was peeked. A checkpoint's changes are worked out only if `wanted`.
    fn accept(&mut self, wanted: bool) -> Result<()> {
        self.peeked = false;
        if let Some(by_view) = self.open.as_mut().and_then(|open| open.by_view.take()) {
            self.take_checkpoint(wanted, &by_view).map_err(|e| self.abandon(e))?;
        } else if let Err(error) = self.apply_next() {
            // The state is half changed, so the last good frame is decoded again.
            let mut again = Self::new(&self.replay);
            again.return_to(self.at)?;
            self.state = again.state;
            return Err(self.abandon(error));
        }
        self.next.moment.gap |= std::mem::take(&mut self.gap);
        std::mem::swap(&mut self.current, &mut self.next);
        self.at = Some(self.current.moment.stamp);
        Ok(())
    }

    /// After an error, the state is as it was.
    fn take_checkpoint(&mut self, wanted: bool, by_view: &[Entity]) -> Result<()> {
        let entered_or_left = |entity| by_view.binary_search(&entity).is_ok();
        if self.state.is_empty() {
            self.next.delta.mark_by_view(entered_or_left);
            return self.apply_next().inspect_err(|_| self.state.clear());
        }
        let mut fresh = State::new(self.replay.schema());
        fresh.apply(&self.next.delta, &mut ())?;
        if wanted {
            self.state.diff(&fresh, &mut self.next.delta);
        }
        self.next.delta.mark_by_view(entered_or_left);
        self.note_undo();
        // Rows that stay where the player's world has them are found without a look-up.
        if !wanted || self.state.apply(&self.next.delta, &mut ()).is_err() {
            self.state = fresh;
        }
        Ok(())
    }

    fn apply_next(&mut self) -> Result<()> {
        self.note_undo();
        self.state.apply(&self.next.delta, &mut ())
    }

    fn note_undo(&mut self) {
        if self.keeps_undo {
            self.undo = self.state.inverse(&self.next.delta);
        }
    }

    /// Gives up the rest of the segment, unless the source may do better next time.
    fn abandon(&mut self, error: Error) -> Error {
        let Some(open) = &self.open else { return error };
        let error = open.blocks.blame(&self.replay, error, self.at.map(|at| at.tick));
        if error.kind() != ErrorKind::Io {
            (self.open, self.gap) = (None, true);
        }
        error
    }
}

/// What a frame takes from a work budget.
pub(super) fn work_of(delta: &Delta) -> u64 {
    (1 + delta.arrivals.len() + delta.added.len() + delta.changed.len()) as u64
}

impl Open {
    fn decode(&mut self, replay: &Replay, state: &State, out: &mut Step) -> Result<bool> {
        let (blocks, schema) = (&mut self.blocks, replay.schema());
        if blocks.frames_left == 0 && !blocks.advance(replay)? {
            return Ok(false);
        }
        out.moment.clear();
        out.delta.clear();
        if let Some(by_view) = &mut self.by_view {
            *by_view = self.frames.by_view(&mut blocks.state, schema.limits(), &[])?;
            let empty = if state.is_empty() { state } else { &State::new(schema) };
            self.frames.code(&mut blocks.state, empty, &Step::default(), out)?;
        } else {
            self.frames.code(&mut blocks.state, state, &Step::default(), out)?;
        }
        blocks.frames_left -= 1;
        let stamp = out.moment.stamp;
        if self.events.is_empty() {
            blocks.read_events(schema, &mut self.events)?;
        }
        if self.events.first().is_some_and(|event| event.stamp == stamp) {
            std::mem::swap(&mut self.events, &mut out.moment.events);
        }
        while let Some((_, meta)) = blocks.meta.pop_front_if(|(tick, _)| *tick <= stamp.tick) {
            out.moment.meta.merge(&meta);
        }
        let ends_wrong =
            blocks.frames_left == 0 && (stamp != blocks.last || !self.events.is_empty());
        if ends_wrong || stamp.tick > blocks.last.tick || stamp.time > blocks.last.time {
            return Err(Error::damaged("a block's frames do not match its head"));
        }
        self.read_past(state, out);
        Ok(true)
    }

    /// The file holds only what does not follow from the frame and the world before it.
    fn read_past(&mut self, before: &State, Step { moment, delta }: &mut Step) {
        delta.arrivals.iter().for_each(|(info, _)| self.used_ids.note(info.id));
        let is_due = |(tick, _): &mut (u64, PastEntry)| *tick <= moment.stamp.tick;
        while let Some((_, entry)) = self.blocks.past.pop_front_if(is_due) {
            match entry {
                PastEntry::Ids(used_ids) => self.used_ids = used_ids,
                PastEntry::Gone(info) => moment.gone.push(info),
            }
        }
        moment.used_ids = self.used_ids;
        moment.settle_gone(|entity| delta.departs(entity).then(|| before.info(entity))?);
    }
}
