//! What the netcode needs to know of entities that are gone, unseen, or spawned for others.

use foldhash::HashMap;

use super::reach::Reach;
use crate::schema::layout::Word;
use crate::{Entity, EntityInfo, World};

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

impl World {
    pub(crate) fn source_of(&self, entity: Entity) -> Option<Entity> {
        self.sources.by_entity.get(&entity).copied()
    }

    pub(crate) fn set_source(&mut self, entity: Entity, source: Entity) {
        let Self { sources: Sources { by_entity, after_sweep }, state, past, .. } = self;
        by_entity.insert(entity, source);
        if by_entity.len() >= SWEEP_FROM.max(2 * *after_sweep) {
            by_entity.retain(|&each, _| state.info(each).or(past.info(each)).is_some());
            *after_sweep = by_entity.len();
        }
    }

    /// What an entity is, or was when it went, if that was lately.
    pub(crate) fn last_info(&self, entity: Entity) -> Option<&EntityInfo> {
        self.info(entity).or_else(|| self.past.info(entity))
    }

    /// The reach and the owner that an entity has, or had when it went.
    pub(crate) fn last_reach(&mut self, entity: Entity) -> (Reach, Option<u64>) {
        match self.state.info(entity) {
            Some(info) => (self.reaches.of(info, &self.state), info.owner),
            None => self.past.reach(entity),
        }
    }

    /// Moves fresh ids past all that another world, of which this is a part, may have used.
    pub(crate) fn pass_unseen_ids(&mut self) {
        self.used_ids = self.used_ids.blurred();
    }

    /// Those that were taken out in the tick that ended last, even if they came in it too.
    pub(crate) fn last_departures(&self) -> &[Entity] {
        &self.ended_rows.entities
    }

    /// The components that one of those had when it went.
    pub(crate) fn last_rows(&self, entity: Entity) -> impl Iterator<Item = (usize, &[Word])> {
        self.ended_rows.of(entity)
    }
}
