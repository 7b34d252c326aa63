//! Reads the frames of a segment, whichever codec it names.

use super::decoder::Decoder;
use super::entities::Spill;
use super::first::FirstReader;
use super::frames::FrameCoder;
use super::version::Codec;
use crate::diff::baseline::Baseline;
use crate::diff::delta::{Delta, Step};
use crate::time::Stamp;
use crate::world::state::State;
use crate::{Entity, Limits, Result, Schema};

pub(crate) struct FrameReader(Frames);

enum Frames {
    First(Box<FirstReader>),
    Second(Box<FrameCoder>),
}

impl Default for FrameReader {
    fn default() -> Self {
        Self(Frames::Second(Box::default()))
    }
}

impl FrameReader {
    /// Goes on to a segment, and keeps what memory it can.
    pub fn restart(&mut self, codec: Codec, start: Stamp, bodies: &[usize]) {
        match (codec, &mut self.0) {
            (Codec::First, _) => self.0 = Frames::First(FirstReader::new(start).into()),
            (Codec::Second, Frames::Second(frames)) => frames.restart(start, bodies),
            (Codec::Second, Frames::First(_)) => {
                *self = Self::default();
                self.restart(codec, start, bodies);
            }
        }
    }

    /// Goes on to the frames after a checkpoint that lies apart, which only codec 2 has.
    pub fn restart_past_checkpoint(&mut self, schema: &Schema, start: Stamp, bodies: &[usize]) {
        if let Frames::First(_) = self.0 {
            *self = Self::default();
        }
        if let Frames::Second(frames) = &mut self.0 {
            frames.restart_past_checkpoint(schema, start, bodies);
        }
    }

    /// Reads who entered or left at the checkpoint. It comes first.
    pub fn by_view(&mut self, bits: &mut Decoder, limits: &Limits) -> Result<Vec<Entity>> {
        match &mut self.0 {
            Frames::First(frames) => frames.head.by_view(bits, limits, &[]),
            Frames::Second(frames) => frames.by_view(bits, limits, &[]),
        }
    }

    /// Adds a part of the checkpoint to `out`, and gives how many entities and rows it has. That
    /// is 0 if no part is left, or the codec has none.
    pub fn read_part(
        &mut self,
        bits: &mut Decoder,
        schema: &Schema,
        out: &mut Delta,
    ) -> Result<usize> {
        match &mut self.0 {
            Frames::First(_) => Ok(0),
            Frames::Second(frames) => frames.code_part(bits, schema, &Delta::default(), out),
        }
    }

    /// Reads what is left of the checkpoint, as the changes from an empty world.
    pub fn read_checkpoint(
        &mut self,
        bits: &mut Decoder,
        schema: &Schema,
        out: &mut Step,
        spill: Spill<'_>,
    ) -> Result<()> {
        while self.read_part(bits, schema, &mut out.delta)? > 0 {
            spill(&mut out.delta);
        }
        match &mut self.0 {
            Frames::First(frames) => {
                frames.read(bits, (schema, Baseline::of(&State::new(schema))), out, spill)
            }
            Frames::Second(frames) => frames.end_checkpoint(bits, schema, &Step::default(), out),
        }
    }

    /// Reads a waypoint's changes from the checkpoint that it has just read, which is `state`.
    pub fn read_waypoint(
        &mut self,
        bits: &mut Decoder,
        state: &State,
        out: &mut Step,
    ) -> Result<()> {
        match &mut self.0 {
            Frames::First(_) => Ok(()),
            Frames::Second(frames) => {
                frames.code_waypoint(bits, (&state.schema, state.len()), &Step::default(), out)
            }
        }
    }

    /// Like [`read`](Self::read), for a frame that a seek passes over. It may hold changed rows
    /// back, so that `state` is only right again after [`catch_up`](Self::catch_up).
    pub fn pass(&mut self, bits: &mut Decoder, state: &mut State, out: &mut Step) -> Result<()> {
        match &mut self.0 {
            Frames::First(_) => self.read(bits, (&state.schema, Baseline::of(state)), out),
            Frames::Second(frames) => frames.pass(bits, state, out),
        }
    }

    pub fn catch_up(&mut self, state: &mut State) -> Result<()> {
        match &mut self.0 {
            Frames::First(_) => Ok(()),
            Frames::Second(frames) => frames.catch_up(state),
        }
    }

    /// Reads a later frame into `out`, and does not apply it.
    #[inline]
    pub fn read(
        &mut self,
        bits: &mut Decoder,
        world: (&Schema, Baseline<'_>),
        out: &mut Step,
    ) -> Result<()> {
        match &mut self.0 {
            Frames::First(frames) => frames.read(bits, world, out, &mut |_| {}),
            Frames::Second(frames) => frames.read(bits, world, out),
        }
    }
}
