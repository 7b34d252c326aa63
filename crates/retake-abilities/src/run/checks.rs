//! Whether an ability may start.

use retake::{Audience, Entity, World};

use super::attributes::limits;
use crate::contents::Contents;
use crate::state::Parted;
use crate::{Abilities, Ability, Rejection, Result, Rulebook, Slot, Tags, attribute};

impl Rulebook {
    /// Why an actor could not start an ability as the world stands, or `None` if they could.
    ///
    /// It changes nothing, so it suits greying a button out, or a bot's choice.
    pub fn rejection(
        &self,
        world: &World,
        actor: Entity,
        ability: &str,
    ) -> Result<Option<Rejection>> {
        let (name, ability) = self.contents.ability(ability)?;
        let slot = Abilities::of(world, actor).slots.remove(name);
        Ok(self.contents.rejection(world, actor, ability, &slot.unwrap_or_default()))
    }
}

impl Contents {
    pub(super) fn rejection(
        &self,
        world: &World,
        actor: Entity,
        ability: &Ability,
        slot: &Slot,
    ) -> Option<Rejection> {
        if slot.grants == 0 {
            return Some(Rejection::NotGranted);
        } else if slot.running.is_some() {
            return Some(Rejection::Running);
        } else if slot.spent >= ability.charges {
            return Some(Rejection::Cooldown);
        }
        // Its names were checked against these rules, which the schema need not have.
        let tags = Tags::seen_by(world, actor, Audience::Server);
        let blocked =
            ability.blocked_by.iter().chain(&ability.interrupted_by).find(|tag| tags.has(tag));
        let missing = ability.requires.iter().find(|tag| !tags.has(tag));
        let short = ability.cost.iter().find(|each| !self.can_pay(world, actor, each.0, *each.1));
        (blocked.map(|tag| Rejection::Blocked { tag: tag.clone() }))
            .or(missing.map(|tag| Rejection::Missing { tag: tag.clone() }))
            .or(short.map(|(name, _)| Rejection::Cost { attribute: name.clone() }))
    }

    /// What lies below an attribute's `min` cannot be spent, since the limit would give it back.
    fn can_pay(&self, world: &World, actor: Entity, name: &str, cost: f64) -> bool {
        let found = attribute(world, actor, name).zip(self.attributes.get(name));
        found.is_some_and(|(value, definition)| {
            let (min, _) = limits(world, actor, definition);
            value.base - cost + definition.slack() >= min.max(0.0)
        })
    }
}
