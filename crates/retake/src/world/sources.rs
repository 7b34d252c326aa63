//! What each entity was spawned for.

use foldhash::HashMap;

use crate::Entity;

/// Below this many entries, sweeping is not worth a pass.
const SWEEP_FROM: usize = 256;

/// What each entity was spawned for, for as long as the world holds or remembers it.
///
/// It is kept beside the state, so it is in no replay, packet or hash.
#[derive(Clone, Default)]
pub(super) struct Sources {
    by_entity: HashMap<Entity, Entity>,
    after_sweep: usize,
}

impl Sources {
    pub fn get(&self, entity: Entity) -> Option<Entity> {
        self.by_entity.get(&entity).copied()
    }

    /// Now and then it forgets the entities that the world no longer `knows`.
    pub fn insert(&mut self, entity: Entity, source: Entity, knows: impl Fn(Entity) -> bool) {
        self.by_entity.insert(entity, source);
        if self.by_entity.len() >= SWEEP_FROM.max(2 * self.after_sweep) {
            self.by_entity.retain(|&each, _| knows(each));
            self.after_sweep = self.by_entity.len();
        }
    }
}
