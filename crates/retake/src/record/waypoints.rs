//! Makes a segment's waypoints, which let a seek pass over most of its frames.

use crate::codec::{Encoder, FrameCoder, write_checkpoint};
use crate::diff::delta::{Moment, Step};
use crate::file::preface::Streams;
use crate::time::Stamp;
use crate::world::state::State;
use crate::{Entity, Result};

/// A larger world has none, as each takes its writer as long as a checkpoint.
const LARGEST_WORLD_BYTES: usize = 1 << 20;

/// The checkpoint that a segment's waypoints start from.
pub(super) struct Waypoints {
    state: State,
    moment: Moment,
    by_view: Vec<Entity>,
}

impl Waypoints {
    pub fn from_checkpoint(state: &State, moment: &Moment, by_view: &[Entity]) -> Option<Self> {
        (state.bytes() <= LARGEST_WORLD_BYTES).then(|| Self {
            state: state.clone(),
            moment: moment.clone(),
            by_view: by_view.to_vec(),
        })
    }

    /// Codes the changes that lead to `state`, unless that has grown too large.
    pub fn code(&self, state: &State, stamp: Stamp) -> Result<Option<Streams>> {
        if state.bytes() > LARGEST_WORLD_BYTES {
            return Ok(None);
        }
        // Coding the checkpoint again gives the models that a reader has after it.
        let (mut frames, mut bits) = (Box::<FrameCoder>::default(), Encoder::default());
        frames.restart(self.moment.stamp, &[]);
        write_checkpoint(&mut frames, &mut bits, (&self.state, &self.moment), &self.by_view)?;
        let mut step = Step::default();
        step.moment.stamp = stamp;
        self.state.diff(state, &mut step.delta);
        step.delta.list_changed_as_added();
        let (mut bits, world) = (Encoder::default(), (&state.schema, self.state.len()));
        frames.code_waypoint(&mut bits, world, &step, &mut Step::default())?;
        Ok(Some(bits.finish()))
    }
}
