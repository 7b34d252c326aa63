//! Decodes a replay frame by frame, in the file's own schema.

use super::entrance::Workspace;
use super::position::Target;
use super::preload::{CHECKPOINT_WEIGHT, Preload, size_of_checkpoint};
use super::segment::OpenSegment;
use crate::codec::Meter;
use crate::diff::baseline::Baseline;
use crate::diff::delta::{Delta, Step};
use crate::time::{SECOND, Stamp};
use crate::world::state::State;
use crate::{Error, ErrorKind, Replay, Result};

/// A state that takes more than this gives its memory back when it is not needed.
const KEPT_BYTES: usize = 1 << 20;

/// A moment this far ahead is reached sooner from the checkpoint, by way of a waypoint.
const FAR_SECONDS: u64 = 8;

pub(crate) struct Reader {
    pub replay: Replay,
    /// The world at the current frame, unless the caller holds that.
    pub state: State,
    holds_state: bool,
    pub at: Option<Stamp>,
    /// The current frame. After a seek, its changes only say who entered.
    pub current: Box<Step>,
    /// The frame after it, if `peeked`: decoded, but not applied.
    next: Box<Step>,
    peeked: bool,
    open: Option<OpenSegment>,
    workspace: Workspace,
    /// The segment to open when `open` is absent or ends.
    upcoming: usize,
    /// Whether damage was passed since the current frame.
    gap: bool,
    /// Damage that a seek saw just past where it landed.
    deferred: Option<Error>,
    /// Whether the last seek ran out of budget. Going back for a waypoint would undo its work.
    is_seeking: bool,
    /// Whether `advance` fills `undo` with the way back to the frame before.
    pub keeps_undo: bool,
    pub undo: Delta,
    pub meter: Option<Meter>,
    pub is_checked: bool,
    preload: Preload,
}

impl Reader {
    pub fn new(replay: &Replay) -> Self {
        Self {
            replay: replay.clone(),
            state: State::new(replay.schema()),
            holds_state: true,
            at: None,
            current: Box::default(),
            next: Box::default(),
            peeked: false,
            open: None,
            workspace: Workspace::default(),
            upcoming: 0,
            gap: false,
            deferred: None,
            is_seeking: false,
            keeps_undo: false,
            undo: Delta::default(),
            meter: None,
            is_checked: false,
            preload: Preload::default(),
        }
    }

    /// Goes to just before a segment, with an empty world.
    pub fn rewind(&mut self, segment: usize) {
        self.state.clear();
        self.holds_state = true;
        self.at = None;
        self.open = None;
        self.upcoming = segment;
        self.peeked = false;
        self.gap = false;
        self.deferred = None;
    }

    pub fn refresh(&mut self) -> Result<bool> {
        let grown = self.replay.refresh();
        self.state.extend(self.replay.schema());
        grown
    }

    /// Moves to the next frame. False at the end. After damage, it goes on with the next segment.
    pub fn advance(&mut self) -> Result<bool> {
        if !self.find_next(None)? {
            return Ok(false);
        }
        self.apply_next().map(|()| true)
    }

    /// The frame that [`advance`](Self::advance) would move to, with the state before it.
    pub fn upcoming_step(&mut self) -> Result<Option<(&Step, &State)>> {
        Ok(self.find_next(None)?.then_some((&*self.next, &self.state)))
    }

    /// Does a piece of a checkpoint's work. True once [`advance`](Self::advance) has little to do.
    ///
    /// Once this has begun on a frame, only `advance` or `rewind` may follow.
    pub fn prepare(&mut self, budget: &mut u64) -> Result<bool> {
        if !self.peeked {
            if let work @ 1.. = self.decode_part()? {
                *budget = budget.saturating_sub(CHECKPOINT_WEIGHT * work as u64);
                return Ok(false);
            }
            if !self.find_next(None)? || self.open.as_ref().is_some_and(|open| !open.is_at_start) {
                return Ok(true);
            }
            // The parts are paid for. This is for comparing them with the state.
            let size = work_of(&self.next.delta).max(size_of_checkpoint(&self.state));
            *budget = budget.saturating_sub(size);
            self.preload.restart();
            return Ok(false);
        }
        if self.at.is_some() {
            return Ok(true);
        }
        self.preload.load(&mut self.next.delta, &mut self.state, budget).map_err(|error| {
            self.peeked = false;
            self.state.clear();
            self.abandon(error)
        })
    }

