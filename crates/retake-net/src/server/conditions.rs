//! What must hold for a client to be sent an entity: its policy, and what it took from its source.

use retake::{Entity, EntityInfo, World, net};

use super::placement::Placements;
use super::scene::Scene;
use super::{Policy, Relevancy};

/// Several kinds of [`Relevancy`] at once. The default is `Always`.
#[derive(Clone, Default, PartialEq)]
pub(super) struct Conditions {
    pub never: bool,
    pub owner_only: bool,
    pub within: Option<f32>,
    /// The entities that the custom rule must pick.
    pub custom: Vec<Entity>,
}

/// What an entity took from the one that it was spawned for.
#[derive(Default)]
pub(super) struct Inheritance {
    conditions: Conditions,
    /// Where the source was. It stands in for a position of the entity's own.
    pub position: Option<[f32; 3]>,
}

impl Conditions {
    fn of(relevancy: Relevancy, entity: Entity) -> Self {
        let mut conditions = Self::default();
        match relevancy {
            Relevancy::Always => {}
            Relevancy::Within(distance) => conditions.within = Some(distance),
            Relevancy::Owner => conditions.owner_only = true,
            Relevancy::Custom => conditions.custom.push(entity),
            Relevancy::Never => conditions.never = true,
        }
        conditions
    }

    /// Whether they keep it from anyone.
    pub fn restrict(&self) -> bool {
        *self != Self::default()
    }

    /// Whether they keep it from other players, wherever those look.
    pub fn are_private(&self) -> bool {
        self.never || self.owner_only
    }

    fn narrow(&mut self, other: Self) {
        self.never |= other.never;
        self.owner_only |= other.owner_only;
        self.within = self.within.into_iter().chain(other.within).reduce(f32::min);
        self.custom.extend(other.custom);
        self.custom.sort_unstable();
        self.custom.dedup();
    }
}

impl Scene {
    pub fn policy_of(&self, info: &EntityInfo) -> Policy {
        let policy = self.overrides.get(&info.id).or_else(|| self.by_template.get(&*info.template));
        policy.copied().unwrap_or_default()
    }

    /// A template's `Within` or `Custom` replaces the same kind from a source, and an override all.
    pub fn conditions_of(&self, info: &EntityInfo, policy: Policy) -> Conditions {
        let mut conditions = Conditions::of(policy.relevancy, info.id);
        if let Some(inheritance) = self.inheritances.get(&info.id)
            && !self.overrides.contains_key(&info.id)
        {
            let mut inherited = inheritance.conditions.clone();
            match policy.relevancy {
                Relevancy::Within(_) => inherited.within = None,
                Relevancy::Custom => inherited.custom.clear(),
                _ => {}
            }
            conditions.narrow(inherited);
        }
        conditions
    }

    /// Works out what an entity takes from its source, if it has one, and first what that took.
    pub fn inherit(&mut self, world: &World, entity: Entity, placements: &mut Placements) {
        let Some(source) = self.unread_source(world, entity) else { return };
        let mut heirs = vec![(entity, source)];
        while let Some(&(heir, source)) = heirs.last() {
            // Marked at once, as a source may since have been attached to what it made.
            self.inheritances.entry(heir).or_default();
            let line = lineage(world, source);
            match line.iter().find_map(|info| Some((info.id, self.unread_source(world, info.id)?)))
            {
                Some(earlier) => heirs.push(earlier),
                None => {
                    let owner = net::last_info(world, heir).and_then(|info| info.owner);
                    let inheritance = self.inheritance_from(&line, owner, placements);
                    self.inheritances.insert(heir, inheritance);
                    if !world.contains(heir) {
                        self.gone.entry(heir).or_default();
                    }
                    heirs.pop();
                }
            }
        }
    }

    fn unread_source(&self, world: &World, entity: Entity) -> Option<Entity> {
        net::source_of(world, entity).filter(|_| !self.inheritances.contains_key(&entity))
    }

    fn inheritance_from(
        &self,
        line: &[&EntityInfo],
        owner: Option<u64>,
        placements: &mut Placements,
    ) -> Inheritance {
        // What the world has forgotten may have been hidden from anyone.
        let is_forgotten = line.last().is_none_or(|top| top.parent.is_some());
        let mut conditions = Conditions { owner_only: is_forgotten, ..Conditions::default() };
        for info in line {
            let theirs = self.conditions_of(info, self.policy_of(info));
            conditions.never |= theirs.owner_only && info.owner != owner;
            conditions.narrow(theirs);
        }
        let position = line.iter().find_map(|info| self.position_of(info.id, placements));
        Inheritance { conditions, position }
    }
}

/// An entity and its ancestors, nearest first, as far as the world holds or remembers them.
fn lineage(world: &World, entity: Entity) -> Vec<&EntityInfo> {
    let parent = |info: &&EntityInfo| net::last_info(world, info.parent?);
    std::iter::successors(net::last_info(world, entity), parent).collect()
}
