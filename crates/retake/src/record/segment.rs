//! Codes the frames of one segment into blocks, and says when each should end.

use crate::codec::{Codec, Encoder, EventCoder, FrameCoder, write_checkpoint};
use crate::diff::baseline::Baseline;
use crate::diff::delta::{Delta, Moment, Step};
use crate::file::record::Block;
use crate::time::{SECOND, Stamp};
use crate::world::state::State;
use crate::{Entity, Result, Schema};

/// A player reads and checks a whole block within one frame.
const MAX_BLOCK_BYTES: usize = 256 << 10;

/// When a segment has earned the next checkpoint. All of these must be reached.
struct Ending {
    seconds: u64,
    /// What its changes weigh, in checkpoints and at the least. Fresh models code badly.
    checkpoints: u64,
    least: u64,
    /// Their bytes alone, in checkpoints, so that an early one costs a bounded share of the file.
    in_bytes: u64,
}

/// A seek decodes half a segment on average, so the older one is, the more a checkpoint may cost.
const ENDINGS: [Ending; 3] = [
    Ending { seconds: 0, checkpoints: 16, least: 64 << 10, in_bytes: 0 },
    Ending { seconds: 7, checkpoints: 3, least: 10 << 10, in_bytes: 2 },
    Ending { seconds: 30, checkpoints: 2, least: 0, in_bytes: 0 },
];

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

pub(super) struct SegmentCoder {
    pub frames: Box<FrameCoder>,
    events: EventCoder,
    state_bits: Encoder,
    event_bits: Encoder,
    first: Stamp,
    last: Stamp,
    /// The end of the block before.
    flushed: Stamp,
    block_frames: u64,
    block_eventful: u64,
    checkpoint_bytes: u64,
    checkpoint_weight: u64,
    bytes: u64,
    words: u64,
}

impl SegmentCoder {
    /// Starts with a checkpoint of `state`. `frames` lends its memory.
    pub fn start(
        mut frames: Box<FrameCoder>,
        state: &State,
        moment: &Moment,
        by_view: &[Entity],
    ) -> Result<Self> {
        let first = moment.stamp;
        frames.restart(first);
        let mut segment = Self {
            frames,
            events: EventCoder::new(Codec::Second, first),
            state_bits: Encoder::default(),
            event_bits: Encoder::default(),
            first,
            last: first,
            flushed: first,
            block_frames: 0,
            block_eventful: 0,
            checkpoint_bytes: 0,
            checkpoint_weight: 0,
            bytes: 0,
            words: 0,
        };
        let Self { frames, state_bits, .. } = &mut segment;
        let words = write_checkpoint(frames, state_bits, (state, moment), by_view)?;
        segment.end_frame(&state.schema, moment, words + state.len())?;
        segment.checkpoint_bytes = segment.block_bytes();
        segment.checkpoint_weight = segment.weight();
        Ok(segment)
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
        self.block_frames += 1;
        Ok(())
    }

    /// The most that the frames since the last block take.
    pub fn most_block_bytes(&self) -> u64 {
        (self.state_bits.most_bytes() + self.event_bits.most_bytes()) as u64
    }

    /// Roughly what they take.
    fn block_bytes(&self) -> u64 {
        (self.state_bits.len() + self.event_bits.len()) as u64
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
        let (events, state) = (self.event_bits.finish(), self.state_bits.finish());
        let block = Block {
            events: events.each_ref().map(|b| &b[..]),
            state: state.each_ref().map(|b| &b[..]),
            ..summary
        };
        let payload = block.payload(std::mem::replace(&mut self.flushed, self.last));
        self.bytes += payload.len() as u64;
        Some((payload, summary))
    }

    /// Bytes, plus the work of decoding, since numbers that code to nothing still cost a seek time.
    fn weight(&self) -> u64 {
        self.bytes + self.block_bytes() + self.words / 16
    }

    /// Whether a new checkpoint is worth its bytes.
    pub fn is_due(&self, pacing: &Pacing) -> bool {
        let (checkpoint, age) = (self.checkpoint_weight, self.last.time - self.first.time);
        let changes = self.weight().saturating_sub(checkpoint);
        let bytes = (self.bytes + self.block_bytes()).saturating_sub(self.checkpoint_bytes);
        let is_met = |rule: &Ending| {
            age >= rule.seconds * SECOND
                && changes >= (rule.checkpoints * checkpoint).max(rule.least)
                && bytes >= rule.in_bytes * self.checkpoint_bytes
        };
        ENDINGS.iter().any(is_met)
            || age >= pacing.segment_micros
            || self.bytes >= pacing.segment_bytes.saturating_add(checkpoint)
    }
}
