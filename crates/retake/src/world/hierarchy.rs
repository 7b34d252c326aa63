//! Questions about parents, answered without walking to the root each time.

use foldhash::HashMap;
use smallvec::SmallVec;

use super::state::{State, absent};
use crate::diff::delta::{Crossing, Delta};
use crate::{Entity, EntityInfo, Error, Result};

/// Remembers each depth that it works out, so that a whole hierarchy costs one walk.
pub(super) struct Depths<P> {
    parent: P,
    known: HashMap<Entity, usize>,
    /// A longer line of ancestors is a cycle.
    longest: usize,
}

impl<P: Fn(Entity) -> Option<Entity>> Depths<P> {
    pub fn new(longest: usize, parent: P) -> Self {
        Self { parent, known: HashMap::default(), longest }
    }

    /// How many ancestors an entity has, unless they form a cycle.
    pub fn of(&mut self, entity: Entity) -> Option<usize> {
        let mut chain = SmallVec::<[Entity; 8]>::new();
        let mut top = entity;
        let base = loop {
            if let Some(&depth) = self.known.get(&top) {
                break depth;
            }
            let Some(parent) = (self.parent)(top) else { break 0 };
            if chain.len() > self.longest {
                return None;
            }
            chain.push(std::mem::replace(&mut top, parent));
        };
        // Most entities are nobody's parent, so the one asked for is not worth remembering.
        self.known.extend(chain.iter().skip(1).rev().copied().zip(base + 1..));
        Some(base + chain.len())
    }
}

impl State {
    pub fn parent(&self, entity: Entity) -> Option<Entity> {
        self.info(entity)?.parent
    }

    pub fn has_children(&self, entity: Entity) -> bool {
        self.children(entity).next().is_some()
    }

    /// Whether `entity` is `root` or descends from it.
    ///
    /// It climbs no more steps than `root` has descendants, so joining trees costs the smaller.
    pub fn is_within(&self, entity: Entity, root: Entity) -> bool {
        let mut below = SmallVec::<[_; 4]>::new();
        below.push(self.children(root));
        let descendants = std::iter::from_fn(|| {
            loop {
                match below.last_mut()?.next() {
                    Some(child) => {
                        below.push(self.children(child));
                        return Some(());
                    }
                    None => _ = below.pop(),
                }
            }
        });
        let ancestors = std::iter::successors(self.parent(entity), |&each| self.parent(each));
        entity == root || ancestors.zip(descendants).any(|(each, ())| each == root)
    }

    /// Checks the parents of entities that are about to arrive, in order of id.
    pub(super) fn check_parents_of(&self, arrivals: &[Crossing<EntityInfo>]) -> Result<()> {
        let find = |entity| arrivals.binary_search_by_key(&entity, |it| it.entity.id).ok();
        let mut among_arrivals =
            Depths::new(arrivals.len(), |entity| arrivals[find(entity)?].entity.parent);
        for Crossing { entity: info, .. } in arrivals {
            let Some(parent) = info.parent else { continue };
            if self.info(parent).is_none() && find(parent).is_none() {
                return Err(absent(parent));
            }
            // Somewhere in a cycle, a parent's id is not below its child's.
            if parent >= info.id {
                among_arrivals.of(info.id).ok_or_else(|| cycle(info.id))?;
            }
        }
        Ok(())
    }

    /// Checks a delta's relinks and departures. `moved` are those that it gave another parent.
    pub(super) fn check_hierarchy(&self, delta: &Delta, moved: &[Entity]) -> Result<()> {
        let mut parents = delta.relinks.iter().filter_map(|info| info.parent);
        if let Some(parent) = parents.find(|&parent| self.info(parent).is_none()) {
            return Err(absent(parent));
        }
        let mut depths = Depths::new(self.len(), |entity| self.parent(entity));
        for &entity in moved.iter().filter(|&&entity| self.has_children(entity)) {
            depths.of(entity).ok_or_else(|| cycle(entity))?;
        }
        match delta.departures.iter().find(|Crossing { entity, .. }| self.has_children(*entity)) {
            Some(Crossing { entity, .. }) => {
                Err(entity.blame(Error::invalid("it goes without its children")))
            }
            None => Ok(()),
        }
    }
}

fn cycle(entity: Entity) -> Error {
    entity.blame(Error::invalid("its parents form a cycle"))
}
