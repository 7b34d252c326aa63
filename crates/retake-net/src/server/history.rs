//! Who was sent what in the recent past, which a kill cam must keep to.

use foldhash::HashMap;
use retake::{Entity, EntityInfo};

use super::Relevancy;
use super::actor::Actor;
use super::interest::Interest;
use super::policy::Policies;
use super::scene::Scene;
use super::tick_changes::TickChanges;
use super::ticks::Ticks;
use crate::Viewpoint;

pub(super) type TicksByEntity = HashMap<Entity, Ticks>;

#[derive(Default)]
pub(super) struct History {
    /// How far back it goes.
    pub length: u64,
    /// An entity that has none had no parent, and was relevant to all unless it [`hides_by_default`].
    pub records: HashMap<Entity, Record>,
    /// When each player saw the entities that were restricted.
    pub seen: HashMap<u64, TicksByEntity>,
    pub view_targets: HashMap<u64, TicksByEntity>,
    /// Whose each [`Viewpoint`] entity is.
    pub viewpoints: HashMap<Entity, u64>,
    /// Whether relevancy has ever kept an entity of the game's from anyone.
    pub has_restricted: bool,
    /// Whether that was ever by `Within` or `Custom`, which can hide a killer from their victim.
    pub has_fog: bool,
    /// The tick at which it took over from another server, whose history it lacks.
    pub resumed_at: Option<u64>,
    /// The first tick after the frame before this one. What is hidden now may have been since then.
    since: u64,
    tick: u64,
    /// Those that came or became restricted in this tick, and so may be seen with no change of view.
    newly_restricted: Vec<Entity>,
    swept_at: u64,
}

/// After an entity has gone, its record stays as it last was, for the events about it.
#[derive(Default)]
pub(super) struct Record {
    /// When it was not relevant to all.
    pub restricted: Ticks,
    /// When it was for its owner or nobody.
    pub private: Ticks,
    pub parents: Vec<(Entity, Ticks)>,
    departed_at: Option<u64>,
}

/// Whether an entity of which nothing else is known may have been hidden.
///
/// A filter is given an empty template for a subject that the world has forgotten.
pub(super) fn hides_by_default(policies: &Policies, template: &str) -> bool {
    template.is_empty() || policies.of(template).relevancy != Relevancy::Always
}

impl History {
    pub fn new(length: u64) -> Self {
        Self { length, ..Self::default() }
    }

    /// The first tick that it is sure of.
    pub fn first_tick(&self) -> u64 {
        self.tick.saturating_sub(self.length).max(self.resumed_at.unwrap_or(0))
    }

    /// Takes the tick that the scene just has. `since` is the one after that before it.
    pub fn take(&mut self, scene: &Scene, changes: &TickChanges, since: u64) {
        self.since = since;
        self.tick = scene.tick.unwrap_or(0);
        self.newly_restricted.clear();
        for &entity in changes.doubtful.iter().chain(&changes.ghosts) {
            if let Some(actor) = scene.find(entity) {
                self.record(scene, actor);
            }
            if let Some(record) = self.records.get_mut(&entity) {
                record.departed_at = (!scene.actors.contains_key(&entity)).then_some(self.tick);
            }
        }
        if self.tick - self.swept_at > self.length / 4 {
            self.sweep(scene);
        }
    }

    /// Takes the entities that came into a player's view in this tick, or went out of it.
    pub fn note_view(&mut self, scene: &Scene, interest: &Interest, affected: &[Entity]) {
        if !self.has_restricted {
            return;
        }
        let seen = self.seen.entry(interest.client).or_default();
        for &entity in affected.iter().chain(&self.newly_restricted).chain(scene.ghosts.keys()) {
            let Some(actor) = scene.find(entity) else { continue };
            let sees = interest.visible.contains(&entity) || interest.saw_go(entity, scene);
            if sees && actor.restrictions.restrict() {
                seen.entry(entity).or_default().set_from(self.tick, true);
            } else if let Some(ticks) = seen.get_mut(&entity) {
                ticks.set_from(self.since, false);
            }
        }
    }

    /// Notes that a player sees nothing after this tick.
    pub fn end_view(&mut self, player: u64) {
        for ticks in self.seen.get_mut(&player).into_iter().flat_map(|seen| seen.values_mut()) {
            ticks.set_from(self.tick + 1, false);
        }
    }

    /// Notes that a player views from an entity from `tick` on, or no longer does.
    pub fn note_view_target(&mut self, player: u64, target: Entity, tick: u64, is_target: bool) {
        let targets = self.view_targets.entry(player).or_default();
        targets.entry(target).or_default().set_from(tick, is_target);
    }

    fn record(&mut self, scene: &Scene, Actor { state, restrictions, .. }: &Actor) {
        let EntityInfo { id, parent, template, .. } = &state.info;
        let is_restricted = restrictions.restrict();
        if !(is_restricted
            || parent.is_some()
            || self.records.contains_key(id)
            || hides_by_default(&scene.policies, template))
        {
            return;
        }
        self.has_restricted |= is_restricted && &**template != Viewpoint::TEMPLATE;
        self.has_fog |= restrictions.within.is_some() || !restrictions.custom.is_empty();
        let record = self.records.entry(*id).or_default();
        if is_restricted && (!record.restricted.is_open() || record.departed_at.is_some()) {
            self.newly_restricted.push(*id);
        }
        let from = |is_hidden| if is_hidden { self.since } else { self.tick };
        record.restricted.set_from(from(is_restricted), is_restricted);
        record.private.set_from(from(restrictions.are_private()), restrictions.are_private());
        if let Some(parent) = *parent
            && record.parents.iter().all(|(known, _)| *known != parent)
        {
            record.parents.push((parent, Ticks::default()));
        }
        for (known, ticks) in &mut record.parents {
            ticks.set_from(self.since, Some(*known) == *parent);
        }
    }

    fn sweep(&mut self, scene: &Scene) {
        self.swept_at = self.tick;
        let first = self.first_tick();
        let keep_recent = |ticks: &mut Ticks| {
            ticks.forget_before(first);
            !ticks.is_empty()
        };
        self.records.retain(|entity, record| {
            record.restricted.forget_before(first);
            record.private.forget_before(first);
            record.parents.retain_mut(|(_, ticks)| keep_recent(ticks));
            record.departed_at.is_none_or(|at| at >= first) || scene.gone.contains_key(entity)
        });
        self.viewpoints.retain(|entity, _| self.records.contains_key(entity));
        self.seen.retain(|_, seen| {
            seen.retain(|entity, ticks| self.records.contains_key(entity) && keep_recent(ticks));
            !seen.is_empty()
        });
        self.view_targets.retain(|_, targets| {
            targets.retain(|_, ticks| keep_recent(ticks));
            !targets.is_empty()
        });
    }
}
