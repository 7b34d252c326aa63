//! Which abilities an actor has, and at what level.

use retake::Entity;

use super::Run;
use super::abilities::Ending;
use crate::state::Loan;
use crate::{Ability, ActiveEffect, Error, Result};

impl Run<'_> {
    /// Gives an actor an ability, at level 1 unless they have it. Grants are counted.
    pub fn grant(&mut self, actor: Entity, ability: &str) -> Result<()> {
        self.grant_at(actor, ability, 1)
    }

    /// The same, at a level. An actor who has it at a higher one keeps that.
    pub fn grant_at(&mut self, actor: Entity, ability: &str, level: u32) -> Result<()> {
        let (name, ability) = self.rules.ability(ability)?;
        check_level(name, ability, level)?;
        self.act_on(actor, |run| {
            run.edit_slot(actor, name, |slot| {
                slot.grants = slot.grants.saturating_add(1);
                slot.details.raised = slot.details.raised.max(level - 1);
            })
        })
    }

    /// Sets the level of an ability that an actor has. A run that has begun keeps its own.
    pub fn set_level(&mut self, actor: Entity, ability: &str, level: u32) -> Result<()> {
        let (name, ability) = self.rules.ability(ability)?;
        check_level(name, ability, level)?;
        self.act_on(actor, |run| {
            if run.slot(actor, name).grants == 0 {
                return Err(Error::invalid(format!("entity {actor} does not have `{name}`")));
            }
            run.edit_slot(actor, name, |slot| slot.details.raised = level - 1)
        })
    }

    /// Takes one grant of an ability away. The last takes its level, and cancels it unless it is a recast.
    pub fn revoke(&mut self, actor: Entity, ability: &str) -> Result<()> {
        let (name, ability) = self.rules.ability(ability)?;
        self.act_on(actor, |run| {
            let is_lost = run.edit_slot(actor, name, |slot| {
                slot.grants = slot.grants.saturating_sub(1);
                if slot.grants == 0 {
                    slot.details.raised = 0;
                    slot.details.loans.clear();
                }
                slot.grants == 0
            })?;
            if is_lost && ability.recast_of.is_none() {
                run.stop(actor, name, Ending::Cancelled)?;
            }
            Ok(())
        })
    }

    /// Grants an ability at a level for as long as an effect lasts.
    pub(super) fn lend(&mut self, actor: Entity, ability: &str, loan: Loan) -> Result<()> {
        let (name, ability) = self.rules.ability(ability)?;
        let level = loan.level.min(ability.top_level());
        self.act_on(actor, |run| {
            run.edit_slot(actor, name, |slot| {
                slot.grants = slot.grants.saturating_add(1);
                slot.details.loans.extend((level > 1).then_some(Loan { level, ..loan }));
            })
        })
    }

    /// Undoes [`lend`](Self::lend) for an effect that has ended.
    pub(super) fn take_back(
        &mut self,
        actor: Entity,
        ability: &str,
        ended: &ActiveEffect,
    ) -> Result<()> {
        let (name, _) = self.rules.ability(ability)?;
        let is_its = |loan: &Loan| loan.effect == ended.name && loan.started == ended.started;
        if let Some(place) = self.slot(actor, name).details.loans.iter().position(is_its) {
            self.edit_slot(actor, name, |slot| _ = slot.details.loans.remove(place))?;
        }
        self.revoke(actor, ability)
    }

    /// Raises an ability as far as it may go, if the actor has it.
    pub(super) fn raise(&mut self, actor: Entity, ability: &str, by: u32) -> Result<()> {
        let (name, ability) = self.rules.ability(ability)?;
        self.edit_slot(actor, name, |slot| {
            if slot.grants > 0 {
                slot.details.raised =
                    slot.details.raised.saturating_add(by).min(ability.top_level() - 1);
            }
        })
    }
}

impl Ability {
    pub(super) fn top_level(&self) -> u32 {
        self.max_level.map_or(10_000, |level| level as u32)
    }
}

fn check_level(name: &str, ability: &Ability, level: u32) -> Result<()> {
    let top = ability.top_level();
    if (1..=top).contains(&level) {
        Ok(())
    } else {
        Err(Error::invalid(format!("`{name}` has no level {level}: they go from 1 to {top}")))
    }
}
