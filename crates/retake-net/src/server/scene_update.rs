//! Brings the scene up to a frame.

use std::collections::BTreeSet;
use std::sync::Arc;

use foldhash::HashSet;
use retake::{Audience, Change, Entity, EntitySnapshot, Frame, World};

use super::actor::Actor;
use super::grid::Marker;
use super::placement::Placements;
use super::scene::Scene;
use super::tick_changes::TickChanges;
use crate::predict::timeline::{ROOT, Sample, snapshot};

impl Scene {
    pub fn take(&mut self, frame: Frame<'_>) -> TickChanges {
        let (tick, world) = (frame.tick(), frame.world());
        self.slots.begin_tick();
        self.grid.moved.clear();
        self.ghosts.clear();
        let changed = std::mem::take(&mut self.touched).into_iter().collect();
        let mut changes = TickChanges { changed, ..TickChanges::default() };
        let last_frame = self.last_frame.replace(frame.mark());
        let follows_last = last_frame.and_then(|last| frame.frames_since(&last)) == Some(1);
        if !follows_last {
            // The frame's changes are not from the last one taken, so everything is in doubt.
            // Nothing says how an entity went meanwhile, and leaving is the answer that is never final.
            let gone =
                self.actors.keys().filter(|&&entity| entity != ROOT && !world.contains(entity));
            changes.departed.extend(gone.map(|&entity| (entity, true)));
            changes.changed.extend(changes.departed.keys());
            changes.changed.extend(world.entities().map(|info| info.id).chain([ROOT]));
        }
        self.staleness.take(frame, self.tick.unwrap_or(tick));
        let mut spawned = BTreeSet::new();
        for change in frame.changes().iter() {
            changes.changed.push(match change {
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
                    changes.departed.insert(info.id, matches!(change, Change::Left(_)));
                    info.id
                }
                _ => continue,
            });
        }
        changes.changed.sort_unstable();
        changes.changed.dedup();
        self.sweep_gone(world);
        if self.has_distances {
            let departed = changes.changed.iter().filter(|it| changes.departed.contains_key(it));
            changes.buried = departed.filter_map(|&entity| self.bury(entity, world)).collect();
        }
        changes.ghosts = self.raise_ghosts(frame, &changes.changed);
        let mut carriers = Vec::new();
        for &entity in &changes.changed {
            let Some(state) = snapshot(world, entity).map(Arc::new) else {
                self.remove(entity);
                changes.doubtful.push(entity);
                continue;
            };
            let still_until = self.staleness.last_sampled(entity);
            let sampling = frame.sampling(entity);
            let sample = Sample { tick, still_until, sampling, state: state.clone() };
            let old = self.refresh(entity, sample, spawned.contains(&entity));
            if old.as_ref().is_none_or(|old| old.info != state.info) {
                self.count_owned(old.as_ref().and_then(|old| old.info.owner), state.info.owner);
                changes.doubtful.push(entity);
            }
            if old.is_some_and(|old| self.moves_children(world, &old, &state)) {
                carriers.push(entity);
            }
        }
        for &ghost in &changes.ghosts {
            self.gone.entry(ghost).or_default();
        }
        self.apply_policies(world, carriers, &mut changes);
        if self.has_distances {
            changes.buried.extend(changes.ghosts.iter().filter_map(|&it| self.bury(it, world)));
            self.clear_restored_graves(&changes.changed, world);
        }
        self.revive_ghosts(frame, &changes.ghosts, follows_last);
        self.tick = Some(tick);
        changes
    }

    /// Takes in an entity's state, and returns the one that it had.
    fn refresh(
        &mut self,
        entity: Entity,
        sample: Sample,
        spawned: bool,
    ) -> Option<Arc<EntitySnapshot>> {
        let mut is_new = false;
        let actor = self.actors.entry(entity).or_insert_with(|| {
            is_new = true;
            self.gone.remove(&entity);
            self.in_order.insert(entity);
            Actor::new(self.slots.take(), sample.state.clone(), spawned.then_some(sample.tick))
        });
        // One that is back from out of view has lost its components.
        if is_new
            && (self.overrides.contains_key(&entity) || self.inheritances.contains_key(&entity))
        {
            self.unsaved.insert(entity);
        }
        let old = actor.replace_state(sample.state.clone());
        actor.history.push(sample, self.history_ticks);
        (!is_new).then_some(old)
    }

    fn remove(&mut self, entity: Entity) {
        self.unsaved.remove(&entity);
        let last_position = self.gone.entry(entity).or_default();
        let Some(actor) = self.actors.remove(&entity) else { return };
        *last_position = actor.position;
        for set in [&mut self.in_order, &mut self.custom, &mut self.shared, &mut self.lookouts] {
            set.remove(&entity);
        }
        self.vacate(actor.slot);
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
    fn moves_children(&self, world: &World, old: &EntitySnapshot, new: &EntitySnapshot) -> bool {
        self.has_distances
            && world.children(new.info.id).next().is_some()
            && (old.info.parent != new.info.parent
                || self.poses.pose(&old.rows) != self.poses.pose(&new.rows))
    }

    /// Brings restrictions and positions up to date. It needs every state, so it comes after them.
    fn apply_policies(
        &mut self,
        world: &World,
        mut carriers: Vec<Entity>,
        changes: &mut TickChanges,
    ) {
        let mut placements = Placements::default();
        for &entity in changes.changed.iter().chain(&changes.ghosts) {
            for heir in self.inherit(world, entity, &mut placements) {
                if world.contains(heir) {
                    self.unsaved.insert(heir);
                } else {
                    self.gone.entry(heir).or_default();
                }
            }
            if self.apply_policy(entity, &mut placements, &mut changes.faults) {
                changes.doubtful.push(entity);
            }
        }
        let mut carried = HashSet::default();
        while let Some(carrier) = carriers.pop() {
            for child in world.children(carrier).filter(|&child| carried.insert(child)) {
                carriers.push(child);
                if self.actors[&child].restrictions.within.is_some()
                    && self.apply_policy(child, &mut placements, &mut changes.faults)
                {
                    changes.doubtful.push(child);
                }
            }
        }
    }

    /// Returns whether who may see the entity has changed. Where they see it from is the grid's job.
    fn apply_policy(
        &mut self,
        entity: Entity,
        placements: &mut Placements,
        faults: &mut Vec<String>,
    ) -> bool {
        let Some(actor) = self.find(entity) else { return false };
        let info = &actor.state.info;
        let policy = self.policy_of(info);
        let restrictions = self.restrictions_of(info, policy);
        let position = restrictions.within.and_then(|_| self.position_of(entity, placements));
        let is_same = policy == actor.policy && restrictions == actor.restrictions;
        if is_same && position == actor.position {
            return false;
        }
        // Its owner sees it from anywhere, so what nobody else may see needs no position.
        let needs_position = info.audience < Audience::Owner
            && self.ghosts.get(&entity).is_none_or(|ghost| ghost.has_rows);
        if policy.relevancy != actor.policy.relevancy
            && let Some(reason) = self.flaw(policy.relevancy, position.is_some() || !needs_position)
        {
            let template = &info.template;
            faults.push(format!("entity {entity}, a `{template}`, {reason}"));
        }
        let slot = actor.slot;
        self.has_distances |= restrictions.within.is_some();
        let actor = match self.ghosts.get_mut(&entity) {
            Some(ghost) => {
                self.gone.insert(entity, position);
                &mut ghost.actor
            }
            None => {
                match position.zip(restrictions.within) {
                    Some((position, distance)) => {
                        self.grid.place(entity, Marker { slot, position, distance });
                    }
                    None => self.grid.remove(slot),
                }
                if !is_same {
                    include(&mut self.custom, entity, !restrictions.custom.is_empty());
                    include(&mut self.shared, entity, policy.shared);
                    include(&mut self.lookouts, entity, policy.gives_sight);
                }
                let Some(actor) = self.actors.get_mut(&entity) else { return false };
                actor
            }
        };
        actor.policy = policy;
        actor.restrictions = restrictions;
        actor.position = position;
        !is_same
    }
}

fn include(set: &mut BTreeSet<Entity>, entity: Entity, is_member: bool) {
    if is_member {
        set.insert(entity);
    } else {
        set.remove(&entity);
    }
}
