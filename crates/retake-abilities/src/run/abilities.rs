//! Granting, starting and ending abilities.

use retake::Entity;

use super::Run;
use super::cues::Span;
use crate::state::{Activation, Phase, any_within};
use crate::{
    Abilities, Ability, Activated, NetworkPolicy, Rejected, Rejection, Result, Slot, Stopped,
    attribute,
};

/// What came of asking for an ability.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Outcome {
    /// It started, and may have finished.
    Started,
    /// It could not start.
    Rejected(Rejection),
    /// It is not for this turn to start: it is the server's, or a [`Local`](crate::Local)'s.
    #[default]
    Elsewhere,
}

/// How an ability comes to its end.
#[derive(Clone, Copy)]
pub(super) enum Ending<'a> {
    Finished,
    Cancelled,
    Interrupted(&'a str),
}

/// What an ability's input did in this tick.
#[derive(Clone, Copy)]
struct Button<'a> {
    name: &'a str,
    ability: &'a Ability,
    pressed: bool,
    released: bool,
}

impl Run<'_> {
    /// Gives an actor an ability. Grants are counted.
    pub fn grant(&mut self, actor: Entity, ability: &str) -> Result<()> {
        let (name, _) = self.rules.ability(ability)?;
        self.act_on(actor, |run| {
            run.edit_slot(actor, name, |slot| slot.grants = slot.grants.saturating_add(1))
        })
    }

    /// Takes one grant of an ability away. The last cancels it.
    pub fn revoke(&mut self, actor: Entity, ability: &str) -> Result<()> {
        let (name, _) = self.rules.ability(ability)?;
        self.act_on(actor, |run| {
            run.edit_slot(actor, name, |slot| slot.grants = slot.grants.saturating_sub(1))?;
            if run.slot(actor, name).grants == 0 {
                run.stop(actor, name, Ending::Cancelled)
            } else {
                Ok(())
            }
        })
    }

    /// Starts an ability with no input, at targets that the game chose, as in a card game.
    pub fn activate(
        &mut self,
        actor: Entity,
        ability: &str,
        targets: &[Entity],
    ) -> Result<Outcome> {
        let (name, ability) = self.rules.ability(ability)?;
        self.act_on(actor, |run| {
            let outcome = run.try_start(
                actor,
                name,
                ability,
                Activation { targets: targets.to_vec(), ..Activation::default() },
            )?;
            if let Outcome::Rejected(reason) = &outcome {
                let told = run.told_reason(actor, name, ability, reason.clone());
                run.announce_rejection(actor, name, ability, told)?;
            }
            Ok(outcome)
        })
    }

    /// Ends an ability now, if it is running. Its cost and cooldown stand.
    pub fn cancel(&mut self, actor: Entity, ability: &str) -> Result<()> {
        let (name, _) = self.rules.ability(ability)?;
        self.act_on(actor, |run| run.stop(actor, name, Ending::Cancelled))
    }

    pub(super) fn slot(&self, actor: Entity, name: &str) -> Slot {
        let mut slot = self.get::<Abilities>(actor).slots.remove(name).unwrap_or_default();
        if self.is_secret(name) {
            slot.swap_secret();
        }
        slot
    }

    pub(super) fn edit_slot<R>(
        &mut self,
        actor: Entity,
        name: &str,
        edit: impl FnOnce(&mut Slot) -> R,
    ) -> Result<R> {
        let is_secret = self.is_secret(name);
        let mut abilities: Abilities = self.get(actor);
        let slot = abilities.slots.entry(name.to_owned()).or_default();
        if is_secret {
            slot.swap_secret();
        }
        let result = edit(slot);
        if is_secret {
            slot.swap_secret();
        }
        self.put_abilities(actor, abilities).map(|()| result)
    }

    fn is_secret(&self, name: &str) -> bool {
        let ability = self.rules.abilities.get(name);
        ability.is_some_and(|ability| ability.network_policy() == NetworkPolicy::ServerOnly)
    }

    /// Whether this run keeps an ability's slot at all.
    fn keeps(&self, ability: &Ability) -> bool {
        (ability.network_policy() == NetworkPolicy::LocalOnly) == self.local
    }

    /// Whether it runs the steps too.
    pub(super) fn runs_ability(&self, ability: &Ability) -> bool {
        self.keeps(ability)
            && !(self.turn.is_predicted() && ability.network_policy() == NetworkPolicy::ServerOnly)
    }

    /// Goes on with what is running, and then starts what is held, in the order given.
    pub(super) fn tick_abilities(&mut self, actor: Entity, held: &[&str]) -> Result<()> {
        let rules = self.rules;
        let now = self.now();
        let mut abilities: Abilities = self.get(actor);
        let mut running = Vec::new();
        let mut wanted = Vec::new();
        for (name, slot) in &mut abilities.slots {
            let Some((name, ability)) = rules.ability(name).ok().filter(|each| self.keeps(each.1))
            else {
                continue;
            };
            slot.recharge(now, self.ticks(ability.cooldown));
            let place =
                held.iter().position(|each| *each == name).filter(|_| ability.trigger.is_none());
            let was_held = std::mem::replace(&mut slot.held, place.is_some());
            slot.refused = slot.refused.take().filter(|_| slot.held);
            let button = Button {
                name,
                ability,
                pressed: slot.held && !was_held,
                released: was_held && !slot.held,
            };
            if slot.running.is_some() {
                running.push(button);
            }
            if let Some(place) = place.filter(|_| !was_held || ability.repeat) {
                wanted.push((place, button));
            }
        }
        self.put_abilities(actor, abilities)?;
        let mut result = Ok(());
        for Button { name, ability, released, .. } in running {
            result = result.and(if ability.channel && released {
                self.stop(actor, name, Ending::Cancelled)
            } else {
                self.resume(actor, name, ability)
            });
        }
        wanted.sort_by_key(|each| each.0);
        for (_, Button { name, ability, pressed, .. }) in wanted {
            if self.world.contains(actor) {
                result = result.and(self.press(actor, name, ability, pressed));
            }
        }
        result
    }

    fn press(&mut self, actor: Entity, name: &str, ability: &Ability, pressed: bool) -> Result<()> {
        let refused = match self.try_start(actor, name, ability, Activation::default())? {
            // Holding an input through a cooldown is waiting, and not asking.
            Outcome::Rejected(Rejection::Cooldown | Rejection::Running) if !pressed => {
                return Ok(());
            }
            Outcome::Rejected(reason) => Some(self.told_reason(actor, name, ability, reason)),
            _ => None,
        };
        let told = self
            .edit_slot(actor, name, |slot| std::mem::replace(&mut slot.refused, refused.clone()))?;
        match refused.filter(|reason| told.as_ref() != Some(reason)) {
            Some(reason) => self.announce_rejection(actor, name, ability, reason),
            None => Ok(()),
        }
    }

    fn announce_rejection(
        &mut self,
        actor: Entity,
        name: &str,
        ability: &Ability,
        reason: Rejection,
    ) -> Result<()> {
        let rejected = Rejected { ability: name.to_owned(), reason };
        self.world.emit_for(actor, ability.announced_to(), &rejected)
    }

    /// `activation` has what the ability starts with: its targets, instigator and values.
    pub(super) fn try_start(
        &mut self,
        actor: Entity,
        name: &str,
        ability: &Ability,
        mut activation: Activation,
    ) -> Result<Outcome> {
        let now = self.now();
        let policy = ability.network_policy();
        let spent: Vec<_> = ability.cost.keys().map(String::as_str).collect();
        self.settle_crossings(actor, &spent)?;
        // This tick's charges are due even if the actor has yet to be ticked.
        let mut slot = self.slot(actor, name);
        let cooldown = self.ticks(ability.cooldown);
        slot.recharge(now, cooldown);
        let rejection = self.rules.rejection(self.world, actor, ability, &slot);
        let reentered = self.is_advancing(actor, name).then_some(Rejection::Running);
        if let Some(reason) = rejection.or(reentered) {
            return Ok(Outcome::Rejected(reason));
        }
        if !self.runs_ability(ability)
            || (self.turn.is_predicted() && policy == NetworkPolicy::ServerInitiated)
        {
            return Ok(Outcome::Elsewhere);
        }
        self.world.emit_for(
            actor,
            ability.announced_to(),
            &Activated { ability: name.to_owned() },
        )?;
        if !ability.cancels.is_empty() {
            self.stop_where(actor, |other| {
                any_within(&other.tags, &ability.cancels).then_some(Ending::Cancelled)
            })?;
        }
        if !ability.cost.is_empty() {
            let paid = ability.cost.iter().filter_map(|(name, cost)| {
                Some((&**name, attribute(self.world, actor, name)?.base - cost))
            });
            self.recompute(actor, &paid.collect::<Vec<_>>(), Some(actor))?;
        }
        let audience = ability.passed_audience();
        self.count_tags(actor, &ability.grants_tags, 1, Some(actor), audience)?;
        for cue in &ability.wind_up_cues {
            let id = self.start_cue(actor, cue, Some(actor), Span::WhileRunning, audience)?;
            activation.cues.push((actor, id));
        }
        if policy == NetworkPolicy::Compensated {
            activation.shortened_by = self.turn.delay().min(self.ticks(ability.compensation_cap()));
        }
        let recharged = self.after(now, ability.cooldown);
        self.edit_slot(actor, name, |slot| {
            slot.recharge(now, cooldown);
            if recharged > now {
                slot.recharges_at = if slot.spent == 0 { recharged } else { slot.recharges_at };
                slot.spent += 1;
            }
            slot.running = Some(Activation {
                started: now,
                since: now,
                winding_up: ability.wind_up > 0.0,
                ..activation
            });
        })?;
        self.advance(actor, name, ability).map(|()| Outcome::Started)
    }

    /// Ends each running ability for which `ending` gives a way.
    pub(super) fn stop_where<'e>(
        &mut self,
        actor: Entity,
        ending: impl Fn(&Ability) -> Option<Ending<'e>>,
    ) -> Result<()> {
        let running = self
            .get::<Abilities>(actor)
            .slots
            .into_iter()
            .filter(|(_, slot)| slot.running.is_some());
        running.into_iter().try_for_each(|(name, _)| {
            match self.rules.abilities.get(&name).and_then(&ending) {
                Some(ending) => self.stop(actor, &name, ending),
                None => Ok(()),
            }
        })
    }

    pub(super) fn stop(&mut self, actor: Entity, name: &str, ending: Ending<'_>) -> Result<()> {
        let (_, ability) = self.rules.ability(name)?;
        if !self.runs_ability(ability) {
            return Ok(());
        }
        let Some(activation) = self.edit_slot(actor, name, |slot| slot.running.take())? else {
            return Ok(());
        };
        self.release(
            actor,
            name,
            &activation,
            if matches!(ending, Ending::Finished) { Phase::Ended } else { Phase::Cancelled },
        )?;
        self.count_tags(actor, &ability.grants_tags, -1, Some(actor), ability.passed_audience())?;
        let audience = ability.announced_to();
        let interrupted_by = match ending {
            Ending::Finished => return Ok(()),
            Ending::Cancelled => None,
            Ending::Interrupted(tag) if self.hides_tag(actor, tag, audience) => None,
            Ending::Interrupted(tag) => Some(tag.to_owned()),
        };
        let stopped = Stopped { ability: name.to_owned(), interrupted_by };
        self.world.emit_for(actor, audience, &stopped)
    }

    /// Ends the cues and effects that were to last only while an ability ran.
    pub(super) fn release(
        &mut self,
        actor: Entity,
        name: &str,
        activation: &Activation,
        phase: Phase,
    ) -> Result<()> {
        for &(entity, id) in &activation.cues {
            self.may_change(entity).then(|| self.stop_cue(entity, id, phase)).transpose()?;
        }
        for &entity in &activation.affected {
            if self.may_change(entity) {
                self.let_go(entity, |_, holder| holder.actor == actor && holder.ability == name)?;
            }
        }
        Ok(())
    }
}