    /// Decodes a part of a checkpoint, if the next frame is one. Gives its entities and rows.
    fn decode_part(&mut self) -> Result<usize> {
        while self.deferred.is_none() {
            if let Some(open) = &mut self.open {
                let space = (&mut self.workspace, self.state.is_empty());
                match open.decode_part(&self.replay, space, &mut self.next) {
                    Ok(Some(work)) => return Ok(work),
                    Ok(None) => {}
                    Err(error) => return Err(self.abandon(error)),
                }
            }
            if self.upcoming >= self.replay.segments() {
                break;
            }
            self.open_upcoming();
        }
        Ok(0)
    }

    /// Like [`advance`](Self::advance), for a caller who holds the world and applies the frame.
    pub fn advance_from(&mut self, baseline: Baseline<'_>) -> Result<bool> {
        self.release_state();
        let found = self.find_next(Some(baseline))?;
        if found {
            self.accept_next();
        }
        Ok(found)
    }

    /// Leaves it to the caller to hold the world, until the next seek.
    pub fn release_state(&mut self) {
        match std::mem::replace(&mut self.holds_state, false) {
            true if self.state.bytes() > KEPT_BYTES => {
                self.state = State::new(self.replay.schema())
            }
            true => self.state.clear(),
            false => {}
        }
    }

    /// Copies the caller's world, if that spares a seek to `target` going back to the checkpoint.
    pub fn prepare_seek(&mut self, target: Target, baseline: Baseline<'_>) -> Result<()> {
        if !self.holds_state && self.is_on_the_way_to(target)? {
            let mut delta = Delta::default();
            self.state.diff(&*baseline.to_state()?, &mut delta);
            self.state.absorb(&mut delta, &mut ()).inspect_err(|_| self.state.clear())?;
            self.holds_state = true;
        }
        Ok(())
    }

    /// Passes over the damage between the current frame and the segment that has `tick`.
    pub fn skip_to_segment_of(&mut self, tick: u64) -> Result<()> {
        let segment = self.replay.segment_of(Target::Tick(tick))?;
        // With nothing in between, the segment is entered as playing would, perhaps by its bridge.
        let is_next = self.upcoming == segment
            && self.deferred.is_none()
            && self.open.as_ref().is_some_and(|open| open.blocks.has_ended());
        if self.upcoming <= segment && !is_next {
            self.open = None;
            self.upcoming = segment;
            self.peeked = false;
            self.deferred = None;
        }
        Ok(())
    }

    fn is_on_the_way_to(&self, target: Target) -> Result<bool> {
        let segment = self.replay.segment_of(target)?;
        let is_within = |open: &OpenSegment| open.blocks.segment == segment && !open.is_at_start;
        let Some((open, at)) = self.open.as_ref().filter(|open| is_within(open)).zip(self.at)
        else {
            return Ok(false);
        };
        let ticks = (FAR_SECONDS as f64 * self.replay.schema().tick_rate()) as u64;
        let far =
            Stamp { tick: at.tick.saturating_add(ticks), time: at.time + FAR_SECONDS * SECOND };
        let may_go_back = open.blocks.may_have_waypoints && self.may_hurry() && !self.is_seeking;
        Ok(target.admits(at) && !(may_go_back && target.admits(far)))
    }

    /// Whether a seek may pass over frames, which leaves no way back and no count of their bits.
    fn may_hurry(&self) -> bool {
        !self.keeps_undo && self.meter.is_none()
    }

    fn find_next(&mut self, baseline: Option<Baseline<'_>>) -> Result<bool> {
        self.deferred.take().map_or(Ok(()), Err)?;
        while !self.peek(baseline)? {
            if self.upcoming >= self.replay.segments() {
                return Ok(false);
            }
            self.open_upcoming();
        }
        Ok(true)
    }

    /// Goes toward `target`, spending `budget` in rows. True once it is there.
    pub fn seek(&mut self, target: Target, budget: &mut u64) -> Result<bool> {
        let segment = self.replay.segment_of(target)?;
        if !(self.holds_state && self.is_on_the_way_to(target)?) {
            self.rewind(segment);
            self.open_upcoming();
        }
        self.is_seeking = false;
        let (mut may_hurry, has_time) = (self.may_hurry(), *budget == u64::MAX);
        while self.at.is_none_or(|at| target != Target::Tick(at.tick)) {
            if self.at.is_some() && !self.peeked && std::mem::take(&mut may_hurry) {
                match self.hurry(target, has_time) {
                    Ok(()) => continue,
                    Err(error) if error.kind() == ErrorKind::Io => return Err(self.abandon(error)),
                    // The state is lost. Going frame by frame finds the last good one.
                    Err(_) => {
                        self.rewind(segment);
                        self.open_upcoming();
                        // A call that ended before the checkpoint would only be made again.
                        *budget = (*budget).max(1);
                    }
                }
            }
            match self.peek(None) {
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
                self.is_seeking = true;
                return Ok(false);
            }
            *budget = budget.saturating_sub(work_of(&self.next.delta));
            self.apply_next()?;
        }
        Ok(true)
    }

