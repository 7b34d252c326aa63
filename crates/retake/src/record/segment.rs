//! Codes the frames of one segment into blocks, and says when each should end.

use super::ending::{ENDINGS, Ending, Progress, SECONDS_WITH_WAYPOINTS, WAYPOINT};
use super::waypoints::Waypoints;
use crate::codec::{Codec, Encoder, EventCoder, FrameCoder, write_checkpoint};
use crate::diff::baseline::Baseline;
use crate::diff::delta::{Delta, Moment, Step};
use crate::file::preface::{Bridge, Preface, Streams, Waypoint, borrowed, bytes_of};
use crate::file::record::Block;
use crate::time::{SECOND, Stamp};
use crate::world::state::State;
use crate::{Entity, Result, Schema};

/// A player reads and checks a whole block within one frame.
const MAX_BLOCK_BYTES: usize = 256 << 10;

/// A bridge is only worth its bytes beside a checkpoint with this many times as many.
const BRIDGES_TO_A_CHECKPOINT: u64 = 8;

/// When blocks and segments end.
#[derive(Clone, Copy)]
pub(crate) struct Pacing {
    pub block_micros: u64,
    pub segment_micros: u64,
    /// A ring can only drop whole segments, so it bounds their changes.
    pub segment_bytes: u64,
}

impl Default for Pacing {
    fn default() -> Self {
        Self { block_micros: SECOND, segment_micros: 300 * SECOND, segment_bytes: u64::MAX }
    }
}

impl Pacing {
    /// A ring does not, and is mostly played from where it is sought.
    fn keeps_every_segment(&self) -> bool {
        self.segment_bytes == u64::MAX
    }
}

/// The most that a frame can code to. At its worst, the coder takes under twice what memory does.
pub(super) fn most_bytes_of_step(moment: &Moment, delta: &Delta) -> u64 {
    let infos = delta.arrivals.iter().map(|it| &it.entity).chain(&delta.relinks);
    let names = infos.map(|info| info.words() + 8);
    let keys = delta.keys.iter().map(|(key, _)| key.name.len() / 8 + 4);
    let rows = delta.added.len() + delta.changed().len() + delta.removed.len();
    let words = delta.words() + rows + delta.departures.len() + names.chain(keys).sum::<usize>();
    16 * (words + moment_words(moment)) as u64
}

/// The same for a checkpoint.
pub(super) fn most_bytes_of_world(state: &State, moment: &Moment) -> u64 {
    2 * state.bytes() as u64 + 16 * (4 * state.gone.len() + moment_words(moment)) as u64
}

fn moment_words(moment: &Moment) -> usize {
    let events: usize = moment.events.iter().map(|event| event.words.len() + 3).sum();
    4 + events + moment.teleported.len() + moment.stale.len()
}

/// What a segment leaves to the next.
#[derive(Default)]
pub(super) struct Handover {
    /// It lends its memory.
    frames: Box<FrameCoder>,
    bodies: Vec<usize>,
    /// The checksum of its last block, and the next frame as it would have coded it.
    bridge: Option<(u32, Streams)>,
}

pub(super) struct SegmentCoder {
    frames: Box<FrameCoder>,
    events: EventCoder,
    state_bits: Encoder,
    event_bits: Encoder,
    /// Until the first block has taken it.
    preface: Vec<u8>,
    bodies: Vec<usize>,
    /// Whether its later blocks say if they have a waypoint, and what it makes those with, until
    /// one has been too large.
    is_bridged: bool,
    waypoints: Option<Waypoints>,
    /// The changes of the one that the next block starts with, and that block's first stamp.
    waypoint: Option<Streams>,
    block_first: Stamp,
    /// How far it had got at its last way in.
    entered: Progress,
    first: Stamp,
    last: Stamp,
    /// The end of the block before.
    flushed: Stamp,
    block_frames: u64,
    block_eventful: u64,
    checkpoint: Progress,
    bytes: u64,
    words: u64,
}

