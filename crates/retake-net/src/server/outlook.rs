//! What one client is given of the entities and events that it sees.

use std::sync::Arc;

use retake::net::{self, Onlooker, Veil};
use retake::{Audience, Entity, Event};

use super::interest::{Interest, Rules};
use super::scene::{Actor, Scene};
use crate::timeline::State;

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
        let owner = || net::last_info(self.rules.world, entity)?.owner;
        is_seen.then(|| self.clearance(owner()))
    }

    /// Tells the veil of an entity that the client has not been seeing.
    pub fn enter(self, veil: &mut Veil, actor: &Actor, tick: u64) {
        self.scene.wire.enter_view(veil, actor.state.info.id, &actor.state.rows, tick);
    }

    /// An entity's state, if the veil leaves less of it than its audiences do.
    pub fn veiled(self, veil: &mut Veil, seen: &State) -> Option<Arc<State>> {
        let (wire, entity) = (&self.scene.wire, seen.info.id);
        let clearance = self.clearance(seen.info.owner);
        // The owner predicts from what it was sent, so it must have its entities' past.
        if clearance == Audience::Owner {
            veil.forget(entity);
        }
        let clearance_of = &|other| self.clearance_of(other);
        let onlooker = Onlooker { schema: wire.schema(), entity, clearance, clearance_of };
        let rows = wire.veiled_rows(veil, &seen.rows, onlooker)?;
        Some(Arc::new(State { rows, info: seen.info.clone(), gone: seen.gone.clone() }))
    }

    /// What the client is given of an event.
    pub fn event(self, veil: &Veil, event: &Event) -> Option<Event> {
        let Self { interest, scene, rules } = self;
        let owner = match event.subject() {
            None => None,
            Some(subject) if interest.visible.contains(&subject) => {
                let own = net::own_audience(rules.world, event);
                if own.is_some_and(|(audience, owner)| audience > self.clearance(owner)) {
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
        net::veiled_event(veil, scene.wire.visible_event(event, onlooker.clearance)?, onlooker)
    }
}
