//! What the server knows of the world, shared by all its clients.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, OnceLock};

use foldhash::{HashMap, HashSet};
use retake::net::{Place, RevivedWorld, Wire};
use retake::{Audience, Change, Entity, Frame, World};

use super::conditions::{Conditions, Inheritance};
use super::ghosts::Ghost;
use super::grid::Grid;
use super::placement::Placements;
use super::{Policy, Relevancy};
use crate::Error;
use crate::timeline::{Past, ROOT, Sample, State, Timeline};

/// How much further than its distance an entity that is seen may go.
pub(super) const HYSTERESIS: f32 = 1.1;

pub(super) struct Scene {
    pub wire: Wire,
    pub actors: HashMap<Entity, Actor>,
    pub ghosts: HashMap<Entity, Ghost>,
    pub revived: Option<RevivedWorld>,
    /// Those that are gone and that the world may remember, with where they were if that mattered.
    pub gone: HashMap<Entity, Option<[f32; 3]>>,
    pub gone_after_sweep: usize,
    /// How many entities each owner has.
    pub owners: BTreeMap<u64, usize>,
    pub by_template: HashMap<String, Policy>,
    pub overrides: HashMap<Entity, Policy>,
    pub inheritances: HashMap<Entity, Inheritance>,
    pub has_custom_rule: bool,
    /// Those to look at again in the next tick, though they may not have changed.
    pub touched: BTreeSet<Entity>,
    pub custom: BTreeSet<Entity>,
    pub grid: Grid,
    /// The greatest distance that any entity has been given so far.
    pub reach: Option<f32>,
    /// The last tick taken.
    pub tick: Option<u64>,
    pub place: Option<Place>,
    pub history_ticks: u64,
}

pub(super) struct Actor {
    pub state: Arc<State>,
    /// By clearance, each made when a client first needs it.
    seen: [OnceLock<Arc<State>>; 3],
    pub policy: Policy,
    pub conditions: Conditions,
    /// Where it is in the world, if its conditions have a distance.
    pub position: Option<[f32; 3]>,
    pub born: Option<u64>,
    pub history: Timeline,
}

/// What one tick did.
#[derive(Default)]
pub(super) struct News {
    /// In order.
    pub changed: Vec<Entity>,
    /// Those that may have come into or gone out of some client's view.
    pub doubtful: Vec<Entity>,
    /// Those that are gone, and whether they only left.
    pub departed: HashMap<Entity, bool>,
    /// The scene's ghosts, parents first.
    pub ghosts: Vec<Entity>,
    /// The first policy that cannot work as the game has set it up.
    pub fault: Option<Error>,
}

/// An entity that changed in this tick, looked up once for all clients.
pub(super) struct Changed<'a> {
    pub entity: Entity,
    pub actor: &'a Actor,
    pub teleported: bool,
}

impl Actor {
    pub fn new(state: Arc<State>, born: Option<u64>) -> Self {
        Self {
            state,
            seen: Default::default(),
            policy: Policy::default(),
            conditions: Conditions::default(),
            position: None,
            born,
            history: Timeline::default(),
        }
    }

    #[inline]
    pub fn seen_with(&self, wire: &Wire, clearance: Audience) -> &Arc<State> {
        self.seen[clearance as usize].get_or_init(|| match self.state.is_public(wire) {
            true => self.state.clone(),
            false => Arc::new(self.state.seen_with(wire, clearance)),
        })
    }
}

impl Scene {
    pub fn new(
        wire: Wire,
        by_template: HashMap<String, Policy>,
        has_custom_rule: bool,
        grid: Grid,
        history_ticks: u64,
    ) -> Self {
        Self {
            wire,
            actors: HashMap::default(),
            ghosts: HashMap::default(),
            revived: None,
            gone: HashMap::default(),
            gone_after_sweep: 0,
            owners: BTreeMap::new(),
            by_template,
            overrides: HashMap::default(),
            inheritances: HashMap::default(),
            has_custom_rule,
            touched: BTreeSet::new(),
            custom: BTreeSet::new(),
            grid,
            reach: None,
            tick: None,
            place: None,
            history_ticks,
        }
    }

