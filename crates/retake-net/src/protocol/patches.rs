//! The patches of one tick. Clients that have the same baseline of an entity share one.

use std::sync::Arc;

use foldhash::HashMap;
use retake::net::{RowsPatch, Wire};

use crate::timeline::State;

#[derive(Default)]
pub(crate) struct Patches {
    /// By the addresses of the two states.
    places: HashMap<[usize; 2], u32>,
    made: Vec<Option<RowsPatch>>,
    /// Keeps those addresses from being used again.
    held: Vec<[Arc<State>; 2]>,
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
    pub fn between(&mut self, wire: &Wire, ends: [&Arc<State>; 2]) -> Option<&RowsPatch> {
        let place =
            *self.places.entry(ends.map(|end| Arc::as_ptr(end).addr())).or_insert_with(|| {
                let [old, new] = ends;
                let alike = old.info == new.info && old.gone == new.gone;
                self.made.push(alike.then(|| wire.patch(&old.rows, &new.rows)).flatten());
                self.held.push(ends.map(Arc::clone));
                self.made.len() as u32 - 1
            });
        self.made[place as usize].as_ref()
    }
}
