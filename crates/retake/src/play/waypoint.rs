//! Decodes and checks the changes that lead from a segment's checkpoint to one of its waypoints.

use crate::codec::{Codec, Decoder, FrameReader};
use crate::diff::baseline::Baseline;
use crate::diff::delta::Step;
use crate::file::preface::{Streams, Waypoint, borrowed};
use crate::time::Stamp;
use crate::world::state::State;
use crate::{Error, Result, Schema};

/// Reads the changes that lead from `checkpoint` to the frame that has this stamp.
pub(super) fn read_waypoint(
    frames: &mut FrameReader,
    (waypoint, stamp): (&Waypoint, Stamp),
    checkpoint: &State,
    out: &mut Step,
) -> Result<()> {
    frames.read_waypoint(&mut Decoder::new(borrowed(&waypoint.changes), None), checkpoint, out)?;
    if out.moment.stamp != stamp {
        return Err(misleading_waypoint());
    }
    Ok(())
}

/// Checks that a waypoint leads to the world that playing has reached.
#[cold]
pub(super) fn check_waypoint(
    (checkpoint, first): (&Streams, Stamp),
    waypoint: (&Waypoint, Stamp),
    schema: &Schema,
    played: Baseline<'_>,
) -> Result<()> {
    let (mut frames, mut bits) = (FrameReader::default(), Decoder::new(borrowed(checkpoint), None));
    let (mut state, mut step) = (State::new(schema), Step::default());
    frames.restart(Codec::Second, first, &[]);
    frames.by_view(&mut bits, schema.limits())?;
    frames.read_checkpoint(&mut bits, schema, &mut step, &mut |_| {})?;
    state.apply(&step.delta, &mut ())?;
    step = Step::default();
    read_waypoint(&mut frames, waypoint, &state, &mut step)?;
    state.apply(&step.delta, &mut ())?;
    played.to_state()?.diff(&state, &mut step.delta);
    if step.delta.is_empty() { Ok(()) } else { Err(misleading_waypoint()) }
}

fn misleading_waypoint() -> Error {
    Error::damaged("a waypoint does not lead to its frame")
}
