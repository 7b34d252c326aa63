//! What one client is given of the entities and events that it sees.

use std::borrow::Cow;
use std::cell::Cell;
use std::sync::Arc;

use retake::{Audience, Entity, EntitySnapshot, Event, Onlooker, Veil};

use super::interest::{Interest, Rules};
use super::scene::Scene;

#[derive(Clone, Copy)]
pub(super) struct Outlook<'a> {
    pub interest: &'a Interest,
    pub scene: &'a Scene,
    pub rules: Rules<'a>,
}

impl Outlook<'_> {
    fn clearance(self, owner: Option<u64>) -> Audience {
        self.rules.clearance(self.interest.client, owner)
    }

    /// For an entity that the client sees, or saw go.
    fn clearance_of(self, entity: Entity) -> Option<Audience> {
        let is_seen =
            self.interest.visible.contains(&entity) || self.interest.saw_go(entity, self.scene);
        let owner = || self.rules.world.last_info(entity)?.owner;
        is_seen.then(|| self.clearance(owner()))
    }

    /// An entity's state, if the veil leaves less of it than its audiences do, and whether that
    /// depends on other entities.
    pub fn veiled(self, veil: &mut Veil, seen: &EntitySnapshot) -> (Option<EntitySnapshot>, bool) {
        let (wire, entity) = (&self.scene.wire, seen.info.id);
        let clearance = self.clearance(seen.info.owner);
        // The owner predicts from what it was sent, so it must have its entities' past.
        if clearance == Audience::Owner {
            veil.forget(entity);
        }
        let is_dependent = Cell::new(false);
        let clearance_of = &|other| {
            is_dependent.set(true);
            self.clearance_of(other)
        };
        let onlooker = Onlooker { schema: wire.schema(), entity, clearance, clearance_of };
        let veiled = match veil.veil_entity(seen, onlooker) {
            Cow::Owned(veiled) => Some(veiled),
            Cow::Borrowed(_) => None,
        };
        (veiled, is_dependent.get())
    }

    /// An entity's gone keys, if the client is not to know of them all.
    pub fn known_gone_keys(self, seen: &EntitySnapshot) -> Option<Vec<(Arc<str>, Audience)>> {
        let graves = self.scene.graves.of_home(seen.info.id)?;
        let is_known = |(name, _): &&(Arc<str>, Audience)| {
            graves.get(name).is_none_or(|&part| self.interest.has_seen_grave(part))
        };
        let known: Vec<_> = seen.gone_keys.iter().filter(is_known).cloned().collect();
        (known.len() < seen.gone_keys.len()).then_some(known)
    }

    /// What the client is given of another player's input.
    pub fn input(self, veil: &Veil, input: &Event, owner: u64) -> Option<Event> {
        let onlooker = Onlooker {
            schema: self.scene.wire.schema(),
            entity: Entity::PLACEHOLDER,
            clearance: self.clearance(Some(owner)),
            clearance_of: &|other| self.clearance_of(other),
        };
        veil.veil_event(input.seen_with(onlooker.clearance)?, onlooker)
    }

    /// What the client is given of an event.
    pub fn event(self, veil: &Veil, event: &Event) -> Option<Event> {
        let Self { interest, scene, rules } = self;
        let owner = match event.subject() {
            None => None,
            Some(subject) if interest.visible.contains(&subject) => {
                if event.subject_audience() > self.clearance(event.subject_owner())
                    && rules.world.has_own_audience(event)
                {
                    return None;
                }
                scene.actors.get(&subject)?.state.info.owner
            }
            Some(subject) if interest.saw_go(subject, scene) => {
                // It may have been hidden, or given away, in the tick that it went.
                let clearance = self.clearance(event.subject_owner());
                (event.subject_audience() <= clearance).then(|| event.subject_owner())?
            }
            Some(_) => return None,
        };
        let onlooker = Onlooker {
            schema: scene.wire.schema(),
            entity: event.subject().unwrap_or(Entity::PLACEHOLDER),
            clearance: self.clearance(owner),
            clearance_of: &|other| self.clearance_of(other),
        };
        veil.veil_event(event.seen_with(onlooker.clearance)?, onlooker)
    }
}
