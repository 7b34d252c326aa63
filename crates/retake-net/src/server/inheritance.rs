//! Works out an entity's restrictions from its policy and its source.

use retake::{Entity, EntityInfo, World};

use super::placement::Placements;
use super::restrictions::{Inheritance, Restrictions};
use super::scene::Scene;
use super::{Policy, Relevancy};
use crate::predict::timeline::ROOT;

impl Scene {
    pub fn policy_of(&self, info: &EntityInfo) -> Policy {
        match self.overrides.get(&info.id) {
            Some(&policy) => policy,
            None if info.id == ROOT => Policy::default(),
            None => self.policies.of(&info.template),
        }
    }

    /// A template's own `Within` or `Custom` replaces the same kind from a source, and an override all.
    pub fn restrictions_of(&self, info: &EntityInfo, policy: Policy) -> Restrictions {
        let mut restrictions = Restrictions::of(policy.relevancy, info.id);
        if let Some(inheritance) = self.inheritances.get(&info.id)
            && !self.overrides.contains_key(&info.id)
        {
            let mut inherited = inheritance.restrictions.clone();
            match policy.relevancy {
                // A default is no choice to show a spawn where its source was hidden.
                _ if !self.policies.by_template.contains_key(&*info.template) => {}
                Relevancy::Within(_) => inherited.within = None,
                Relevancy::Custom => inherited.custom.clear(),
                _ => {}
            }
            restrictions.narrow(inherited);
        }
        restrictions
    }

    /// Works out what an entity takes from its source, if it has one, and first what that took.
    ///
    /// Returns those that it did so for, in that order.
    pub fn inherit(
        &mut self,
        world: &World,
        entity: Entity,
        placements: &mut Placements,
    ) -> Vec<Entity> {
        let mut settled = Vec::new();
        let Some(source) = self.unread_source(world, entity) else { return settled };
        let mut heirs = vec![(entity, source)];
        while let Some(&(heir, source)) = heirs.last() {
            // Marked at once, as a source may since have been attached to what it made.
            self.inheritances.entry(heir).or_default();
            let line = lineage(world, source);
            match line.iter().find_map(|info| Some((info.id, self.unread_source(world, info.id)?)))
            {
                Some(earlier) => heirs.push(earlier),
                None => {
                    let owner = world.last_info(heir).and_then(|info| info.owner);
                    let inheritance = self.inheritance_from(&line, owner, placements);
                    self.inheritances.insert(heir, inheritance);
                    settled.push(heir);
                    heirs.pop();
                }
            }
        }
        settled
    }

    fn unread_source(&self, world: &World, entity: Entity) -> Option<Entity> {
        world.source_of(entity).filter(|_| !self.inheritances.contains_key(&entity))
    }

    fn inheritance_from(
        &self,
        line: &[&EntityInfo],
        owner: Option<u64>,
        placements: &mut Placements,
    ) -> Inheritance {
        // What the world has forgotten may have been hidden from anyone.
        let is_forgotten = line.last().is_none_or(|top| top.parent.is_some());
        let mut restrictions = Restrictions { owner_only: is_forgotten, ..Restrictions::default() };
        for info in line {
            let theirs = self.restrictions_of(info, self.policy_of(info));
            restrictions.never |= theirs.owner_only && info.owner != owner;
            restrictions.narrow(theirs);
        }
        let position = line.iter().find_map(|info| self.position_of(info.id, placements));
        Inheritance { restrictions, position }
    }
}

/// An entity and its ancestors, nearest first, as far as the world holds or remembers them.
fn lineage(world: &World, entity: Entity) -> Vec<&EntityInfo> {
    let parent = |info: &&EntityInfo| world.last_info(info.parent?);
    std::iter::successors(world.last_info(entity), parent).collect()
}
