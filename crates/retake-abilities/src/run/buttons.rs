//! From the buttons that are held to the abilities that start: repeats, recasts and early presses.

use retake::{Audience, Entity, World};

use super::Run;
use super::abilities::Ending;
use super::measure::Scope;
use crate::contents::Contents;
use crate::state::{Activation, Parted};
use crate::{Abilities, Ability, Outcome, Rejection, Result, Rulebook, Slot, Tags};

/// What an ability's button did in this tick.
#[derive(Clone, Copy)]
struct Button<'a> {
    name: &'a str,
    ability: &'a Ability,
    held: bool,
    pressed: bool,
    released: bool,
}

impl<'a> Run<'a> {
    /// Goes on with what is running, and then starts what is held, in the order given.
    pub(super) fn tick_abilities(&mut self, actor: Entity, held: &[&str]) -> Result<()> {
        let rules = self.rules;
        let mut abilities: Abilities = self.get(actor);
        let (mut running, mut wanted, mut is_changed) = (Vec::new(), Vec::new(), false);
        let summary = |it: &Slot| {
            (it.held, it.refused.is_some(), it.spent, it.recharges_at, it.details.clone())
        };
        for (name, slot) in &mut abilities.slots {
            let Some((name, ability)) = rules.ability(name).ok().filter(|each| self.keeps(each.1))
            else {
                continue;
            };
            let before = summary(slot);
            self.recharge(actor, ability, slot);
            let place = held.iter().position(|each| rules.button(each) == rules.button(name));
            let place = place.filter(|_| ability.trigger.is_none());
            let was_held = std::mem::replace(&mut slot.held, place.is_some());
            slot.refused = slot.refused.take().filter(|_| slot.held);
            let (pressed, released) = (slot.held && !was_held, was_held && !slot.held);
            let button = Button { name, ability, held: slot.held, pressed, released };
            if slot.running.is_some() {
                running.push(button);
            }
            if pressed && rules.keeps_presses.contains(name) {
                let scope = Scope::of_ability(actor, slot.level());
                let buffer = ability.buffer.as_ref().map(|it| scope.measure(self.world, it));
                slot.details.pressed_until = Some(self.after(self.now(), buffer.unwrap_or(0.0)));
            }
            let repeats = slot.held && (ability.repeat || rules.recasts.contains_key(name));
            if ability.recast_of.is_none()
                && (pressed || repeats || slot.details.pressed_until.is_some())
            {
                wanted.push((place, button));
            }
            is_changed |= summary(slot) != before;
        }
        // What runs may have come from the server with fields withheld, which a rerun would not have.
        if is_changed || !running.is_empty() {
            self.put_abilities(actor, abilities)?;
        }
        let mut result = Ok(());
        for Button { name, ability, released, .. } in running {
            result = result.and(if ability.channel && released {
                self.stop(actor, name, Ending::Cancelled)
            } else {
                self.resume(actor, name, ability)
            });
        }
        wanted.sort_by_key(|each| each.0);
        for (_, button) in wanted {
            if self.world.contains(actor) {
                result = result.and(self.press(actor, button));
            }
        }
        result
    }

    /// Uses up a press of an ability's button, and returns the last tick at which it would count.
    pub(super) fn take_press(&mut self, actor: Entity, ability: &str) -> Result<Option<u64>> {
        let button = self.rules.button(ability);
        let until = self.edit_slot(actor, button, |slot| slot.details.pressed_until.take())?;
        Ok(until.filter(|&until| self.now() <= until))
    }

    fn press(&mut self, actor: Entity, button: Button<'a>) -> Result<()> {
        let recast = self.rules.open_recast(self.world, actor, button.name);
        let (name, ability) = recast.unwrap_or((button.name, button.ability));
        // A `wait_press` may have used it.
        let is_kept = self.rules.keeps_presses.contains(button.name);
        let until = if is_kept { self.take_press(actor, name)? } else { None };
        let pressed = if is_kept { until.is_some() } else { button.pressed };
        let is_asked = pressed || (ability.repeat && button.held);
        if !is_asked || (ability.channel && !button.held) {
            return Ok(());
        }
        if name != button.name {
            // It may have been granted since the buttons were read.
            self.edit_slot(actor, name, |slot| slot.held = button.held)?;
        }
        let refused = match self.try_start(actor, name, ability, Activation::default())? {
            Outcome::Rejected(reason)
                if reason != Rejection::NotGranted && until > Some(self.now()) =>
            {
                return self.edit_slot(actor, button.name, |it| it.details.pressed_until = until);
            }
            // Holding an input through a cooldown is waiting, and not asking.
            Outcome::Rejected(Rejection::Cooldown | Rejection::Running) if !pressed => {
                return Ok(());
            }
            Outcome::Rejected(reason) => Some(self.told_reason(actor, name, ability, reason)),
            _ => None,
        };
        let told = self.edit_slot(actor, button.name, |slot| {
            std::mem::replace(&mut slot.refused, refused.clone())
        })?;
        match refused.filter(|reason| told.as_ref() != Some(reason)) {
            Some(reason) => self.announce_rejection(actor, name, ability, reason),
            None => Ok(()),
        }
    }
}

impl Rulebook {
    /// The ability that a press of this one's button would go to: a recast that is open, or itself.
    ///
    /// A game asks it for a button's icon, or for the name to give to [`Run::activate`].
    pub fn on_button(&self, world: &World, actor: Entity, ability: &str) -> Result<&str> {
        let (name, _) = self.contents.ability(ability)?;
        let button = self.contents.button(name);
        Ok(self.contents.open_recast(world, actor, button).map_or(button, |(name, _)| name))
    }
}

impl Contents {
    /// The last of a button's recasts that is running, or is granted and has what it requires.
    fn open_recast(&self, world: &World, actor: Entity, button: &str) -> Option<(&str, &Ability)> {
        let recasts = self.recasts.get(button)?.iter();
        let slots = Abilities::seen_by(world, actor, Audience::Server).slots;
        let tags = Tags::seen_by(world, actor, Audience::Server);
        recasts.map(|name| (&**name, &self.abilities[name])).find(|(name, ability)| {
            slots.get(*name).is_some_and(|slot| {
                slot.running.is_some()
                    || (slot.grants > 0 && ability.requires.iter().all(|tag| tags.has(tag)))
            })
        })
    }
}
