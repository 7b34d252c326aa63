//! The inputs that go with a tick to those who predict other players' entities.

use std::collections::BTreeMap;

use retake::{Entity, Event, Veil};

use super::outlook::Outlook;
use super::scene::Scene;
use crate::wire::relay::Relayed;

/// The players who own shared entities, each with those and with their inputs, in order of owner.
pub(super) struct Relays(Vec<(Vec<Entity>, Relayed)>);

impl Relays {
    /// `inputs_of` gives nothing for an owner who had no turn.
    pub fn gather(scene: &Scene, inputs_of: impl Fn(u64) -> Option<Relayed>) -> Self {
        let mut by_owner = BTreeMap::<u64, Vec<Entity>>::new();
        for entity in &scene.shared {
            if let Some(owner) = scene.actors[entity].state.info.owner {
                by_owner.entry(owner).or_default().push(*entity);
            }
        }
        let each = |(owner, entities)| Some((entities, inputs_of(owner)?));
        Self(by_owner.into_iter().filter_map(each).collect())
    }

    /// What one client is given: nothing of a player whose shared entities it does not see.
    pub fn seen_by(&self, outlook: Outlook<'_>, veil: &Veil) -> Vec<Relayed> {
        let (interest, seen) =
            (outlook.interest, |it: &Event, owner| outlook.input(veil, it, owner));
        let relayed = self.0.iter().filter(|(entities, Relayed { owner, .. })| {
            *owner != interest.client && entities.iter().any(|it| interest.visible.contains(it))
        });
        let each = |(_, inputs): &(_, Relayed)| Relayed {
            used: inputs.used.as_ref().and_then(|input| seen(input, inputs.owner)),
            ahead: inputs.ahead.iter().map_while(|input| seen(input, inputs.owner)).collect(),
            ..*inputs
        };
        relayed.map(each).collect()
    }
}
