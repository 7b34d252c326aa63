//! The ids of despawned entities, for references that outlive them.

use std::mem;

use bevy_ecs::entity::{Entity, EntityHashMap};

use crate::Id;
use crate::mirror::References;

/// At least this many are kept, and any that a recorded component names.
const REMEMBERED: usize = 1 << 16;

#[derive(Default)]
pub(super) struct FormerIds {
    newer: EntityHashMap<Id>,
    older: EntityHashMap<Id>,
}

impl FormerIds {
    pub fn remember(&mut self, entity: Entity, id: Id, references: &References) {
        if self.newer.len() == REMEMBERED {
            self.older.retain(|_, id| references.holders(*id).next().is_some());
            self.older.extend(mem::take(&mut self.newer));
        }
        self.newer.insert(entity, id);
    }

    pub fn get(&self, entity: Entity) -> Option<Id> {
        self.newer.get(&entity).or_else(|| self.older.get(&entity)).copied()
    }
}
