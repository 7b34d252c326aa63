//! When each entity was last sampled, which is where a blend to its next change starts.

use foldhash::HashMap;
use retake::{Entity, Frame, Sampling};

#[derive(Default)]
pub(super) struct Staleness {
    /// The tick of the frame before the latest.
    before: u64,
    /// Those that were stale in that frame, each with the last tick at which it was not.
    stale_before: HashMap<Entity, u64>,
    /// The same for the latest frame.
    stale_now: HashMap<Entity, u64>,
}

impl Staleness {
    /// Takes a frame, and the tick of the one before it.
    pub fn take(&mut self, frame: Frame<'_>, before: u64) {
        self.before = before;
        self.stale_before = std::mem::take(&mut self.stale_now);
        for &entity in frame.stale() {
            if frame.sampling(entity) == Sampling::Stale {
                self.stale_now.insert(entity, self.last_sampled(entity));
            }
        }
    }

    /// The last tick before the latest at which an entity's values are known to have been true.
    pub fn last_sampled(&self, entity: Entity) -> u64 {
        self.stale_before.get(&entity).copied().unwrap_or(self.before)
    }
}
