//! Spending charges, getting them back, and changing how long that takes.

use retake::Entity;

use super::Run;
use super::measure::{Scope, rescale};
use crate::contents::MAX_VALUE;
use crate::data::CooldownStep;
use crate::state::{Discount, Timer, any_within};
use crate::{Abilities, Ability, Error, Result, Slot};

/// Haste below this would make a cooldown last for ever.
const LEAST_HASTE: f64 = -99.0;

/// A change to what is left of a cooldown.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum CooldownChange {
    /// Takes off so many seconds, and what is over goes to the next charge. Below zero it adds them.
    Reduce(f64),
    /// Takes a percentage off what is left of the next charge.
    ReducePercent(f64),
    /// Gives back one charge. If the cooldown would start at the end of this run, it does not.
    Refund,
    /// Gives back every charge.
    Reset,
}

impl Run<'_> {
    /// Changes what is left of an ability's cooldown, and so of its group's.
    ///
    /// While the ability runs with no charge spent, that is the cooldown which its end will start.
    pub fn change_cooldown(
        &mut self,
        actor: Entity,
        ability: &str,
        change: CooldownChange,
    ) -> Result<()> {
        let (name, ability) = self.rules.ability(ability)?;
        if let CooldownChange::Reduce(by) | CooldownChange::ReducePercent(by) = change
            && !by.is_finite()
        {
            return Err(Error::invalid(format!("the cooldown of `{name}` cannot change by {by}")));
        }
        if !self.keeps(ability) {
            return Ok(());
        }
        self.act_on(actor, |run| {
            run.edit_cooldown(actor, name, ability, |run, slot| run.shorten(ability, slot, change))
        })
    }

    /// Runs a `cooldown` step of the ability `own` on one entity.
    pub(super) fn change_cooldowns(
        &mut self,
        entity: Entity,
        own: &str,
        step: &CooldownStep,
        scope: Scope<'_>,
    ) -> Result<()> {
        let change = match (&step.reduce, &step.reduce_percent) {
            (Some(seconds), _) => CooldownChange::Reduce(scope.measure(self.world, seconds)),
            (_, Some(percent)) => CooldownChange::ReducePercent(scope.measure(self.world, percent)),
            _ if step.refund => CooldownChange::Refund,
            _ => CooldownChange::Reset,
        };
        let Some(tag) = &step.tagged else {
            return self.change_cooldown(entity, step.ability.as_deref().unwrap_or(own), change);
        };
        let (rules, mut groups) = (self.rules, Vec::new());
        for name in self.get::<Abilities>(entity).slots.keys() {
            let Some(ability) = rules.abilities.get(name) else { continue };
            let group = ability.cooldown_group.as_ref();
            // A group has one cooldown, which changes once.
            if any_within(&ability.tags, std::slice::from_ref(tag))
                && group.is_none_or(|group| !groups.contains(&group))
            {
                groups.extend(group);
                self.change_cooldown(entity, name, change)?;
            }
        }
        Ok(())
    }

    fn shorten(&self, ability: &Ability, slot: &mut Slot, change: CooldownChange) {
        let now = self.now();
        let discount = &mut slot.details.discount;
        let is_owed = ability.cools_down_at_end() && slot.running.is_some() && !discount.is_whole;
        let bounded = |number: f64| number.clamp(-MAX_VALUE, MAX_VALUE);
        match change {
            CooldownChange::Reset => {
                discount.is_whole |= is_owed;
                slot.spent = 0;
            }
            CooldownChange::Refund if is_owed => discount.is_whole = true,
            CooldownChange::ReducePercent(percent) if is_owed && slot.spent == 0 => {
                let kept = bounded(1.0 - percent / 100.0).max(0.0);
                discount.percent = bounded(100.0 - (100.0 - discount.percent) * kept);
                discount.seconds = bounded(discount.seconds * kept);
            }
            CooldownChange::Reduce(seconds) if is_owed && slot.spent == 0 => {
                discount.seconds = bounded(discount.seconds + seconds);
            }
            _ if slot.spent == 0 => {}
            CooldownChange::Refund => slot.spent -= 1,
            CooldownChange::ReducePercent(percent) => {
                let left = slot.recharges_at.saturating_sub(now) as f64 * (1.0 - percent / 100.0);
                slot.recharges_at = now.saturating_add(left.round() as u64);
            }
            CooldownChange::Reduce(seconds) if seconds < 0.0 => {
                slot.recharges_at = self.after(slot.recharges_at, -seconds);
            }
            CooldownChange::Reduce(seconds) => {
                let ticks = self.ticks(seconds);
                slot.recharge(now.saturating_add(ticks), self.charge_ticks(ability, slot));
                slot.recharges_at = slot.recharges_at.saturating_sub(ticks);
            }
        }
    }

    /// Makes the reductions that came before a cooldown had started.
    pub(super) fn take_off(&mut self, actor: Entity, name: &str, off: Discount) -> Result<()> {
        if off == Discount::default() {
            return Ok(());
        }
        self.change_cooldown(actor, name, CooldownChange::ReducePercent(off.percent))?;
        self.change_cooldown(actor, name, CooldownChange::Reduce(off.seconds))
    }

    /// Spends a charge, unless the cooldown comes to nothing.
    pub(super) fn start_cooldown(
        &mut self,
        actor: Entity,
        name: &str,
        ability: &Ability,
        level: u32,
    ) -> Result<()> {
        if ability.cooldown.is_zero() {
            return Ok(());
        }
        let scope = Scope::of_ability(actor, level);
        let seconds = scope.measure(self.world, &ability.cooldown);
        let ticks = self.hastened(ability, seconds, scope);
        let charges = scope.count(self.world, &ability.charges).max(1);
        let recharged = self.now().saturating_add(ticks);
        self.edit_cooldown(actor, name, ability, |_, slot| {
            if ticks == 0 {
                return;
            }
            if slot.spent == 0 {
                slot.recharges_at = recharged;
            }
            if slot.spent < charges {
                slot.spent += 1;
            } else {
                // Another of its group took the last charge while it ran.
                slot.recharges_at = slot.recharges_at.max(recharged);
            }
            slot.details.timer = (!ability.has_plain_cooldown()).then(|| Timer {
                ability: name.to_owned(),
                level,
                seconds,
                ticks,
            });
        })
    }

    /// Gives back the charges that are due, and has the rest follow haste.
    pub(super) fn recharge(&self, actor: Entity, ability: &Ability, slot: &mut Slot) {
        let now = self.now();
        slot.recharge(now, self.charge_ticks(ability, slot));
        if let Some(timer) = &mut slot.details.timer
            && let Some(started_by) = self.rules.abilities.get(&timer.ability)
            && slot.spent > 0
        {
            let scope = Scope::of_ability(actor, timer.level);
            if started_by.cooldown.follows() {
                timer.seconds = scope.measure(self.world, &started_by.cooldown);
            }
            let ticks = self.hastened(started_by, timer.seconds, scope);
            slot.recharges_at = rescale(now, slot.recharges_at, [timer.ticks, ticks]);
            timer.ticks = ticks;
            slot.recharge(now, ticks);
        }
        if slot.spent == 0 {
            slot.details.timer = None;
        }
    }

    fn charge_ticks(&self, ability: &Ability, slot: &Slot) -> u64 {
        match &slot.details.timer {
            Some(timer) => timer.ticks,
            None => self.ticks(ability.cooldown.constant().unwrap_or(0.0)),
        }
    }

    fn hastened(&self, ability: &Ability, seconds: f64, scope: Scope<'_>) -> u64 {
        let Some(haste) = &ability.haste else { return self.ticks(seconds) };
        self.ticks(seconds * 100.0 / (100.0 + scope.measure(self.world, haste).max(LEAST_HASTE)))
    }

    /// Edits an ability's charges as of this tick, and gives the rest of its group the same.
    fn edit_cooldown(
        &mut self,
        actor: Entity,
        name: &str,
        ability: &Ability,
        edit: impl FnOnce(&Self, &mut Slot),
    ) -> Result<()> {
        let mut abilities: Abilities = self.get(actor);
        let slot = abilities.slots.entry(name.to_owned()).or_default();
        self.recharge(actor, ability, slot);
        edit(self, slot);
        self.recharge(actor, ability, slot);
        if ability.cooldown_group.is_some() {
            let shared = (slot.spent, slot.recharges_at, slot.details.timer.clone());
            for (name, other) in &self.rules.abilities {
                if other.cooldown_group == ability.cooldown_group {
                    let slot = abilities.slots.entry(name.clone()).or_default();
                    (slot.spent, slot.recharges_at, slot.details.timer) = shared.clone();
                }
            }
        }
        self.put_abilities(actor, abilities)
    }
}
