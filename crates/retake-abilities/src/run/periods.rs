//! What time does to lasting effects.

use retake::Entity;

use super::Run;
use super::measure::{Scope, rescale};
use crate::{ActiveEffect, Effect, Effects, Expiry, Hit, Magnitude, Result};

/// The most periods of one effect in a tick, after the game skipped many. The rest wait their turn.
const MAX_PERIODS: u32 = 10_000;

/// What has to be done with the effects stored, before their periods go on.
enum Pause<'a> {
    /// A passive is waiting on one of these attributes.
    Settle(Vec<&'a str>),
    /// A hit may use up shields.
    Strike { hit: Hit, is_predicted: bool },
}

impl<'a> Run<'a> {
    /// Runs the periods that are due, and then ends what has had its time.
    pub(super) fn tick_effects(&mut self, target: Entity) -> Result<()> {
        let mut effects = self.get::<Effects>(target);
        if effects.iter().any(|active| !active.shares.is_empty()) {
            self.let_go(target, |run, holder| run.is_despawned(holder.actor))?;
            effects = self.get(target);
        }
        let follows = |name| self.rules.effects.get(name).is_some_and(Effect::follows);
        if effects.iter().any(|it| !it.details.values.is_empty() && follows(&it.name)) {
            self.follow_attributes(target, effects)?;
            effects = self.get(target);
        }
        let now = self.now();
        let is_due = |tick: Option<u64>| tick.is_some_and(|tick| tick <= now);
        if !effects.iter().any(|active| is_due(active.next_period) || is_due(active.ends)) {
            return Ok(());
        }
        let mut result = Ok(());
        for _ in 0..MAX_PERIODS {
            let pause = self.run_periods(target, &mut effects)?;
            self.put_effects(target, std::mem::take(&mut effects))?;
            let Some(pause) = pause else { break };
            result = result.and(match pause {
                Pause::Settle(attributes) => self.settle_crossings(target, &attributes),
                Pause::Strike { hit, is_predicted } => {
                    self.foreseen_if(is_predicted, |run| run.strike(hit)).map(drop)
                }
            });
            effects = self.get(target);
        }
        self.remove_effects(target, |active, _| {
            is_due(active.ends) && active.next_period.is_none_or(|next| Some(next) > active.ends)
        })?;
        result.and(self.recompute(target, &[], None))
    }

    /// A magnitude of an active effect as it is now, if it follows what this turn can read.
    ///
    /// When the source has gone, or a client does not predict it, the last value stands.
    pub(super) fn followed(
        &self,
        target: Entity,
        active: &ActiveEffect,
        magnitude: &Magnitude,
    ) -> Option<f64> {
        let is_known = || {
            active.source.is_some_and(|source| self.may_change(source))
                || magnitude.formulas().iter().all(|formula| formula.source.is_none())
        };
        let scope = Scope::new(active.source, Some(target), &active.details.values);
        (magnitude.follows() && is_known()).then(|| scope.measure(self.world, magnitude))
    }

    /// Works out again the times and the periodic amounts that follow attributes.
    fn follow_attributes(&mut self, target: Entity, mut effects: Effects) -> Result<()> {
        let now = self.now();
        for active in &mut effects.active {
            let effect = self.rules.effects.get(&active.name);
            let Some(effect) = effect.filter(|it| it.follows() && self.runs_effect(it)) else {
                continue;
            };
            let [duration, period] = [effect.duration.seconds(), effect.period.as_ref()]
                .map(|time| Some(self.ticks(self.followed(target, active, time?)?).max(1)));
            if let Some(new) = duration {
                let old = std::mem::replace(&mut active.details.duration, new);
                active.ends = active.ends.map(|end| rescale(now, end, [old, new]));
            }
            if let Some(new) = period {
                let old = std::mem::replace(&mut active.details.period, new);
                active.next_period = active.next_period.map(|end| rescale(now, end, [old, new]));
            }
            for (place, amount) in effect.amounts().enumerate().filter(|_| effect.period.is_some())
            {
                if let Some(new) = self.followed(target, active, amount)
                    && let Some(kept) = active.magnitudes.get_mut(place)
                {
                    *kept = new;
                }
            }
        }
        self.put_effects(target, effects)?;
        self.recompute(target, &[], None)
    }

    fn run_periods(&mut self, target: Entity, effects: &mut Effects) -> Result<Option<Pause<'a>>> {
        let rules = self.rules;
        let now = self.now();
        for place in 0..effects.active.len() {
            let effect = rules.effects.get(&effects.active[place].name);
            let Some(effect) = effect.filter(|effect| self.runs_effect(effect)) else { continue };
            let is_outdone = self.is_outdone(effects, place, effect);
            let active = &mut effects.active[place];
            // More than one is due if the game skipped ticks.
            let mut periods = 0;
            while let Some(at) = [active.next_period, active.ends]
                .into_iter()
                .flatten()
                .min()
                .filter(|&at| at <= now && at < u64::MAX && periods < MAX_PERIODS)
            {
                let after = |ticks: Option<u64>| ticks.map(|ticks| at.saturating_add(ticks));
                let one_goes =
                    effect.stacking.as_ref().is_some_and(|stacking| stacking.expiry == Expiry::One)
                        && active.stacks > 1;
                if active.next_period == Some(at) {
                    let attributes = effect.attributes();
                    if self.next_crossing(target, &attributes).is_some() {
                        return Ok(Some(Pause::Settle(attributes)));
                    }
                    periods += 1;
                    active.next_period = after(self.period_ticks(effect, &active.details));
                    if is_outdone || self.is_immune(target, effect, Some(&active.name)) {
                        continue;
                    }
                    let (stacks, source) = (active.stacks, active.source);
                    self.execute(target, effect, &active.magnitudes, stacks, source)?;
                    let amount = active.magnitudes.get(effect.modifiers.len());
                    if let Some((hit, amount)) = effect.hit.as_ref().zip(amount) {
                        let scope = Scope::new(source, Some(target), &active.details.values);
                        let hit = scope.hit(target, amount * f64::from(stacks), &hit.tags);
                        let is_predicted = effect.is_predicted();
                        return Ok(Some(Pause::Strike { hit, is_predicted }));
                    }
                } else if one_goes && effect.duration.seconds().is_some() {
                    active.stacks -= 1;
                    active.ends = after(self.duration_ticks(effect, &active.details));
                } else {
                    break;
                }
            }
        }
        Ok(None)
    }

    /// Whether another periodic effect of its `strongest` does more in a tick, or as much and is older.
    fn is_outdone(&self, effects: &Effects, place: usize, effect: &Effect) -> bool {
        let strength = |active: &ActiveEffect| {
            let rival = self.rules.effects.get(&active.name);
            let rival = rival.filter(|rival| rival.strongest == effect.strongest)?;
            let whole: f64 = active.magnitudes.iter().map(|amount| amount.abs()).sum();
            Some(
                whole * f64::from(active.stacks)
                    / self.period_ticks(rival, &active.details)? as f64,
            )
        };
        effect.strongest.is_some() && {
            let own = strength(&effects.active[place]);
            let mut rivals = effects.iter().map(strength).enumerate();
            rivals.any(|(other, theirs)| theirs > own || (theirs == own && other < place))
        }
    }
}
