//! The patches of one tick. Clients that have the same baseline of an entity share one.

use std::sync::Arc;

use foldhash::HashMap;
use retake::EntitySnapshot;

use super::patch::Patch;

#[derive(Default)]
pub(crate) struct Patches {
    /// By the addresses of the two states.
    places: HashMap<[usize; 2], u32>,
    made: Vec<Option<Patch>>,
    /// Keeps those addresses from being used again.
    held: Vec<[Arc<EntitySnapshot>; 2]>,
}

impl Patches {
    pub fn clear(&mut self) {
        // Clearing costs the capacity, so one busy tick must not tax every later one.
        let kept = 4 * self.made.len();
        self.places.clear();
        self.places.shrink_to(kept);
        self.made.clear();
        self.held.clear();
    }

    /// The patch from one state to another, if only numbers differ.
    pub fn between(&mut self, ends: [&Arc<EntitySnapshot>; 2]) -> Option<&Patch> {
        let place =
            *self.places.entry(ends.map(|end| Arc::as_ptr(end).addr())).or_insert_with(|| {
                let [old, new] = ends;
                let alike = old.info == new.info && old.gone_keys == new.gone_keys;
                self.made.push(alike.then(|| Patch::between(&old.rows, &new.rows)).flatten());
                self.held.push(ends.map(Arc::clone));
                self.made.len() as u32 - 1
            });
        self.made[place as usize].as_ref()
    }
}
