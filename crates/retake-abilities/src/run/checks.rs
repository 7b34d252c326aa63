//! Whether an ability may start.

use retake::{Audience, Entity, World};

use super::Run;
use super::attributes::limits;
use super::measure::Scope;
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

impl Run<'_> {
    /// What an actor's owner is told of a rejection: a reason that they can see, if there is one,
    /// and otherwise only that there is one.
    pub(super) fn told_reason(
        &self,
        actor: Entity,
        name: &str,
        ability: &Ability,
        reason: Rejection,
    ) -> Rejection {
        let audience = ability.announced_to().max(Audience::Owner);
        let is_hidden = |reason: &Rejection| match reason {
            Rejection::Blocked { tag } | Rejection::Missing { tag } => {
                self.hides_tag(actor, tag, audience)
            }
            Rejection::Cost { attribute } => {
                self.rules.attributes.get(attribute).is_some_and(|it| it.audience > audience)
            }
            _ => false,
        };
        if !is_hidden(&reason) {
            return reason;
        }
        let mut slot = self.slot(actor, name);
        self.recharge(actor, ability, &mut slot);
        let reasons = self.rules.rejections(self.world, actor, ability, &slot);
        let visible = reasons.into_iter().find(|each| !is_hidden(each));
        visible.unwrap_or(Rejection::Blocked { tag: String::new() })
    }
}

impl Contents {
    /// A recast has the level of the ability whose button it takes.
    pub(super) fn level(
        &self,
        world: &World,
        actor: Entity,
        ability: &Ability,
        slot: &Slot,
    ) -> u32 {
        let Some(earlier) = &ability.recast_of else { return slot.level() };
        let slots = Abilities::seen_by(world, actor, Audience::Server).slots;
        slots.get(self.button(earlier)).map_or(1, Slot::level)
    }

    pub(super) fn rejection(
        &self,
        world: &World,
        actor: Entity,
        ability: &Ability,
        slot: &Slot,
    ) -> Option<Rejection> {
        self.rejections(world, actor, ability, slot).into_iter().next()
    }

    /// The reasons why it cannot start, with the one to give first.
    pub(super) fn rejections(
        &self,
        world: &World,
        actor: Entity,
        ability: &Ability,
        slot: &Slot,
    ) -> Vec<Rejection> {
        let scope = Scope::of_ability(actor, self.level(world, actor, ability, slot));
        if slot.grants == 0 {
            return vec![Rejection::NotGranted];
        } else if slot.running.is_some() {
            return vec![Rejection::Running];
        } else if slot.spent >= scope.count(world, &ability.charges).max(1) {
            return vec![Rejection::Cooldown];
        }
        // Its names were checked against these rules, which the schema need not have.
        let tags = Tags::seen_by(world, actor, Audience::Server);
        let blocked =
            ability.blocked_by.iter().chain(&ability.interrupted_by).filter(|tag| tags.has(tag));
        let missing = ability.requires.iter().filter(|tag| !tags.has(tag));
        let short = ability.cost.iter().filter(|(name, cost)| {
            !self.can_pay(world, actor, name, scope.measure(world, cost).max(0.0))
        });
        (blocked.map(|tag| Rejection::Blocked { tag: tag.clone() }))
            .chain(missing.map(|tag| Rejection::Missing { tag: tag.clone() }))
            .chain(short.map(|(name, _)| Rejection::Cost { attribute: name.clone() }))
            .collect()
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
