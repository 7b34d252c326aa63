//! The entities that a client predicts, which the server sends as of one tick.

use std::collections::BTreeSet;

use retake::{Entity, World};

/// Which entities a client predicts.
#[derive(Clone, Copy)]
pub(crate) struct Group<'a> {
    pub owner: u64,
    pub shared: &'a BTreeSet<Entity>,
}

impl Group<'_> {
    pub fn has(self, world: &World, entity: Entity) -> bool {
        world
            .info(entity)
            .is_some_and(|info| info.owner == Some(self.owner) || self.shared.contains(&entity))
    }

    pub fn members(self, world: &World) -> BTreeSet<Entity> {
        let shared = self.shared.iter().copied().filter(|&entity| world.contains(entity));
        world.owned_by(self.owner).chain(shared).collect()
    }
}

/// What has come of the group between two confirmed frames.
#[derive(Clone, Copy, Default)]
pub(crate) enum GroupNews {
    /// It waits for room in the budget, and so is older than the rest of the world.
    #[default]
    Nothing,
    /// Its members may be of different ticks.
    Partial,
    /// All of it is as of this tick.
    Whole(u64),
}