    /// An entity that is in the world, or a ghost.
    #[inline]
    pub fn find(&self, entity: Entity) -> Option<&Actor> {
        self.actors.get(&entity).or_else(|| Some(&self.ghosts.get(&entity)?.actor))
    }

    pub fn take(&mut self, frame: Frame<'_>) -> News {
        let (tick, world) = (frame.tick(), frame.world());
        let changed = std::mem::take(&mut self.touched).into_iter().collect();
        let mut news = News { changed, ..News::default() };
        let missed = self.place.replace(Place::of(frame)).and_then(|last| last.frames_until(frame));
        if missed != Some(0) {
            // The frame's changes are not from the last one taken, so everything is in doubt.
            // Nothing says how an entity went meanwhile, and leaving is the answer that is never final.
            let gone =
                self.actors.keys().filter(|&&entity| entity != ROOT && !world.contains(entity));
            news.departed.extend(gone.map(|&entity| (entity, true)));
            news.changed.extend(news.departed.keys());
            news.changed.extend(world.entities().map(|info| info.id).chain([ROOT]));
        }
        let mut spawned = BTreeSet::new();
        for change in frame.changes().iter() {
            news.changed.push(match change {
                Change::Spawned(info) => {
                    spawned.insert(info.id);
                    info.id
                }
                Change::Entered(info) | Change::Relinked { new: info, .. } => info.id,
                Change::KeyGone(key) | Change::KeyRestored(key) => key.home.unwrap_or(ROOT),
                Change::Added { entity, .. }
                | Change::Changed { entity, .. }
                | Change::Removed { entity, .. } => entity,
                Change::Left(info) | Change::Despawned(info) => {
                    news.departed.insert(info.id, matches!(change, Change::Left(_)));
                    info.id
                }
                _ => continue,
            });
        }
        news.changed.sort_unstable();
        news.changed.dedup();
        self.sweep_gone(world);
        news.ghosts = self.raise_ghosts(frame, &news.changed);
        let mut carriers = Vec::new();
        for &entity in &news.changed {
            let jumped = frame.follows_gap() || frame.teleported().binary_search(&entity).is_ok();
            let still_until = self.tick.filter(|_| !jumped).unwrap_or(tick);
            let Some(state) = State::of(&self.wire, world, entity).map(Arc::new) else {
                self.remove(entity);
                news.doubtful.push(entity);
                continue;
            };
            let sample = Sample { tick, still_until, state: state.clone() };
            let old = self.refresh(entity, sample, spawned.contains(&entity));
            if old.as_ref().is_none_or(|old| old.info != state.info) {
                self.count_owned(old.as_ref().and_then(|old| old.info.owner), state.info.owner);
                news.doubtful.push(entity);
            }
            if old.is_some_and(|old| self.moves_children(world, &old, &state)) {
                carriers.push(entity);
            }
        }
        for &ghost in &news.ghosts {
            self.gone.entry(ghost).or_default();
        }
        self.apply_policies(world, carriers, &mut news);
        self.revive_ghosts(frame, &news.ghosts, missed == Some(0));
        self.tick = Some(tick);
        news
    }

