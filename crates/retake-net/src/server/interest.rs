//! Decides which entities one client is sent.

use std::collections::VecDeque;

use foldhash::{HashMap, HashSet};
use retake::{Audience, Entity, EntityInfo, World};

use super::actor::Actor;
use super::placement::Placements;
use super::scene::{HYSTERESIS, Scene};
use super::tick_changes::TickChanges;

/// For how many of the latest to go in its sight a client still gets events.
const MAX_GONE: usize = 2048;

pub(super) type Rule = dyn Fn(u64, &EntityInfo, &World) -> bool + Send + Sync;

/// What judging relevancy needs besides the scene.
#[derive(Clone, Copy)]
pub(super) struct Rules<'a> {
    pub world: &'a World,
    pub teams: &'a HashMap<u64, u64>,
    pub view_targets: &'a HashMap<u64, Entity>,
    pub custom: Option<&'a Rule>,
}

#[derive(Default)]
pub(super) struct Interest {
    pub client: u64,
    /// Where the target last was. It outlasts the target, so a dead player still sees.
    point: Option<[f32; 3]>,
    pub visible: HashSet<Entity>,
    /// Cleared when everything must be judged again.
    pub current: bool,
    /// Those that went from the world while the client saw them, and the order in which they did.
    gone: HashSet<Entity>,
    gone_in_order: VecDeque<Entity>,
}

impl Rules<'_> {
    /// The narrowest audience that a client is in, for what belongs to `owner`.
    #[inline]
    pub fn clearance(&self, client: u64, owner: Option<u64>) -> Audience {
        match owner {
            Some(owner) if owner == client => Audience::Owner,
            Some(owner)
                if self
                    .teams
                    .get(&owner)
                    .is_some_and(|team| self.teams.get(&client) == Some(team)) =>
            {
                Audience::Team
            }
            _ => Audience::All,
        }
    }
}

impl Interest {
    pub fn new(client: u64) -> Self {
        Self { client, ..Self::default() }
    }

    /// Returns, in order, those that came into view or went out. After a fresh start, all in view.
    pub fn update(
        &mut self,
        scene: &Scene,
        changes: &TickChanges,
        rules: Rules<'_>,
    ) -> Vec<Entity> {
        let target = rules.view_targets.get(&self.client);
        let point = target.filter(|&&target| scene.find(target).is_some());
        let point = point.and_then(|&target| scene.position_of(target, &mut Placements::default()));
        let point = point.or(self.point);
        let before = std::mem::replace(&mut self.point, point);
        let afresh = !std::mem::replace(&mut self.current, true);
        let mut doubtful: Vec<Entity> =
            changes.doubtful.iter().chain(&scene.custom).copied().collect();
        if afresh {
            doubtful.extend(scene.actors.keys());
        } else if let Some(reach) = scene.reach.filter(|_| before != point) {
            [before, point]
                .into_iter()
                .flatten()
                .for_each(|at| scene.grid.near(at, reach * HYSTERESIS, &mut doubtful));
        }
        doubtful.sort_unstable();
        doubtful.dedup();
        let (mut affected, mut ancestors) = (Vec::new(), HashMap::default());
        self.note_departures(scene, changes, rules, &mut ancestors);
        while let Some(entity) = doubtful.pop() {
            let actor = scene.actors.get(&entity);
            let sees = actor.is_some_and(|actor| self.sees(actor, scene, rules, &mut ancestors));
            let flipped =
                if sees { self.visible.insert(entity) } else { self.visible.remove(&entity) };
            if flipped {
                doubtful.extend(rules.world.children(entity));
            }
            if flipped || (sees && afresh) {
                affected.push(entity);
            }
        }
        affected.sort_unstable();
        affected.dedup();
        affected
    }

    /// Whether an entity is gone from the world, and the client saw it to the last.
    pub fn saw_go(&self, entity: Entity, scene: &Scene) -> bool {
        self.gone.contains(&entity) && !scene.actors.contains_key(&entity)
    }

    fn note_departures(
        &mut self,
        scene: &Scene,
        changes: &TickChanges,
        rules: Rules<'_>,
        ancestors: &mut HashMap<Entity, bool>,
    ) {
        let excess = self.gone_in_order.len().saturating_sub(MAX_GONE);
        self.gone_in_order.drain(..excess).for_each(|entity| _ = self.gone.remove(&entity));
        let is_plain =
            |id: &&Entity| changes.departed.contains_key(id) && !scene.ghosts.contains_key(id);
        for &entity in changes.doubtful.iter().filter(is_plain).chain(&changes.ghosts) {
            let saw = match scene.ghosts.get(&entity) {
                Some(ghost) => self.sees(&ghost.actor, scene, rules, ancestors),
                None => self.visible.contains(&entity),
            };
            if saw {
                self.gone.insert(entity);
                self.gone_in_order.push_back(entity);
            } else {
                self.gone.remove(&entity);
            }
        }
    }

    /// Keeps its verdicts on ancestors in `known`, so that a whole hierarchy costs one walk.
    fn sees(
        &self,
        actor: &Actor,
        scene: &Scene,
        rules: Rules<'_>,
        known: &mut HashMap<Entity, bool>,
    ) -> bool {
        let parent = |actor: &Actor| scene.find(actor.state.info.parent?);
        let line = std::iter::successors(parent(actor), |each| parent(each));
        let unknown: Vec<_> =
            line.take_while(|each| !known.contains_key(&each.state.info.id)).collect();
        let top = parent(unknown.last().unwrap_or(&actor));
        let mut sees = top.is_none_or(|top| known[&top.state.info.id]);
        for ancestor in unknown.into_iter().rev() {
            sees = sees && self.admits(ancestor, scene, rules);
            known.insert(ancestor.state.info.id, sees);
        }
        sees && self.admits(actor, scene, rules)
    }

    fn admits(&self, actor: &Actor, scene: &Scene, rules: Rules<'_>) -> bool {
        let info = &actor.state.info;
        let clearance = rules.clearance(self.client, info.owner);
        let within = |distance: f32| {
            let limit =
                if self.visible.contains(&info.id) { distance * HYSTERESIS } else { distance };
            let apart = |(a, b): ([f32; 3], [f32; 3])| {
                (0..3).map(|axis| (a[axis] - b[axis]).powi(2)).sum::<f32>()
            };
            self.point.zip(actor.position).is_some_and(|ends| apart(ends) <= limit * limit)
        };
        let is_owner = clearance == Audience::Owner;
        // Once the rule cannot be asked, what it last said stands.
        let picks = |&entity: &Entity| {
            self.ask(entity, scene, rules).unwrap_or_else(|| {
                is_owner || self.visible.contains(&info.id) || self.gone.contains(&entity)
            })
        };
        let restrictions = &actor.restrictions;
        info.audience <= clearance
            && !restrictions.never
            && (is_owner || (!restrictions.owner_only && restrictions.within.is_none_or(within)))
            && restrictions.custom.iter().all(picks)
    }

    /// What the custom rule says of an entity, if there is a world that holds it.
    fn ask(&self, entity: Entity, scene: &Scene, rules: Rules<'_>) -> Option<bool> {
        let world = match scene.ghosts.get(&entity) {
            Some(ghost) => scene.revived.as_ref().filter(|_| ghost.has_rows)?.world(),
            None => rules.world,
        };
        let info = world.info(entity)?;
        Some(rules.custom.is_some_and(|rule| rule(self.client, info, world)))
    }
}