    /// Takes a waypoint toward `target` if it can, and then passes frames if it `has_time`.
    fn hurry(&mut self, target: Target, has_time: bool) -> Result<()> {
        let Some(open) = &mut self.open else { return Ok(()) };
        match open.jump((&self.replay, target), (&mut self.workspace, &self.state), &mut self.next)
        {
            Ok(true) => {
                self.state.apply(&self.next.delta, &mut ())?;
                self.accept_next();
                // A waypoint gives only the world of the frame before it, so no seek may stop there.
                self.advance()?;
            }
            Ok(false) => {}
            Err(error) => {
                // It may have left the checkpoint's block, so another try starts from the top.
                let (segment, error) = (open.blocks.segment, self.abandon(error));
                self.rewind(segment);
                return Err(error);
            }
        }
        if has_time { self.pass_frames(target) } else { Ok(()) }
    }

    /// Goes through the frames that are surely not past `target`, and stores each row only once.
    fn pass_frames(&mut self, target: Target) -> Result<()> {
        while let Some(open) = &mut self.open {
            let space = (&mut self.workspace, &mut self.state);
            match open.pass((&self.replay, target), space, &mut self.next) {
                Ok(true) => self.state.apply(&self.next.delta, &mut ())?,
                Ok(false) => break,
                Err(error) if error.kind() == ErrorKind::Io => {
                    return self.workspace.frames.catch_up(&mut self.state).and(Err(error));
                }
                Err(error) => return Err(error),
            }
            self.accept_next();
        }
        self.workspace.frames.catch_up(&mut self.state)
    }

    /// A segment that is still open has been read to its end.
    fn open_upcoming(&mut self) {
        let mut open = OpenSegment::new(&self.replay, self.upcoming, self.meter.clone());
        open.is_checked = self.is_checked;
        if let Some(before) = self.open.take() {
            open.follow(before);
        }
        self.open = Some(open);
        self.upcoming += 1;
    }

    /// Decodes the open segment's next frame, if it has one.
    fn peek(&mut self, baseline: Option<Baseline<'_>>) -> Result<bool> {
        if let Some(open) = self.open.as_mut().filter(|_| !self.peeked) {
            let baseline = baseline.unwrap_or(Baseline::of(&self.state));
            match open.decode(&self.replay, (&mut self.workspace, baseline), &mut self.next) {
                Ok(found) => self.peeked = found,
                Err(error) => return Err(self.abandon(error)),
            }
        }
        Ok(self.peeked)
    }

    /// Applies the frame that was peeked. After an error, the state is as it was.
    fn apply_next(&mut self) -> Result<()> {
        if self.keeps_undo {
            self.state.inverse_into(&self.next.delta, &mut self.undo);
        }
        if let Err(error) = self.state.apply(&self.next.delta, &mut ()) {
            self.peeked = false;
            // The state is half changed, so the last good frame is decoded again.
            let mut again = Self::new(&self.replay);
            if let Some(at) = self.at {
                again.seek(Target::Tick(at.tick), &mut { u64::MAX })?;
            }
            self.state = again.state;
            return Err(self.abandon(error));
        }
        self.accept_next();
        Ok(())
    }

    /// Makes the frame that was peeked the current one.
    fn accept_next(&mut self) {
        self.peeked = false;
        if let Some(open) = &mut self.open {
            open.is_at_start = false;
        }
        self.next.moment.gap |= std::mem::take(&mut self.gap);
        std::mem::swap(&mut self.current, &mut self.next);
        self.at = Some(self.current.moment.stamp);
    }

    /// Gives up the rest of the segment, unless the source may do better next time.
    fn abandon(&mut self, error: Error) -> Error {
        let Some(open) = &self.open else { return error };
        let error = open.blocks.blame(&self.replay, error, self.at.map(|at| at.tick));
        if error.kind() != ErrorKind::Io {
            self.open = None;
            self.gap = true;
        }
        error
    }
}

/// What a frame takes from a work budget.
pub(super) fn work_of(delta: &Delta) -> u64 {
    (1 + delta.arrivals.len() + delta.added.len() + delta.changed().len()) as u64
}
