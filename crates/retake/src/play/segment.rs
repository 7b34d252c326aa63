//! Decodes the frames of one segment.

use super::blocks::Blocks;
use super::entrance::{Entrance, Workspace};
use super::position::Target;
use super::waypoint::{check_waypoint, read_waypoint};
use crate::codec::Meter;
use crate::diff::baseline::Baseline;
use crate::diff::delta::Step;
use crate::file::past::PastEntry;
use crate::file::preface::Bridge;
use crate::time::Stamp;
use crate::world::ids::UsedIds;
use crate::world::state::State;
use crate::{Error, Event, Replay, Result, Schema};

pub(super) struct OpenSegment {
    pub blocks: Blocks,
    /// Whether the checkpoint is yet to be accepted.
    pub is_at_start: bool,
    /// The segment before, if that was read to its end.
    before: Option<Box<Blocks>>,
    /// Known once the first frame has been begun.
    entrance: Option<Entrance>,
    /// Whether it checks that each way in gives what playing does.
    pub is_checked: bool,
    /// Whether its last frame was a checkpoint that lies apart, which waypoints start from.
    is_at_checkpoint: bool,
    /// The stamp that a waypoint has given, while its first frame is being decoded.
    waypoint_first: Option<Stamp>,
    /// The events of a frame yet to come.
    events: Vec<Event>,
    used_ids: UsedIds,
}

impl OpenSegment {
    pub fn new(replay: &Replay, segment: usize, meter: Option<Meter>) -> Self {
        let mut blocks = Blocks::new(replay, segment);
        blocks.meter = meter;
        Self {
            blocks,
            is_at_start: true,
            before: None,
            entrance: None,
            is_checked: false,
            is_at_checkpoint: false,
            waypoint_first: None,
            events: Vec::new(),
            used_ids: UsedIds::UNKNOWN,
        }
    }

    /// Lets it go on from a segment whose last frame is the baseline of its first.
    pub fn follow(&mut self, before: Self) {
        self.before = Some(before.blocks.into());
    }

    /// Gets to the bits of the next frame. False at the end of the segment.
    ///
    /// It empties `out`, unless that has some parts of the checkpoint already.
    #[inline]
    fn begin(&mut self, replay: &Replay, space: &mut Workspace, out: &mut Step) -> Result<bool> {
        let blocks = &mut self.blocks;
        if blocks.frames_left == 0 && !blocks.advance(replay)? {
            return Ok(false);
        }
        if !self.is_at_start || self.entrance.is_none() {
            out.moment.clear();
            out.delta.clear();
        }
        if self.entrance.is_none() {
            let blocks = (blocks, self.before.take());
            self.entrance = Some(Entrance::new(blocks, replay.schema(), space, self.is_checked)?);
        }
        Ok(true)
    }

    /// Decodes a part of the checkpoint, which [`decode`](Self::decode) then finishes against a
    /// world that `is_empty` or not. Gives how many entities and rows that is: 0 if no part is left,
    /// and nothing at the end of the segment.
    pub fn decode_part(
        &mut self,
        replay: &Replay,
        (space, is_empty): (&mut Workspace, bool),
        out: &mut Step,
    ) -> Result<Option<usize>> {
        if !self.begin(replay, space, out)? {
            return Ok(None);
        }
        let blocks = (&mut self.blocks, replay.schema());
        let entrance = self.entrance.as_mut();
        entrance.map(|entrance| entrance.decode_part(blocks, (space, is_empty), out)).transpose()
    }

    /// Decodes the next frame, as the changes from `baseline`. False at the end of the segment.
    pub fn decode(
        &mut self,
        replay: &Replay,
        (space, baseline): (&mut Workspace, Baseline<'_>),
        out: &mut Step,
    ) -> Result<bool> {
        if !self.begin(replay, space, out)? {
            return Ok(false);
        }
        let schema = replay.schema();
        if let Some(entrance) = self.entrance.as_mut().filter(|_| self.is_at_start) {
            self.is_at_checkpoint =
                entrance.decode((&mut self.blocks, schema), (space, baseline), out)?;
        } else {
            self.pass_waypoint(schema, space, baseline)?;
            space.frames.read(&mut self.blocks.state, (schema, baseline), out)?;
        }
        self.end_frame(schema, baseline, out).map(|()| true)
    }

    /// Goes from the checkpoint, which is `state`, to the last waypoint before `target`. False if
    /// it is not at the checkpoint, or there is none.
    pub fn jump(
        &mut self,
        (replay, target): (&Replay, Target),
        (space, state): (&mut Workspace, &State),
        out: &mut Step,
    ) -> Result<bool> {
        if !self.is_at_checkpoint || !self.blocks.skip_to_waypoint(target)? {
            return Ok(false);
        }
        self.is_at_checkpoint = false;
        self.events.clear();
        self.begin(replay, space, out)?;
        let (Some(waypoint), Some(frames)) = (&self.blocks.waypoint, &mut space.checkpoints) else {
            return Err(Error::damaged("a segment changed while it was read"));
        };
        read_waypoint(frames, (waypoint, self.blocks.entered), state, out).map(|()| true)
    }

    /// Starts the models afresh if the next frame is a waypoint's.
    #[inline]
    fn pass_waypoint(
        &mut self,
        schema: &Schema,
        space: &mut Workspace,
        baseline: Baseline<'_>,
    ) -> Result<()> {
        self.is_at_checkpoint = false;
        let Blocks { waypoint, entered, entry, preface, .. } = &mut self.blocks;
        let Some(waypoint) = waypoint.take() else { return Ok(()) };
        space.frames.restart_past_checkpoint(schema, *entered, &preface.bodies);
        self.used_ids = UsedIds::UNKNOWN;
        self.waypoint_first = Some(waypoint.first);
        match preface.bridge.as_ref().filter(|_| self.is_checked) {
            Some(Bridge { checkpoint, .. }) => {
                check_waypoint((checkpoint, entry.first), (&waypoint, *entered), schema, baseline)
            }
            None => Ok(()),
        }
    }

    /// Decodes the next frame, unless it may lie past `target`. `state` is only right again once
    /// `out` is applied and the workspace's frames have caught it up.
    pub fn pass(
        &mut self,
        (replay, target): (&Replay, Target),
        (space, state): (&mut Workspace, &mut State),
        out: &mut Step,
    ) -> Result<bool> {
        let Blocks { last, frames_left, .. } = self.blocks;
        let is_there = frames_left == 0 && target == Target::Tick(last.tick);
        if self.is_at_start || is_there || !self.begin(replay, space, out)? {
            return Ok(false);
        }
        // Each frame after it in the block takes up a tick.
        let Blocks { last, frames_left, .. } = self.blocks;
        if !target.admits(Stamp { tick: last.tick.saturating_sub(frames_left - 1), ..last }) {
            return Ok(false);
        }
        if self.blocks.waypoint.is_some() {
            space.frames.catch_up(state)?;
        }
        self.pass_waypoint(replay.schema(), space, Baseline::of(state))?;
        space.frames.pass(&mut self.blocks.state, state, out)?;
        self.end_frame(replay.schema(), Baseline::of(state), out).map(|()| true)
    }

    /// Adds what the block has for a frame besides its state.
    fn end_frame(&mut self, schema: &Schema, baseline: Baseline<'_>, out: &mut Step) -> Result<()> {
        if let Some(first) = self.waypoint_first.take() {
            if first != out.moment.stamp {
                return Err(Error::damaged("a waypoint does not have its first frame's stamp"));
            }
        } else if !self.is_at_start {
            out.delta.arrivals.iter().for_each(|arrival| self.used_ids.note(arrival.entity.id));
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
