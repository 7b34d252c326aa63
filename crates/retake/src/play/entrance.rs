//! Decodes a segment's first frame, from its checkpoint or by its bridge.

use std::collections::BTreeMap;

use super::blocks::Blocks;
use crate::codec::{Decoder, FrameReader};
use crate::diff::baseline::Baseline;
use crate::diff::delta::{Delta, Step};
use crate::diff::differ::Differ;
use crate::file::preface::borrowed;
use crate::world::state::State;
use crate::{Entity, Error, Result, Schema};

/// The ways to a segment's first frame, of which at least one is taken.
pub(super) struct Entrance {
    /// The frame as the segment before would have had it.
    bridge: Option<Box<Decoder>>,
    checkpoint: Option<Checkpoint>,
}

struct Checkpoint {
    /// Who entered or left at it.
    by_view: Vec<Entity>,
    /// Its bits, if they lie apart from those of the frames.
    bits: Option<Box<Decoder>>,
}

/// Memory that passes from one segment to the next.
#[derive(Default)]
pub(super) struct Workspace {
    pub frames: FrameReader,
    /// Reads the checkpoints that lie apart.
    pub checkpoints: Option<Box<FrameReader>>,
    /// A part of a checkpoint, while it is compared with the world.
    part: Step,
}

impl Entrance {
    /// Takes the bridge if it follows the segment `before`, and the checkpoint if not or if the two
    /// are to be `checked` against each other. `blocks` is at the segment's first block.
    #[cold]
    pub fn new(
        (blocks, before): (&mut Blocks, Option<Box<Blocks>>),
        schema: &Schema,
        space: &mut Workspace,
        is_checked: bool,
    ) -> Result<Self> {
        let (mut bridge, mut bits) = (None, None);
        if let Some(offered) = &blocks.preface.bridge {
            let before = before.filter(|it| it.chain == offered.after && it.codec == blocks.codec);
            bridge = before.map(|before| Box::new(before.state));
            if let Some(bits) = &mut bridge {
                bits.restart(borrowed(&offered.changes), None);
                if !is_checked {
                    return Ok(Self { bridge, checkpoint: None });
                }
            }
            bits = Some(Decoder::new(borrowed(&offered.checkpoint), blocks.meter.clone()).into());
        }
        let (Workspace { frames, checkpoints, part }, mut checkpoint) =
            (space, Checkpoint { by_view: Vec::new(), bits });
        part.moment.clear();
        part.delta.clear();
        let (frames, bits) = checkpoint.readers(frames, checkpoints, &mut blocks.state);
        frames.restart(blocks.codec, blocks.entry.first, &blocks.preface.bodies);
        checkpoint.by_view = frames.by_view(bits, schema.limits())?;
        Ok(Self { bridge, checkpoint: Some(checkpoint) })
    }

    /// Decodes a part of the checkpoint, if it takes that, for a world that `is_empty` or not.
    /// Gives how many entities and rows that is.
    pub fn decode_part(
        &mut self,
        (blocks, schema): (&mut Blocks, &Schema),
        (Workspace { frames, checkpoints, part }, is_empty): (&mut Workspace, bool),
        out: &mut Step,
    ) -> Result<usize> {
        let Some(checkpoint) = &mut self.checkpoint else { return Ok(0) };
        let (frames, bits) = checkpoint.readers(frames, checkpoints, &mut blocks.state);
        frames.read_part(bits, schema, if is_empty { &mut out.delta } else { &mut part.delta })
    }

    /// Decodes the rest of the frame, as the changes from `baseline`. True if it has read a
    /// checkpoint that lies apart, which waypoints start from.
    #[cold]
    pub fn decode(
        &mut self,
        (Blocks { state, entry, preface, .. }, schema): (&mut Blocks, &Schema),
        (Workspace { frames, checkpoints, part }, baseline): (&mut Workspace, Baseline<'_>),
        out: &mut Step,
    ) -> Result<bool> {
        let (bridge, mut checkpoint) = (self.bridge.take(), self.checkpoint.take());
        if let Some(checkpoint) = &mut checkpoint {
            let readers = checkpoint.readers(frames, checkpoints, state);
            decode_checkpoint(readers, schema, (&*baseline.to_state()?, part), out)?;
            out.delta.mark_by_view(|entity| checkpoint.by_view.binary_search(&entity).is_ok());
        }
        if let Some(mut bits) = bridge {
            let mut second = checkpoint.as_ref().map(|_| Step::default());
            frames.read(&mut bits, (schema, baseline), second.as_mut().unwrap_or(out))?;
            if out.moment.stamp != entry.first || second.is_some_and(|it| !it.has_state_of(out)) {
                return Err(Error::damaged("a bridge does not lead to its checkpoint"));
            }
        }
        if preface.bridge.is_some() {
            frames.restart_past_checkpoint(schema, entry.first, &preface.bodies);
        }
        Ok(checkpoint.is_some_and(|checkpoint| checkpoint.bits.is_some()))
    }
}

impl Checkpoint {
    /// What it is read with: its own models and bits, or those of the segment's frames.
    fn readers<'a>(
        &'a mut self,
        frames: &'a mut FrameReader,
        own: &'a mut Option<Box<FrameReader>>,
        bits: &'a mut Decoder,
    ) -> (&'a mut FrameReader, &'a mut Decoder) {
        match &mut self.bits {
            Some(bits) => (own.get_or_insert_default(), bits),
            None => (frames, bits),
        }
    }
}

/// Gives the changes from `old`, though the file has those from an empty world.
fn decode_checkpoint(
    (frames, bits): (&mut FrameReader, &mut Decoder),
    schema: &Schema,
    (old, part): (&State, &mut Step),
    out: &mut Step,
) -> Result<()> {
    if old.is_empty() {
        frames.read_checkpoint(bits, schema, out, &mut |_| {})?;
        return check_only_adds(&out.delta);
    }
    let mut differ = Differ::new(old, &mut out.delta);
    frames.read_checkpoint(bits, schema, part, &mut |part| differ.take_additions(part))?;
    differ.take_additions(&mut part.delta);
    check_only_adds(&part.delta)?;
    let keys = part.delta.keys.drain(..).filter_map(|(key, gone)| Some((key, gone?)));
    differ.finish(&BTreeMap::from_iter(keys))?;
    std::mem::swap(&mut out.moment, &mut part.moment);
    Ok(())
}

fn check_only_adds(checkpoint: &Delta) -> Result<()> {
    match checkpoint.relinks.len() + checkpoint.departures.len() + checkpoint.removed.len() {
        0 => Ok(()),
        _ => Err(Error::damaged("a checkpoint changes what an empty world does not have")),
    }
}
