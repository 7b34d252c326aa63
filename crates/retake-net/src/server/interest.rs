//! Decides which entities one client is sent.

use std::collections::VecDeque;

use foldhash::{HashMap, HashSet};
use retake::{Audience, Entity, EntityInfo, Event, Frame, World};

use super::actor::Actor;
use super::grid::Marker;
use super::intake::{AHEAD_OF_TURN, Intake};
use super::scene::Scene;
use super::sight::Sight;
use super::tick_changes::TickChanges;

/// For how many of the latest to go in its sight a client still gets events.
const MAX_GONE: usize = 2048;

pub(super) type Rule = dyn Fn(u64, &EntityInfo, &World) -> bool + Send + Sync;

/// What judging relevancy needs besides the scene.
#[derive(Clone, Copy)]
pub(super) struct Rules<'a> {
    pub world: &'a World,
    pub teams: &'a HashMap<u64, u64>,
    pub has_team_sight: bool,
    /// The viewer's own, and their team's.
    pub sights: [Option<&'a Sight>; 2],
    pub custom: Option<&'a Rule>,
    /// The owners who changed teams since the last tick.
    pub regrouped: &'a [u64],
    /// How many entities are judged in this tick for a viewer that is joining.
    pub quota: usize,
}

#[derive(Default)]
pub(super) struct Interest {
    pub client: u64,
    pub team: Option<u64>,
    pub visible: HashSet<Entity>,
    intake: Intake,
    /// Whether this tick may have changed how the client sees any entity at all.
    pub is_upset: bool,
    /// The keyed parts whose graves it has seen.
    graves: HashSet<Entity>,
    /// Those that went from the world while the client saw them, and the order in which they did.
    gone: HashSet<Entity>,
    gone_in_order: VecDeque<Entity>,
}

impl<'a> Rules<'a> {
    fn sights(&self) -> impl Iterator<Item = &'a Sight> + use<'a> {
        self.sights.into_iter().flatten()
    }

    /// Whether `Within` hides nothing from a client that has this clearance for it.
    fn sees_from_anywhere(&self, clearance: Audience) -> bool {
        clearance == Audience::Owner || (clearance == Audience::Team && self.has_team_sight)
    }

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

    /// Whether part of the world has yet to be judged.
    pub fn is_joining(&self) -> bool {
        self.intake != Intake::Done
    }

    /// Returns, in order, those that came into view or went out, or that are now seen otherwise.
    pub fn update(
        &mut self,
        scene: &Scene,
        changes: &TickChanges,
        frame: Frame<'_>,
        rules: Rules<'_>,
    ) -> Vec<Entity> {
        let (was_joining, team) = (self.is_joining(), rules.teams.get(&self.client).copied());
        let is_afresh = self.intake == Intake::NotBegun || team != self.team;
        let regrouped = self.regrouped(scene, team, rules);
        self.team = team;
        let mut ancestors = HashMap::default();
        self.note_departures(scene, changes, rules, &mut ancestors);
        let mut near: Vec<_> = match is_afresh {
            true => rules.sights().flat_map(|sight| sight.entities(&scene.grid)).collect(),
            false => rules.sights().flat_map(|sight| &sight.flipped).copied().collect(),
        };
        let mut affected = self.find_graves(scene, changes, &near, is_afresh, rules);
        let mut doubtful = self.take_in(scene, frame, rules, &mut ancestors);
        if near.len() > AHEAD_OF_TURN {
            near.retain(|entity| self.intake.has_passed(*entity) || self.visible.contains(entity));
        }
        doubtful
            .extend(changes.doubtful.iter().chain(&scene.custom).chain(&near).chain(&regrouped));
        self.judge(scene, doubtful, rules, &mut ancestors, &mut affected);
        affected.extend(regrouped.iter().filter(|entity| self.visible.contains(entity)));
        affected.sort_unstable();
        affected.dedup();
        self.is_upset = !rules.regrouped.is_empty() || was_joining != self.is_joining();
        affected
    }

    /// Whether the client may know that a keyed part with a grave is gone.
    pub fn has_seen_grave(&self, entity: Entity) -> bool {
        self.graves.contains(&entity)
    }

