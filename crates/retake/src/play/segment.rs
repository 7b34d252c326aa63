//! Decodes the frames of one segment.

use std::collections::BTreeMap;

use super::blocks::Blocks;
use super::position::Target;
use crate::codec::{Decoder, FrameReader, Meter};
use crate::diff::baseline::Baseline;
use crate::diff::delta::{Delta, Step};
use crate::diff::differ::Differ;
use crate::file::past::PastEntry;
use crate::time::Stamp;
use crate::world::ids::UsedIds;
use crate::world::state::State;
use crate::{Entity, Error, Event, Replay, Result, Schema};

pub(super) struct OpenSegment {
    pub blocks: Blocks,
    /// Whether the checkpoint is yet to be accepted.
    pub is_at_start: bool,
    /// Who entered or left at the checkpoint, once that has been begun.
    by_view: Option<Vec<Entity>>,
    /// The events of a frame yet to come.
    events: Vec<Event>,
    used_ids: UsedIds,
}

/// Memory that passes from one segment to the next.
#[derive(Default)]
pub(super) struct Workspace {
    frames: FrameReader,
    /// A part of a checkpoint, while it is compared with the world.
    part: Step,
}

impl OpenSegment {
    pub fn new(replay: &Replay, segment: usize, meter: Option<Meter>) -> Self {
        let mut blocks = Blocks::new(replay, segment);
        blocks.meter = meter;
        Self {
            blocks,
            is_at_start: true,
            by_view: None,
            events: Vec::new(),
            used_ids: UsedIds::UNKNOWN,
        }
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
        if !self.is_at_start || self.by_view.is_none() {
            out.moment.clear();
            out.delta.clear();
        }
        if self.by_view.is_none() {
            let Workspace { frames, part } = space;
            part.moment.clear();
            part.delta.clear();
            frames.restart(blocks.codec, blocks.entry.first);
            self.by_view = Some(frames.by_view(&mut blocks.state, replay.schema().limits())?);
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
        let out = if is_empty { &mut out.delta } else { &mut space.part.delta };
        space.frames.read_part(&mut self.blocks.state, replay.schema(), out).map(Some)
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
        let (schema, bits) = (replay.schema(), &mut self.blocks.state);
        if self.is_at_start {
            space.decode_checkpoint(bits, schema, &*baseline.to_state()?, out)?;
            let by_view = self.by_view.as_deref().unwrap_or_default();
            out.delta.mark_by_view(|entity| by_view.binary_search(&entity).is_ok());
        } else {
            space.frames.read(bits, (schema, baseline), out)?;
        }
        self.end_frame(schema, baseline, out).map(|()| true)
    }

    /// Decodes the next frame, unless it may lie past `target`. `state` is only right again once
    /// `out` is applied and the workspace has [caught it up](Workspace::catch_up).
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
        space.frames.pass(&mut self.blocks.state, state, out)?;
        self.end_frame(replay.schema(), Baseline::of(state), out).map(|()| true)
    }

    /// Adds what the block has for a frame besides its state.
    fn end_frame(&mut self, schema: &Schema, baseline: Baseline<'_>, out: &mut Step) -> Result<()> {
        if !self.is_at_start {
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

impl Workspace {
    /// Gives `state` what the frames that were [passed](OpenSegment::pass) have held back.
    pub fn catch_up(&mut self, state: &mut State) -> Result<()> {
        self.frames.catch_up(state)
    }

    /// Gives the changes from `old`, though the file has those from an empty world.
    fn decode_checkpoint(
        &mut self,
        bits: &mut Decoder,
        schema: &Schema,
        old: &State,
        out: &mut Step,
    ) -> Result<()> {
        if old.is_empty() {
            self.frames.read_checkpoint(bits, schema, out, &mut |_| {})?;
            return check_only_adds(&out.delta);
        }
        let (Self { frames, part }, mut differ) = (self, Differ::new(old, &mut out.delta));
        frames.read_checkpoint(bits, schema, part, &mut |part| differ.take_additions(part))?;
        differ.take_additions(&mut part.delta);
        check_only_adds(&part.delta)?;
        let keys = part.delta.keys.drain(..).filter_map(|(key, gone)| Some((key, gone?)));
        differ.finish(&BTreeMap::from_iter(keys))?;
        std::mem::swap(&mut out.moment, &mut part.moment);
        Ok(())
    }
}

fn check_only_adds(checkpoint: &Delta) -> Result<()> {
    match checkpoint.relinks.len() + checkpoint.departures.len() + checkpoint.removed.len() {
        0 => Ok(()),
        _ => Err(Error::damaged("a checkpoint changes what an empty world does not have")),
    }
}
