//! Gives an aura's effect to those who come near, and takes it from those who leave.
//!
//! Only those who have the effect remember it, so who is in an aura never changes its carrier.

use std::collections::BTreeSet;

use retake::Entity;

use super::Run;
use super::effects::Application;
use super::measure::Scope;
use crate::state::{Values, has_attributes};
use crate::{ActiveEffect, Aura, Effects, Result};

impl<'a> Run<'a> {
    pub(super) fn tick_auras(&mut self, actor: Entity) -> Result<()> {
        let effects = self.get::<Effects>(actor);
        for active in effects.iter().filter(|it| it.details.from_aura && it.ends.is_none()) {
            if self.has_left(actor, active)? {
                self.leave_aura(actor, active)?;
            }
        }
        let mut given = BTreeSet::new();
        for (name, aura, carried) in self.auras_in(&effects) {
            let others = self.candidates(actor, aura, carried);
            for target in self.in_aura(actor, aura, carried, others)? {
                // An earlier one's passive may have despawned this one.
                if self.world.contains(target) && given.insert((name, target)) {
                    self.enter_aura(target, name, actor, &carried.details.values)?;
                }
            }
        }
        Ok(())
    }

    /// A client changes only its own entities, so it need not look at the rest.
    fn candidates(&mut self, carrier: Entity, aura: &Aura, carried: &ActiveEffect) -> Vec<Entity> {
        if !self.turn.is_predicted() {
            return self.others(carrier, &aura.selection(), carried.scope_on(carrier));
        }
        let mut own = self.turn.owned(self.world);
        own.retain(|&it| (aura.include_self || it != carrier) && has_attributes(self.world, it));
        own
    }

    /// Each with the effect that it gives, latest first. That one counts where two give the same.
    fn auras_in<'e>(&self, effects: &'e Effects) -> Vec<(&'a str, &'a Aura, &'e ActiveEffect)> {
        let rules = self.rules;
        let aura = |active: &'e ActiveEffect| {
            let aura = rules.effects.get(&active.name)?.aura.as_ref()?;
            Some((aura.effect.as_deref()?, aura, active))
        };
        effects.active.iter().rev().filter_map(aura).collect()
    }

    fn in_aura(
        &mut self,
        carrier: Entity,
        aura: &Aura,
        carried: &ActiveEffect,
        candidates: Vec<Entity>,
    ) -> Result<Vec<Entity>> {
        self.select_among(carrier, &aura.selection(), candidates, carried.scope_on(carrier))
            .map_err(|error| error.at(format_args!("entity {carrier}, effect `{}`", carried.name)))
    }

    /// A client cannot tell where another's aura will be, so it leaves that to the server.
    fn has_left(&mut self, target: Entity, active: &ActiveEffect) -> Result<bool> {
        let Some(carrier) = active.source.filter(|&source| self.may_change(source)) else {
            return Ok(!self.turn.is_predicted());
        };
        let effects = self.get::<Effects>(carrier);
        for (name, aura, carried) in self.auras_in(&effects) {
            if name == active.name
                && !self.in_aura(carrier, aura, carried, vec![target])?.is_empty()
            {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn leave_aura(&mut self, target: Entity, left: &ActiveEffect) -> Result<()> {
        let effect = self.rules.effects.get(&left.name).filter(|it| self.runs_effect(it));
        let Some(effect) = effect else { return Ok(()) };
        let is_it = |active: &ActiveEffect| active.is_from_aura(&left.name, left.source);
        let Some(linger) = self.duration_ticks(effect, &left.details) else {
            return self.remove_effects(target, |active, _| is_it(active));
        };
        let mut effects = self.get::<Effects>(target);
        for active in effects.active.iter_mut().filter(|active| is_it(active)) {
            active.ends = Some(self.now().saturating_add(linger));
        }
        self.put_effects(target, effects)
    }

    fn enter_aura(
        &mut self,
        target: Entity,
        name: &str,
        carrier: Entity,
        values: &Values,
    ) -> Result<()> {
        let (name, effect) = self.rules.effect(name)?;
        if !self.runs_effect(effect) {
            return Ok(());
        }
        let source = Some(carrier);
        let mut effects = self.get::<Effects>(target);
        match effects.active.iter_mut().find(|active| active.is_from_aura(name, source)) {
            Some(active) if active.details.values == *values => {
                return match active.ends.take() {
                    Some(_) => self.put_effects(target, effects),
                    None => Ok(()),
                };
            }
            // The aura was applied again, as at a higher level.
            Some(_) => {
                self.remove_effects(target, |active, _| active.is_from_aura(name, source))?
            }
            None => {}
        }
        let application = Application { source, values, holder: None, from_aura: true };
        self.apply_with(target, name, application).map(drop)
    }
}

impl ActiveEffect {
    fn scope_on(&self, carrier: Entity) -> Scope<'_> {
        Scope::new(self.source, Some(carrier), &self.details.values)
    }

    fn is_from_aura(&self, name: &str, carrier: Option<Entity>) -> bool {
        self.details.from_aura && self.name == name && self.source == carrier
    }
}