    /// The entities for which a change of teams may matter, given the client's `team` now.
    fn regrouped(&self, scene: &Scene, team: Option<u64>, rules: Rules<'_>) -> Vec<Entity> {
        let (mut owners, mut entities) = (rules.regrouped.to_vec(), Vec::new());
        if self.intake == Intake::NotBegun {
            return entities;
        }
        if team != self.team {
            let is_concerned = |theirs: &u64| [team, self.team].contains(&Some(*theirs));
            owners.extend(rules.teams.iter().filter(|it| is_concerned(it.1)).map(|it| *it.0));
            if rules.has_team_sight && scene.has_distances {
                let is_placed =
                    |it: &&Entity| scene.find(**it).is_some_and(|it| it.position.is_some());
                entities.extend(self.visible.iter().filter(is_placed));
            }
        }
        entities.extend(owners.into_iter().flat_map(|owner| rules.world.owned_by(owner)));
        entities
    }

    /// The entities to judge in this tick for a viewer that is joining.
    fn take_in(
        &mut self,
        scene: &Scene,
        frame: Frame<'_>,
        rules: Rules<'_>,
        ancestors: &mut HashMap<Entity, bool>,
    ) -> Vec<Entity> {
        let (mut entities, mut intake) = (Vec::new(), self.intake);
        if intake == Intake::NotBegun {
            entities.extend(rules.world.owned_by(self.client).chain(scene.shared.iter().copied()));
        }
        if intake != Intake::Done {
            entities.extend(frame.events().iter().filter_map(Event::subject));
        }
        intake.advance(scene, rules.quota, |entity| {
            let actor = &scene.actors[&entity];
            // The custom rule is asked about its entities on every tick anyway.
            let sees =
                actor.restrictions.custom.is_empty() && self.sees(actor, scene, rules, ancestors);
            entities.extend(sees.then_some(entity));
            // What an audience hides must not show in how long the rest takes.
            let info = &actor.state.info;
            sees || (info.parent.is_none() && info.audience == Audience::All)
        });
        self.intake = intake;
        entities
    }

    /// Adds those that flip to `affected`.
    fn judge(
        &mut self,
        scene: &Scene,
        mut doubtful: Vec<Entity>,
        rules: Rules<'_>,
        ancestors: &mut HashMap<Entity, bool>,
        affected: &mut Vec<Entity>,
    ) {
        doubtful.sort_unstable();
        doubtful.dedup();
        let mut ahead_of_turn = 0;
        while let Some(entity) = doubtful.pop() {
            let actor = scene.actors.get(&entity);
            let seen = actor.filter(|actor| self.sees(actor, scene, rules, ancestors));
            let Some(actor) = seen else {
                if self.visible.remove(&entity) {
                    affected.push(entity);
                    doubtful.extend(rules.world.children(entity));
                }
                continue;
            };
            if self.visible.insert(entity) {
                affected.push(entity);
                let parent = actor.state.info.parent;
                doubtful.extend(parent.filter(|&parent| !self.intake.has_passed(parent)));
                doubtful.extend(rules.world.children(entity).take_while(|&child| {
                    let is_public = || scene.actors[&child].state.info.audience == Audience::All;
                    let has_passed = self.intake.has_passed(child);
                    ahead_of_turn += usize::from(!has_passed && is_public());
                    has_passed || ahead_of_turn <= AHEAD_OF_TURN
                }));
            }
        }
    }

    /// Notes the graves that the client now sees, and returns their homes.
    fn find_graves(
        &mut self,
        scene: &Scene,
        changes: &TickChanges,
        near: &[Entity],
        is_afresh: bool,
        rules: Rules<'_>,
    ) -> Vec<Entity> {
        if self.graves.len() > 2 * scene.graves.len() {
            self.graves.retain(|&entity| scene.graves.get(entity).is_some());
        }
        let all = is_afresh.then(|| scene.graves.entities()).into_iter().flatten();
        let mut homes = Vec::new();
        for entity in changes.buried.iter().chain(near).copied().chain(all) {
            if let Some(grave) = scene.graves.get(entity)
                && (self.saw_go(entity, scene)
                    || rules.sees_from_anywhere(rules.clearance(self.client, grave.owner))
                    || rules.sights().any(|sight| sight.sees(grave.slot)))
                && self.graves.insert(entity)
                && self.visible.contains(&grave.home)
            {
                homes.push(grave.home);
            }
        }
        homes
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
            if rules.sees_from_anywhere(clearance) {
                return true;
            }
            if !scene.ghosts.contains_key(&info.id) {
                return rules.sights().any(|sight| sight.sees(actor.slot));
            }
            let Some(position) = actor.position else { return false };
            let (marker, was_seen) =
                (Marker { slot: actor.slot, position, distance }, self.visible.contains(&info.id));
            let mut eyes = rules.sights().flat_map(|sight| &sight.eyes);
            eyes.any(|&eye| marker.is_seen_from(eye, was_seen))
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
