//! Decodes a replay frame by frame, in the file's own schema.

use std::collections::BTreeMap;

use super::blocks::Blocks;
use super::position::Target;
use super::preload::{CHECKPOINT_WEIGHT, Preload, work_of_checkpoint};
use crate::codec::{FrameCoder, Meter};
use crate::diff::baseline::Baseline;
use crate::diff::delta::{Crossing, Delta, Step};
use crate::diff::differ::Differ;
use crate::file::past::PastEntry;
use crate::time::Stamp;
use crate::world::ids::UsedIds;
use crate::world::state::State;
use crate::{Error, ErrorKind, Event, Replay, Result, Schema};

/// A state that takes more than this gives its memory back when it is not needed.
const KEPT_BYTES: usize = 1 << 20;

pub(crate) struct Reader {
    pub replay: Replay,
    /// The world at the current frame, unless the caller holds that.
    pub state: State,
    holds_state: bool,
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
    preload: Preload,
}

struct Open {
    blocks: Blocks,
    frames: FrameCoder,
    /// Whether the checkpoint is yet to be accepted.
    is_at_start: bool,
    /// The events of a frame yet to come.
    events: Vec<Event>,
    used_ids: UsedIds,
}

impl Reader {
    pub fn new(replay: &Replay) -> Self {
        Self {
            replay: replay.clone(),
            state: State::new(replay.schema()),
            holds_state: true,
            at: None,
            current: Step::default(),
            next: Step::default(),
            peeked: false,
            open: None,
            upcoming: 0,
            gap: false,
            deferred: None,
            keeps_undo: false,
            undo: Delta::default(),
            meter: None,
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

    /// Does a piece of a checkpoint's work. True once [`advance`](Self::advance) has little to do.
    ///
    /// Once this has begun on a frame, only `advance` or `rewind` may follow.
    pub fn prepare(&mut self, budget: &mut u64) -> Result<bool> {
        if !self.peeked {
            if !self.find_next(None)? || self.open.as_ref().is_some_and(|open| !open.is_at_start) {
                return Ok(true);
            }
            let from_nothing = CHECKPOINT_WEIGHT * work_of(&self.next.delta);
            *budget = budget.saturating_sub(from_nothing.max(work_of_checkpoint(&self.state)));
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
        if self.upcoming <= segment {
            self.open = None;
            self.upcoming = segment;
            self.peeked = false;
            self.deferred = None;
        }
        Ok(())
    }

    fn is_on_the_way_to(&self, target: Target) -> Result<bool> {
        let segment = self.replay.segment_of(target)?;
        let is_within = |open: &Open| open.blocks.segment == segment && !open.is_at_start;
        Ok(self.open.as_ref().is_some_and(is_within) && self.at.is_some_and(|at| target.admits(at)))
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
        while self.at.is_none_or(|at| target != Target::Tick(at.tick)) {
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
                return Ok(false);
            }
            *budget = budget.saturating_sub(work_of(&self.next.delta));
            self.apply_next()?;
        }
        Ok(true)
    }

    fn open_upcoming(&mut self) {
        let mut blocks = Blocks::new(&self.replay, self.upcoming);
        blocks.meter.clone_from(&self.meter);
        let frames = FrameCoder::new(blocks.last);
        let used_ids = UsedIds::UNKNOWN;
        self.open = Some(Open { blocks, frames, is_at_start: true, events: Vec::new(), used_ids });
        self.upcoming += 1;
    }

    /// Decodes the open segment's next frame, if it has one.
    fn peek(&mut self, baseline: Option<Baseline<'_>>) -> Result<bool> {
        if let Some(open) = self.open.as_mut().filter(|_| !self.peeked) {
            let baseline = baseline.unwrap_or(Baseline::of(&self.state));
            match open.decode(&self.replay, baseline, &mut self.next) {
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

impl Open {
    fn decode(&mut self, replay: &Replay, baseline: Baseline<'_>, out: &mut Step) -> Result<bool> {
        let schema = replay.schema();
        if self.blocks.frames_left == 0 && !self.blocks.advance(replay)? {
            return Ok(false);
        }
        out.moment.clear();
        out.delta.clear();
        if self.is_at_start {
            self.decode_checkpoint(schema, &*baseline.to_state()?, out)?;
        } else {
            let (bits, nothing) = (&mut self.blocks.state, &Step::default());
            self.frames.code(bits, (schema, baseline), nothing, out, &mut |_| {})?;
            out.delta
                .arrivals
                .iter()
                .for_each(|Crossing { entity: info, .. }| self.used_ids.note(info.id));
        }
        let blocks = &mut self.blocks;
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
        self.read_past(baseline, out);
        Ok(true)
    }

    /// Gives the changes from `old`, though the file has those from an empty world.
    fn decode_checkpoint(&mut self, schema: &Schema, old: &State, out: &mut Step) -> Result<()> {
        let (bits, nothing, empty) = (&mut self.blocks.state, &Step::default(), State::new(schema));
        let by_view = self.frames.by_view(bits, schema.limits(), &[])?;
        let world = (schema, Baseline::of(&empty));
        if old.is_empty() {
            self.frames.code(bits, world, nothing, out, &mut |_| {})?;
            check_only_adds(&out.delta)?;
        } else {
            let mut changes = Delta::default();
            let mut differ = Differ::new(old, &mut changes);
            self.frames.code(bits, world, nothing, out, &mut |part| differ.take_additions(part))?;
            differ.take_additions(&mut out.delta);
            check_only_adds(&out.delta)?;
            let keys = out.delta.keys.drain(..).filter_map(|(key, gone)| Some((key, gone?)));
            differ.finish(&BTreeMap::from_iter(keys))?;
            out.delta = changes;
        }
        out.delta.mark_by_view(|entity| by_view.binary_search(&entity).is_ok());
        Ok(())
    }

    /// The file holds only what does not follow from the frame and the world before it.
    fn read_past(&mut self, before: Baseline<'_>, Step { moment, delta }: &mut Step) {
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

fn check_only_adds(checkpoint: &Delta) -> Result<()> {
    match checkpoint.relinks.len() + checkpoint.departures.len() + checkpoint.removed.len() {
        0 => Ok(()),
        _ => Err(Error::damaged("a checkpoint changes what an empty world does not have")),
    }
}