impl SegmentCoder {
    /// Starts with a checkpoint of `state`.
    pub fn start(
        Handover { mut frames, bodies, bridge }: Handover,
        state: &State,
        moment: &Moment,
        by_view: &[Entity],
    ) -> Result<Self> {
        let first = moment.stamp;
        frames.restart(first, &bodies);
        let mut segment = Self {
            frames,
            events: EventCoder::new(Codec::Second, first),
            state_bits: Encoder::default(),
            event_bits: Encoder::default(),
            preface: Vec::new(),
            bodies: bodies.clone(),
            is_bridged: bridge.is_some(),
            waypoints: bridge
                .as_ref()
                .and_then(|_| Waypoints::from_checkpoint(state, moment, by_view)),
            waypoint: None,
            block_first: first,
            entered: Progress::default(),
            first,
            last: first,
            flushed: first,
            block_frames: 0,
            block_eventful: 0,
            checkpoint: Progress::default(),
            bytes: 0,
            words: 0,
        };
        let Self { frames, state_bits, .. } = &mut segment;
        let words = write_checkpoint(frames, state_bits, (state, moment), by_view)?;
        let bridge = bridge.map(|(after, changes)| {
            frames.restart_past_checkpoint(&state.schema, first, &bodies);
            Bridge { after, changes, checkpoint: std::mem::take(state_bits).finish() }
        });
        let preface = Preface { bodies, bridge };
        if !preface.is_empty() {
            preface.put(&mut segment.preface);
        }
        segment.end_frame(&state.schema, moment, words + state.len())?;
        segment.checkpoint = segment.progress();
        segment.entered = segment.checkpoint;
        Ok(segment)
    }

    /// The number that names its codec, until it has given a block.
    pub fn codec_number(&self) -> u64 {
        Codec::Second.number(!self.preface.is_empty())
    }

    /// Ends it. The next segment starts with `step`, which follows `state` and the block that has
    /// the checksum `after`.
    pub fn hand_over(
        mut self,
        (state, step): (&State, &Step),
        after: u32,
        pacing: &Pacing,
    ) -> Result<Handover> {
        // The last checkpoint stands for the next, and counting words spares coding a large frame.
        let most_bytes = self.checkpoint.bytes / BRIDGES_TO_A_CHECKPOINT;
        let is_small =
            step.delta.words() as u64 * BRIDGES_TO_A_CHECKPOINT <= state.bytes() as u64 / 8;
        let mut bridge = None;
        if is_small && pacing.keeps_every_segment() {
            self.frames.write(&mut self.state_bits, (&state.schema, Baseline::of(state)), step)?;
            let changes = self.state_bits.finish();
            bridge = (bytes_of(&changes) <= most_bytes).then_some((after, changes));
        }
        Ok(Handover { bodies: self.frames.choose_bodies(), bridge, frames: self.frames })
    }

    /// Codes a frame that follows `state`.
    pub fn push(&mut self, state: &State, step: &Step) -> Result<()> {
        self.frames.write(&mut self.state_bits, (&state.schema, Baseline::of(state)), step)?;
        self.end_frame(&state.schema, &step.moment, step.delta.words() + step.delta.arrivals.len())
    }

    /// Codes the events of a frame whose state had so many `words`.
    fn end_frame(&mut self, schema: &Schema, moment: &Moment, words: usize) -> Result<()> {
        if !moment.events.is_empty() {
            self.events.code(&mut self.event_bits, schema, &moment.events, &mut Vec::new())?;
            self.block_eventful += 1;
        }
        self.words += (4 + words + moment.events.len() + moment.stale.len()) as u64;
        self.last = moment.stamp;
        if self.block_frames == 0 {
            self.block_first = moment.stamp;
        }
        self.block_frames += 1;
        Ok(())
    }

    /// The most that the frames since the last block take.
    pub fn most_block_bytes(&self) -> u64 {
        let waypoint = self.waypoint.as_ref().map_or(0, |changes| bytes_of(changes) + 32);
        waypoint
            + (self.preface.len() + self.state_bits.most_bytes() + self.event_bits.most_bytes())
                as u64
    }

