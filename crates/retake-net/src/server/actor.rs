//! One entity, as the server keeps it for all clients.

use std::cell::Cell;
use std::sync::{Arc, OnceLock};

use retake::{Audience, EntitySnapshot};

use super::Policy;
use super::published::{Published, Version};
use super::restrictions::Restrictions;
use super::slots::Slot;
use crate::predict::timeline::Timeline;

pub(super) struct Actor {
    /// A ghost's means nothing.
    pub slot: Slot,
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

/// An entity as of this tick, with all that a client's baseline needs of it at hand.
pub(super) struct Changed<'a> {
    pub actor: &'a Actor,
    pub slot: Slot,
    pub policy: Policy,
    pub owner: Option<u64>,
    /// That of its owner.
    pub team: Option<u64>,
    pub is_public: bool,
    /// Whether clients with one clearance may be given different states.
    pub is_personal: bool,
    pub teleported: bool,
    /// The last tick before this one at which it was not stale.
    pub last_sampled: u64,
    /// By clearance.
    pub versions: [Cell<Option<Version>>; 3],
}

impl Changed<'_> {
    /// The narrowest of its audiences that a client is in.
    #[inline]
    pub fn clearance(&self, client: u64, team: Option<u64>) -> Audience {
        match self.owner {
            Some(owner) if owner == client => Audience::Owner,
            Some(_) if team.is_some() && team == self.team => Audience::Team,
            _ => Audience::All,
        }
    }

    #[inline]
    pub fn version(&self, clearance: Audience, published: &mut Published) -> Version {
        let clearance = if self.is_public { Audience::All } else { clearance };
        let known = &self.versions[clearance as usize];
        known.get().unwrap_or_else(|| {
            let version = published.publish(self.slot, clearance, self.actor.seen_with(clearance));
            known.set(Some(version));
            version
        })
    }
}

impl Actor {
    pub fn new(slot: Slot, state: Arc<EntitySnapshot>, born: Option<u64>) -> Self {
        Self {
            slot,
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
        if self.state.is_public() {
            return &self.state;
        }
        self.seen[clearance as usize].get_or_init(|| Arc::new(self.state.seen_with(clearance)))
    }
}
