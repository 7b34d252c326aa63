//! One entity, as the server keeps it for all clients.

use std::sync::{Arc, OnceLock};

use retake::{Audience, Entity, EntitySnapshot};

use super::Policy;
use super::restrictions::Restrictions;
use crate::predict::timeline::Timeline;

pub(super) struct Actor {
    pub state: Arc<EntitySnapshot>,
    /// By clearance, each made when a client first needs it.
    seen: [OnceLock<Arc<EntitySnapshot>>; 3],
    pub policy: Policy,
    pub restrictions: Restrictions,
    /// Where it is in the world, if its restrictions have a distance.
    pub position: Option<[f32; 3]>,
    pub born: Option<u64>,
    pub history: Timeline,
}

/// An entity that went in this tick, as it last was.
pub(super) struct Ghost {
    pub actor: Actor,
    /// False if only a replay told of it, which keeps no components.
    pub has_rows: bool,
}

/// An entity that changed in this tick, looked up once for all clients.
pub(super) struct Changed<'a> {
    pub entity: Entity,
    pub actor: &'a Actor,
    pub teleported: bool,
    /// The last tick before this one at which it was not stale.
    pub last_sampled: u64,
}

impl Actor {
    pub fn new(state: Arc<EntitySnapshot>, born: Option<u64>) -> Self {
        Self {
            state,
            seen: Default::default(),
            policy: Policy::default(),
            restrictions: Restrictions::default(),
            position: None,
            born,
            history: Timeline::default(),
        }
    }

    /// Takes on a new state, and returns the one that it had.
    pub fn replace_state(&mut self, state: Arc<EntitySnapshot>) -> Arc<EntitySnapshot> {
        self.seen = Default::default();
        std::mem::replace(&mut self.state, state)
    }

    #[inline]
    pub fn seen_with(&self, clearance: Audience) -> &Arc<EntitySnapshot> {
        self.seen[clearance as usize].get_or_init(|| match self.state.is_public() {
            true => self.state.clone(),
            false => Arc::new(self.state.seen_with(clearance)),
        })
    }
}