    pub fn look_up(&self, entity: Entity, frame: Frame<'_>) -> Option<Changed<'_>> {
        let teleported = frame.follows_gap() || frame.teleported().binary_search(&entity).is_ok();
        Some(Changed { entity, actor: self.actors.get(&entity)?, teleported })
    }

    /// Takes in an entity's state, and returns the one that it had.
    fn refresh(&mut self, entity: Entity, sample: Sample, spawned: bool) -> Option<Arc<State>> {
        let mut is_new = false;
        let actor = self.actors.entry(entity).or_insert_with(|| {
            is_new = true;
            self.gone.remove(&entity);
            Actor::new(sample.state.clone(), spawned.then_some(sample.tick))
        });
        let old = std::mem::replace(&mut actor.state, sample.state.clone());
        actor.seen = Default::default();
        actor.history.push(sample, self.history_ticks);
        (!is_new).then_some(old)
    }

    fn remove(&mut self, entity: Entity) {
        let last_position = self.gone.entry(entity).or_default();
        let Some(actor) = self.actors.remove(&entity) else { return };
        *last_position = actor.position;
        self.custom.remove(&entity);
        self.grid.relocate(entity, actor.position, None);
        self.count_owned(actor.state.info.owner, None);
    }

    /// Moves an entity from one owner's count to another's.
    fn count_owned(&mut self, from: Option<u64>, to: Option<u64>) {
        if let Some(owner) = to {
            *self.owners.entry(owner).or_default() += 1;
        }
        if let Some(owner) = from
            && let Some(count) = self.owners.get_mut(&owner)
        {
            *count -= 1;
            if *count == 0 {
                self.owners.remove(&owner);
            }
        }
    }

    /// Whether a change carries descendants along, in a game where that can matter.
    fn moves_children(&self, world: &World, old: &State, new: &State) -> bool {
        self.reach.is_some()
            && world.children(new.info.id).next().is_some()
            && (old.info.parent != new.info.parent
                || self.wire.pose(&old.rows) != self.wire.pose(&new.rows))
    }

    /// Brings conditions and positions up to date. It needs every state, so it comes after them.
    fn apply_policies(&mut self, world: &World, mut carriers: Vec<Entity>, news: &mut News) {
        let mut placements = Placements::default();
        for &entity in news.changed.iter().chain(&news.ghosts) {
            self.inherit(world, entity, &mut placements);
            if self.apply_policy(entity, &mut placements, &mut news.fault) {
                news.doubtful.push(entity);
            }
        }
        let mut carried = HashSet::default();
        while let Some(carrier) = carriers.pop() {
            for child in world.children(carrier).filter(|&child| carried.insert(child)) {
                carriers.push(child);
                if self.actors[&child].conditions.within.is_some()
                    && self.apply_policy(child, &mut placements, &mut news.fault)
                {
                    news.doubtful.push(child);
                }
            }
        }
    }

    /// Returns whether who sees the entity may have changed.
    fn apply_policy(
        &mut self,
        entity: Entity,
        placements: &mut Placements,
        fault: &mut Option<Error>,
    ) -> bool {
        let Some(actor) = self.find(entity) else { return false };
        let info = &actor.state.info;
        let policy = self.policy_of(info);
        let conditions = self.conditions_of(info, policy);
        let position = conditions.within.and_then(|_| self.position_of(entity, placements));
        if (policy, position) == (actor.policy, actor.position) && conditions == actor.conditions {
            return false;
        }
        let is_known = self.ghosts.get(&entity).is_none_or(|ghost| ghost.has_rows);
        if policy.relevancy != actor.policy.relevancy
            && fault.is_none()
            && let Some(reason) = self.flaw(policy.relevancy, position.is_some() || !is_known)
        {
            let template = &info.template;
            *fault =
                Some(Error::invalid(format_args!("entity {entity}, a `{template}`, {reason}")));
        }
        let old_position = actor.position;
        if let Some(distance) = conditions.within {
            self.reach = Some(self.reach.unwrap_or(0.0).max(distance));
        }
        let actor = match self.ghosts.get_mut(&entity) {
            Some(ghost) => {
                self.gone.insert(entity, position);
                &mut ghost.actor
            }
            None => {
                self.grid.relocate(entity, old_position, position);
                if conditions.custom.is_empty() {
                    self.custom.remove(&entity);
                } else {
                    self.custom.insert(entity);
                }
                let Some(actor) = self.actors.get_mut(&entity) else { return false };
                actor
            }
        };
        actor.policy = policy;
        actor.conditions = conditions;
        actor.position = position;
        true
    }

    /// Why a relevancy cannot work, as the end of a sentence about what has it.
    pub fn flaw(&self, relevancy: Relevancy, has_position: bool) -> Option<&'static str> {
        match relevancy {
            Relevancy::Within(distance) if distance.is_nan() || distance < 0.0 => {
                Some("has the relevancy `Within` with a distance that is not 0 or more")
            }
            Relevancy::Within(_) if !has_position => {
                Some("has the relevancy `Within`, but no field with the role `position`")
            }
            Relevancy::Custom if !self.has_custom_rule => {
                Some("has the relevancy `Custom`, but the server has no `custom_rule`")
            }
            _ => None,
        }
    }
}

impl Past for Scene {
    fn timeline(&self, entity: Entity) -> Option<&Timeline> {
        self.actors.get(&entity).map(|actor| &actor.history)
    }
}
