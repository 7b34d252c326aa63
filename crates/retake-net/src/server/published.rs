//! Each entity's latest state as each audience sees it, put in the store once for all clients.

use std::sync::Arc;

use retake::{Audience, EntitySnapshot, Schema};

use super::slots::{BySlot, Slot};
use crate::wire::store::{StateId, StateStore};

pub(super) struct Published {
    pub store: StateStore,
    /// By clearance, each made when a client first needs it.
    latest: BySlot<[Option<StateId>; 3]>,
}

#[derive(Clone, Copy)]
pub(super) struct Version {
    pub state: StateId,
    /// The one before it, from which it differs. That may be gone after this tick.
    pub replaces: Option<StateId>,
}

impl Published {
    pub fn new(schema: &Schema) -> Self {
        Self { store: StateStore::new(schema), latest: BySlot::default() }
    }

    pub fn publish(
        &mut self,
        slot: Slot,
        clearance: Audience,
        seen: &Arc<EntitySnapshot>,
    ) -> Version {
        let mut latest = self.latest.get(slot).unwrap_or_default();
        let old = latest[clearance as usize];
        if let Some(state) = old.filter(|&old| is_same(self.store.get(old), seen)) {
            return Version { state, replaces: None };
        }
        let state = match old {
            Some(old) => self.store.insert_after(old, seen.clone()),
            None => self.store.insert(seen.clone()),
        };
        self.store.release(old);
        latest[clearance as usize] = Some(state);
        self.latest.set(slot, Some(latest));
        Version { state, replaces: old }
    }

    /// Takes the slots of the entities that went.
    pub fn end_tick(&mut self, freed: &[Slot]) {
        for states in freed.iter().filter_map(|&slot| self.latest.set(slot, None)) {
            states.into_iter().for_each(|state| self.store.release(state));
        }
        self.store.end_tick();
    }
}

fn is_same(old: &Arc<EntitySnapshot>, new: &Arc<EntitySnapshot>) -> bool {
    Arc::ptr_eq(old, new) || old == new
}
