//! Where keyed parts that `Within` hid were when they went.
//!
//! That a part is gone is in the state of its home, which a client may see from anywhere. So each
//! such part leaves a marker in the grid, and a client is told only once it has seen that.

use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::HashMap;
use retake::{Entity, Key};

use super::slots::Slot;

#[derive(Default)]
pub(super) struct Graves {
    by_entity: HashMap<Entity, Grave>,
    by_home: HashMap<Entity, BTreeMap<Arc<str>, Entity>>,
}

pub(super) struct Grave {
    pub key: Key,
    /// The key's home, or the root.
    pub home: Entity,
    pub owner: Option<u64>,
    pub slot: Slot,
}

impl Graves {
    pub fn len(&self) -> usize {
        self.by_entity.len()
    }

    pub fn get(&self, entity: Entity) -> Option<&Grave> {
        self.by_entity.get(&entity)
    }

    pub fn entities(&self) -> impl Iterator<Item = Entity> {
        self.by_entity.keys().copied()
    }

    /// The parts that have a grave, by the name of their key.
    pub fn of_home(&self, home: Entity) -> Option<&BTreeMap<Arc<str>, Entity>> {
        self.by_home.get(&home)
    }

    /// Returns the one that the key had before.
    pub fn insert(&mut self, entity: Entity, grave: Grave) -> Option<Grave> {
        let old =
            self.by_home.entry(grave.home).or_default().insert(grave.key.name.clone(), entity);
        let old = old.and_then(|old| self.by_entity.remove(&old));
        self.by_entity.insert(entity, grave);
        old
    }

    /// Takes out those of a home whose keys are no longer gone.
    pub fn take_restored(&mut self, home: Entity, is_gone: impl Fn(&Key) -> bool) -> Vec<Grave> {
        let Some(names) = self.by_home.get_mut(&home) else { return Vec::new() };
        let is_restored = |_: &Arc<str>, entity: &mut Entity| !is_gone(&self.by_entity[entity].key);
        let restored: Vec<_> = names.extract_if(.., is_restored).collect();
        if names.is_empty() {
            self.by_home.remove(&home);
        }
        restored.iter().filter_map(|(_, entity)| self.by_entity.remove(entity)).collect()
    }
}
