//! Puts a lasting effect on an entity, as a new one or on a stack.

use retake::Entity;

use super::Run;
use super::cues::Span;
use super::effects::Application;
use super::measure::Scope;
use crate::state::{EffectDetails, LEVEL, Loan};
use crate::{ActiveEffect, Effect, Effects, Error, Magnitude, Refresh, Result, StackBy, Stacking};

/// The most lasting effects on one entity. Only an effect that should stack comes near it.
const MAX_EFFECTS: usize = 1024;

impl Run<'_> {
    /// What a lasting effect is when it is applied, before it is known whether it joins a stack.
    pub(super) fn prepare(
        &self,
        name: &str,
        effect: &Effect,
        scope: Scope<'_>,
        from_aura: bool,
    ) -> ActiveEffect {
        let taken = |time: Option<&Magnitude>| {
            let time = time.filter(|time| time.constant().is_none());
            time.map_or(0, |time| self.ticks(scope.measure(self.world, time)).max(1))
        };
        let pool = effect.shield.as_ref().map(|it| scope.measure(self.world, &it.amount).max(0.0));
        let mut details = EffectDetails {
            duration: taken(effect.duration.seconds()),
            period: taken(effect.period.as_ref()),
            shield: pool.unwrap_or(0.0),
            from_aura,
            ..EffectDetails::default()
        };
        let keeps_values = from_aura || effect.aura.is_some() || effect.follows();
        if keeps_values {
            details.values = scope.values.clone();
        }
        if keeps_values || effect.hit.is_some() {
            // Also at level 1, or else others could tell the level from whether there are details.
            details.values.insert(LEVEL.into(), scope.level.into());
        }
        let from_now = |ticks: Option<u64>| ticks.map(|ticks| self.now().saturating_add(ticks));
        ActiveEffect {
            name: name.to_owned(),
            source: scope.source,
            started: self.now(),
            ends: from_now(self.duration_ticks(effect, &details)).filter(|_| !from_aura),
            next_period: from_now(self.period_ticks(effect, &details)),
            magnitudes: effect.amounts().map(|it| scope.measure(self.world, it)).collect(),
            details,
            ..ActiveEffect::default()
        }
    }

    pub(super) fn duration_ticks(&self, effect: &Effect, details: &EffectDetails) -> Option<u64> {
        let seconds = effect.duration.seconds()?.constant();
        Some(seconds.map_or(details.duration.max(1), |seconds| self.ticks(seconds)))
    }

    pub(super) fn period_ticks(&self, effect: &Effect, details: &EffectDetails) -> Option<u64> {
        let seconds = effect.period.as_ref()?.constant();
        Some(seconds.map_or(details.period.max(1), |seconds| self.ticks(seconds)))
    }

    pub(super) fn attach(
        &mut self,
        target: Entity,
        effect: &Effect,
        mut new: ActiveEffect,
        Application { source, values, holder, .. }: Application<'_>,
    ) -> Result<()> {
        let scope = Scope::new(source, Some(target), values);
        let mut effects = self.get::<Effects>(target);
        if let Some(stacking) = &effect.stacking
            && let Some(stack) = effects.active.iter_mut().find(|active| {
                active.name == new.name
                    && (stacking.by == StackBy::Target || active.source == source)
                    // Otherwise a weaker one would take the place of a stronger.
                    && (effect.strongest.is_none() || active.magnitudes == new.magnitudes)
            })
        {
            let limit = scope.count(self.world, &stacking.limit).max(1);
            stack.add_stack(holder, limit);
            self.refresh(stack, effect, stacking, new, limit);
            self.put_effects(target, effects)?;
            return self.recompute(target, &[], source);
        }
        if effects.active.len() >= MAX_EFFECTS {
            return Err(Error::invalid(format!(
                "entity {target} has {MAX_EFFECTS} effects, which is the limit: give `{}` a `stacking`",
                new.name
            )));
        }
        new.cues = effect
            .cues
            .iter()
            .map(|cue| self.start_cue(target, cue, source, Span::UntilStopped, effect.audience))
            .collect::<Result<_>>()?;
        new.add_stack(holder, 1);
        let loan = Loan { effect: new.name.clone(), started: new.started, level: scope.level };
        effects.active.push(new);
        self.put_effects(target, effects)?;
        self.count_tags(target, &effect.grants_tags, 1, source, effect.audience)?;
        for name in &effect.grants_abilities {
            self.lend(target, name, loan.clone())?;
        }
        self.recompute(target, &[], source)
    }

    /// Gives a stack the numbers of its latest application.
    fn refresh(
        &self,
        stack: &mut ActiveEffect,
        effect: &Effect,
        stacking: &Stacking,
        new: ActiveEffect,
        limit: u32,
    ) {
        let duration = self.duration_ticks(effect, &new.details);
        stack.ends = match stacking.refresh {
            Refresh::Restart => new.ends,
            Refresh::Keep => stack.ends,
            Refresh::Extend => stack.ends.zip(duration).map(|(at, more)| at.saturating_add(more)),
        };
        let (left, more) = (stack.details.shield, new.details.shield);
        let shield = (left + more).min(more * f64::from(limit)).max(left);
        stack.source = new.source;
        stack.magnitudes = new.magnitudes;
        stack.details = EffectDetails { shield, ..new.details };
    }
}
