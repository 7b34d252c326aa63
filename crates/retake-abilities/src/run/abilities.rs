//! Starting and ending abilities.

use retake::Entity;

use super::Run;
use super::cues::Span;
use super::measure::Scope;
use crate::data::Instruction;
use crate::state::{Activation, LEVEL, Phase, any_within, level_in};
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

impl Run<'_> {
    /// Starts an ability with no input, at targets that the game chose, as in a card game.
    ///
    /// For one that is at a `wait_press`, this is the press.
    pub fn activate(
        &mut self,
        actor: Entity,
        ability: &str,
        targets: &[Entity],
    ) -> Result<Outcome> {
        let (name, ability) = self.rules.ability(ability)?;
        self.act_on(actor, |run| {
            if run.awaits_press(actor, name) {
                return run.press_again(actor, name, ability, targets);
            }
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

    fn awaits_press(&self, actor: Entity, name: &str) -> bool {
        let running = self.slot(actor, name).running.filter(|running| !running.winding_up);
        let step = running.and_then(|running| self.rules.programs[name].get(running.step as usize));
        matches!(step, Some(Instruction::WaitPress { .. })) && !self.is_advancing(actor, name)
    }

    fn press_again(
        &mut self,
        actor: Entity,
        name: &str,
        ability: &Ability,
        targets: &[Entity],
    ) -> Result<Outcome> {
        if !self.runs_ability(ability) {
            return Ok(Outcome::Elsewhere);
        }
        let now = self.now();
        self.edit_slot(actor, name, |slot| {
            if let Some(running) = &mut slot.running {
                running.targets = targets.to_vec();
                running.next_step(now);
            }
        })?;
        self.advance(actor, name, ability).map(|()| Outcome::Started)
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

    pub(super) fn is_secret(&self, name: &str) -> bool {
        let ability = self.rules.abilities.get(name);
        ability.is_some_and(|ability| ability.network_policy() == NetworkPolicy::ServerOnly)
    }

    /// Whether this run keeps an ability's slot at all.
    pub(super) fn keeps(&self, ability: &Ability) -> bool {
        (ability.network_policy() == NetworkPolicy::LocalOnly) == self.local
    }

    /// Whether it runs the steps too.
    pub(super) fn runs_ability(&self, ability: &Ability) -> bool {
        self.keeps(ability)
            && !(self.turn.is_predicted() && ability.network_policy() == NetworkPolicy::ServerOnly)
    }

    pub(super) fn announce_rejection(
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
        self.recharge(actor, ability, &mut slot);
        let level = self.rules.level(self.world, actor, ability, &slot);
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
                let cost = Scope::of_ability(actor, level).measure(self.world, cost).max(0.0);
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
        if !ability.cools_down_at_end() {
            self.start_cooldown(actor, name, ability, level)?;
        }
        if level > 1 {
            activation.values.insert(LEVEL.into(), level.into());
        }
        let winding_up = !ability.wind_up.is_zero();
        self.edit_slot(actor, name, |slot| {
            slot.running = Some(Activation { started: now, since: now, winding_up, ..activation });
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
        let (activation, discount) = self.edit_slot(actor, name, |slot| {
            (slot.running.take(), std::mem::take(&mut slot.details.discount))
        })?;
        let Some(activation) = activation else { return Ok(()) };
        if ability.cools_down_at_end() && !discount.is_whole {
            self.start_cooldown(actor, name, ability, level_in(&activation.values))?;
            self.take_off(actor, name, discount)?;
        }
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
        for (entity, id) in activation.all_cues() {
            self.may_change(entity).then(|| self.stop_cue(entity, id, phase)).transpose()?;
        }
        for entity in activation.all_affected() {
            if self.may_change(entity) {
                self.let_go(entity, |_, holder| holder.actor == actor && holder.ability == name)?;
            }
        }
        Ok(())
    }
}
