//! Gives one client's baselines each entity as that client may see it.

use std::sync::Arc;

use foldhash::HashSet;
use retake::{Audience, Entity, EntitySnapshot, Frame, Veil};

use super::actor::Changed;
use super::arrivals::Arrival;
use super::baselines::{BaselineId, ClientBaselines, Sighting};
use super::outlook::Outlook;
use super::published::{Published, Version};
use super::tick_changes::TickChanges;

#[derive(Default)]
pub(super) struct View {
    pub veil: Veil,
    /// Those that went from view in the last tick, whose events still needed the veil.
    just_gone: Vec<Entity>,
    /// Those whose veiled state depends on how the client sees other entities.
    dependents: HashSet<Entity>,
}

/// What observing a tick needs.
pub(super) struct Observation<'a, 'b> {
    pub outlook: Outlook<'a>,
    pub frame: Frame<'a>,
    pub baselines: &'b mut ClientBaselines,
    pub published: &'b mut Published,
}

impl View {
    /// Takes the entities that came into view or went out, and all that changed.
    pub fn observe(
        &mut self,
        mut observation: Observation<'_, '_>,
        changes: &TickChanges,
        affected: &[Entity],
        changed: &[Changed<'_>],
    ) {
        let Observation { outlook, frame, .. } = observation;
        let Outlook { interest, scene, rules } = outlook;
        if scene.has_hiding_roles {
            self.follow_with_veil(&observation, affected.iter().chain(&changes.ghosts));
        }
        let mut again: Vec<_> = Vec::new();
        if interest.is_upset {
            again.extend(&self.dependents);
            again.sort_unstable();
        }
        let mut members = Vec::new();
        for &entity in affected.iter().chain(&again) {
            let found = scene.look_up(entity, frame, rules.teams);
            let Some(found) = found.filter(|_| interest.visible.contains(&entity)) else {
                let by_view = changes.departed.get(&entity).is_none_or(|left| *left);
                let store = &mut observation.published.store;
                observation.baselines.hide(entity, by_view, frame.tick(), store);
                self.dependents.remove(&entity);
                continue;
            };
            let (info, age) =
                (&found.actor.state.info, found.actor.born.map(|at| frame.tick() - at));
            let arrival = Arrival { info, age, priority: found.policy.priority };
            let id = observation.baselines.find_or_open(found.slot, &arrival, frame.tick());
            self.show(&mut observation, id, &found);
            if found.policy.shared || info.owner == Some(interest.client) {
                members.extend(info.parent);
            }
        }
        while let Some(parent) = members.pop() {
            if observation.baselines.hasten(parent) {
                members.extend(scene.actors.get(&parent).and_then(|it| it.state.info.parent));
            }
        }
        for each in changed {
            if let Some(id) = observation.baselines.shown_in(each.slot) {
                self.show(&mut observation, id, each);
            }
        }
    }

    fn follow_with_veil<'a>(
        &mut self,
        Observation { outlook, frame, baselines, .. }: &Observation<'_, '_>,
        entities: impl Iterator<Item = &'a Entity>,
    ) {
        let Outlook { interest, scene, .. } = *outlook;
        self.just_gone.drain(..).for_each(|entity| self.veil.forget(entity));
        for &entity in entities {
            let is_visible = interest.visible.contains(&entity);
            let is_seen = is_visible || interest.saw_go(entity, scene);
            let is_new = is_seen && baselines.find_shown(entity).is_none();
            if let Some(actor) = scene.find(entity).filter(|_| is_new) {
                self.veil.enter_view(&actor.state, frame.tick());
            }
            self.just_gone.extend((!is_visible).then_some(entity));
        }
    }

    #[inline(always)]
    fn show(
        &mut self,
        observation: &mut Observation<'_, '_>,
        id: BaselineId,
        entity: &Changed<'_>,
    ) {
        let Observation { outlook, frame, baselines, published } = observation;
        let Changed { policy, teleported, last_sampled, .. } = *entity;
        let clearance = entity.clearance(outlook.interest.client, outlook.interest.team);
        let own = entity.is_personal.then(|| self.personal(*outlook, entity, clearance)).flatten();
        let own = own.map(|state| published.store.insert(state));
        let Version { state, replaces } = match own {
            Some(state) => Version { state, replaces: None },
            None => entity.version(clearance, published),
        };
        let owned = clearance == Audience::Owner;
        let sighting = Sighting { state, replaces, policy, owned, teleported, last_sampled };
        baselines.show(id, sighting, frame.tick(), &mut published.store);
        published.store.release(own);
    }

    /// An entity's state, if this client gets less of it than others with its clearance may.
    #[inline(never)]
    fn personal(
        &mut self,
        outlook: Outlook<'_>,
        Changed { actor, .. }: &Changed<'_>,
        clearance: Audience,
    ) -> Option<Arc<EntitySnapshot>> {
        let (seen, mut own) = (actor.seen_with(clearance), None);
        if outlook.scene.has_hiding_roles {
            let is_dependent;
            (own, is_dependent) = outlook.veiled(&mut self.veil, seen);
            self.dependents.extend(is_dependent.then_some(seen.info.id));
        }
        if let Some(keys) = outlook.known_gone_keys(seen) {
            let EntitySnapshot { rows, info, .. } = own.as_ref().unwrap_or(seen);
            own = Some(EntitySnapshot { rows: rows.clone(), info: info.clone(), gone_keys: keys });
        }
        own.map(Arc::new)
    }
}