    /// Roughly what they take.
    fn block_bytes(&self) -> u64 {
        (self.preface.len() + self.state_bits.len() + self.event_bits.len()) as u64
    }

    pub fn block_is_due(&self, pacing: &Pacing) -> bool {
        self.last.time - self.flushed.time >= pacing.block_micros.min(pacing.segment_micros)
            || self.block_frames == Block::MAX_FRAMES
            || self.block_bytes() >= pacing.segment_bytes.min(MAX_BLOCK_BYTES as u64)
    }

    /// The payload of a block with the frames since the last, if there are any.
    pub fn take_block(&mut self) -> Option<(Vec<u8>, Block<'static>)> {
        if self.block_frames == 0 {
            return None;
        }
        let (frames, eventful) =
            (std::mem::take(&mut self.block_frames), std::mem::take(&mut self.block_eventful));
        let summary =
            Block { frames, last: self.last, eventful, events: [&[]; 2], state: [&[]; 2] };
        let (events, mut state) = (self.event_bits.finish(), self.state_bits.finish());
        if self.is_bridged && self.preface.is_empty() {
            let waypoint =
                self.waypoint.take().map(|changes| Waypoint { first: self.block_first, changes });
            Waypoint::put(waypoint.as_ref(), self.flushed, &mut self.preface);
        }
        state[1].splice(..0, std::mem::take(&mut self.preface));
        let block = Block { events: borrowed(&events), state: borrowed(&state), ..summary };
        let payload = block.payload(std::mem::replace(&mut self.flushed, self.last));
        self.bytes += payload.len() as u64;
        Some((payload, summary))
    }

    fn progress(&self) -> Progress {
        let bytes = self.bytes + self.block_bytes();
        Progress { time: self.last.time, bytes, weight: bytes + self.words / 16 }
    }

    /// Whether it goes on after the block that ended with `state`, perhaps from a new waypoint.
    pub fn goes_on(&mut self, state: &State, pacing: &Pacing) -> Result<bool> {
        let age = self.last.time - self.first.time;
        if age >= pacing.segment_micros
            || self.bytes >= pacing.segment_bytes.saturating_add(self.checkpoint.weight)
        {
            return Ok(false);
        }
        let (checkpoint, now) = (self.checkpoint, self.progress());
        let has_earned = |rule: &Ending, since| rule.is_reached(checkpoint, [since, now]);
        if let Some(waypoints) = &self.waypoints {
            if !has_earned(&WAYPOINT, self.entered) {
                let is_old = ENDINGS.iter().any(|rule| has_earned(rule, self.entered));
                return Ok(!is_old);
            }
            let changes =
                (age < SECONDS_WITH_WAYPOINTS * SECOND).then(|| waypoints.code(state, self.last));
            let changes = changes.transpose()?.flatten();
            if let Some(changes) = changes.filter(|it| 2 * bytes_of(it) <= self.checkpoint.bytes) {
                self.start_waypoint(&state.schema, changes);
                return Ok(true);
            }
            self.waypoints = None;
            if self.entered.time > self.first.time {
                return Ok(false);
            }
        }
        let is_due = ENDINGS.iter().any(|rule| has_earned(rule, self.checkpoint));
        Ok(!is_due)
    }

    fn start_waypoint(&mut self, schema: &Schema, changes: Streams) {
        self.frames.restart_past_checkpoint(schema, self.last, &self.bodies);
        self.events = EventCoder::new(Codec::Second, self.last);
        self.state_bits = Encoder::default();
        self.event_bits = Encoder::default();
        self.entered = self.progress();
        self.entered.bytes += bytes_of(&changes);
        self.entered.weight += bytes_of(&changes);
        self.waypoint = Some(changes);
    }

    /// Whether no frame has come since a waypoint.
    pub fn is_at_waypoint(&self) -> bool {
        self.waypoint.is_some() && self.block_frames == 0
    }
}
