use retake::{Audience, Entity};

use super::Run;
use super::attributes::{combine, terms};
use super::cues::Span;
use crate::contents::{MAX_VALUE, NameKind};
use crate::data::Basis;
use crate::error::shorten;
use crate::state::{Holder, Phase, any_within};
use crate::{
    ActiveEffect, Effect, Effects, Error, Lifetime, Magnitude, Refresh, Result, StackBy, Tags,
    attribute,
};

/// The most lasting effects on one entity. Only an effect that should stack comes near it.
const MAX_EFFECTS: usize = 1024;

impl Run<'_> {
    /// Applies an effect, and says whether it took. `values` are for its `caller` magnitudes.
    ///
    /// It does not if the target's tags or immunities refuse it, or if it is left to the server.
    pub fn apply(
        &mut self,
        target: Entity,
        effect: &str,
        source: Option<Entity>,
        values: &[(&str, f64)],
    ) -> Result<bool> {
        self.apply_held(target, effect, source, values, None)
    }

    /// With a holder, this application ends when that ability does.
    pub(super) fn apply_held(
        &mut self,
        target: Entity,
        effect: &str,
        source: Option<Entity>,
        values: &[(&str, f64)],
        holder: Option<Holder>,
    ) -> Result<bool> {
        let (name, effect) = self.rules.effect(effect)?;
        values.iter().try_for_each(|(value, _)| self.rules.expect(NameKind::Value, value))?;
        self.act_on(target, |run| {
            run.settle_crossings(target, &effect.attributes())?;
            if !run.world.contains(target)
                || !run.runs_effect(effect)
                || !run.admits(target, effect)
            {
                return Ok(false);
            }
            let magnitudes = effect.modifiers.iter().map(|modifier| {
                run.measure(name, &modifier.magnitude, [source, Some(target)], values)
            });
            let magnitudes = magnitudes.collect::<Result<Vec<_>>>()?;
            run.remove_effects(target, |_, other| any_within(&other.tags, &effect.dispels))?;
            if effect.duration == Lifetime::Instant {
                run.execute(target, effect, &magnitudes, 1, source)?;
                effect.cues.iter().try_for_each(|cue| {
                    run.start_cue(target, cue, source, Span::Instant, effect.audience).map(drop)
                })?;
            } else {
                run.attach(target, name, effect, source, magnitudes, holder)?;
            }
            Ok(true)
        })
    }

    /// Removes every stack of an effect from an entity.
    pub fn remove(&mut self, target: Entity, effect: &str) -> Result<()> {
        let (name, _) = self.rules.effect(effect)?;
        self.act_on(target, |run| run.remove_effects(target, |active, _| active.name == name))
    }

    /// Removes the effects that have this tag or one under it.
    pub fn dispel(&mut self, target: Entity, tag: &str) -> Result<()> {
        self.rules.expect(NameKind::Tag, tag)?;
        self.act_on(target, |run| {
            run.remove_effects(target, |_, effect| any_within(&effect.tags, &[tag.to_owned()]))
        })
    }

    pub(super) fn runs_effect(&self, effect: &Effect) -> bool {
        (effect.predicted && effect.audience != Audience::Server) || !self.turn.is_predicted()
    }

    fn admits(&self, target: Entity, effect: &Effect) -> bool {
        let tags: Tags = self.get(target);
        effect.requires.iter().chain(&effect.lasts_while).all(|tag| tags.has(tag))
            && !effect.blocked_by.iter().any(|tag| tags.has(tag))
            && !self.is_immune(target, effect, None)
    }

    pub(super) fn is_immune(
        &self,
        target: Entity,
        effect: &Effect,
        except_by: Option<&str>,
    ) -> bool {
        let shields = |active: &ActiveEffect| {
            Some(&*active.name) != except_by
                && self
                    .rules
                    .effects
                    .get(&active.name)
                    .is_some_and(|other| any_within(&effect.tags, &other.immunity))
        };
        !effect.tags.is_empty() && self.get::<Effects>(target).iter().any(shields)
    }

    fn measure(
        &self,
        effect: &str,
        magnitude: &Magnitude,
        [source, target]: [Option<Entity>; 2],
        values: &[(&str, f64)],
    ) -> Result<f64> {
        let of = |entity: Option<Entity>, name| Some(attribute(self.world, entity?, name)?.current);
        let basis = match &magnitude.basis {
            None => 0.0,
            Some((Basis::Source, name)) => of(source, name).unwrap_or(0.0),
            Some((Basis::Target, name)) => of(target, name).unwrap_or(0.0),
            Some((Basis::Caller, name)) => {
                let given = values.iter().find(|each| each.0 == name && each.1.is_finite());
                let missing = || {
                    format!("effect `{effect}` needs a number for the value `{}`", shorten(name))
                };
                given.ok_or_else(|| Error::invalid(missing()))?.1
            }
        };
        Ok((basis * magnitude.times + magnitude.plus).clamp(-MAX_VALUE, MAX_VALUE))
    }

    /// Changes base values. A modifier of an attribute that the target lacks does nothing.
    pub(super) fn execute(
        &mut self,
        target: Entity,
        effect: &Effect,
        magnitudes: &[f64],
        stacks: u32,
        source: Option<Entity>,
    ) -> Result<()> {
        let base = |name| {
            Some((
                name,
                combine(
                    attribute(self.world, target, name)?.base,
                    terms(effect, magnitudes, stacks, name).collect(),
                ),
            ))
        };
        let bases: Vec<_> = effect.attributes().into_iter().filter_map(base).collect();
        self.recompute(target, &bases, source)
    }

    fn attach(
        &mut self,
        target: Entity,
        name: &str,
        effect: &Effect,
        source: Option<Entity>,
        magnitudes: Vec<f64>,
        holder: Option<Holder>,
    ) -> Result<()> {
        let now = self.now();
        let mut effects = self.get::<Effects>(target);
        let ends = |run: &Self, from| {
            if let Lifetime::Seconds(seconds) = effect.duration {
                Some(run.after(from, seconds))
            } else {
                None
            }
        };
        let stack = effect.stacking.as_ref().and_then(|stacking| {
            let shares = |active: &&mut ActiveEffect| {
                active.name == name && (stacking.by == StackBy::Target || active.source == source)
            };
            Some((stacking, effects.active.iter_mut().find(shares)?))
        });
        if let Some((stacking, active)) = stack {
            active.source = source;
            active.magnitudes = magnitudes;
            active.add_stack(holder, stacking.limit);
            active.ends = match stacking.refresh {
                Refresh::Restart => ends(self, now),
                Refresh::Keep => active.ends,
                Refresh::Extend => active.ends.and_then(|at| ends(self, at)),
            };
            self.put_effects(target, effects)?;
            return self.recompute(target, &[], source);
        }
        if effects.active.len() >= MAX_EFFECTS {
            return Err(Error::invalid(format!(
                "entity {target} has {MAX_EFFECTS} effects, which is the limit: give `{name}` a `stacking`"
            )));
        }
        let cues = effect
            .cues
            .iter()
            .map(|cue| self.start_cue(target, cue, source, Span::UntilStopped, effect.audience))
            .collect::<Result<_>>()?;
        let next_period = effect.period.map(|period| self.after(now, period));
        let mut active = ActiveEffect {
            name: name.to_owned(),
            source,
            started: now,
            ends: ends(self, now),
            next_period,
            magnitudes,
            cues,
            ..ActiveEffect::default()
        };
        active.add_stack(holder, 1);
        effects.active.push(active);
        self.put_effects(target, effects)?;
        self.count_tags(target, &effect.grants_tags, 1, source, effect.audience)?;
        effect.grants_abilities.iter().try_for_each(|ability| self.grant(target, ability))?;
        self.recompute(target, &[], source)
    }

    pub(super) fn remove_effects(
        &mut self,
        target: Entity,
        mut wanted: impl FnMut(&ActiveEffect, &Effect) -> bool,
    ) -> Result<()> {
        let rules = self.rules;
        let mut effects = self.get::<Effects>(target);
        let goes = |active: &mut ActiveEffect| {
            rules
                .effects
                .get(&active.name)
                .is_some_and(|effect| self.runs_effect(effect) && wanted(active, effect))
        };
        let removed: Vec<_> = effects.active.extract_if(.., goes).collect();
        if removed.is_empty() {
            return Ok(());
        }
        self.put_effects(target, effects)?;
        for active in removed {
            let (_, effect) = rules.effect(&active.name)?;
            active.cues.iter().try_for_each(|&id| self.stop_cue(target, id, Phase::Ended))?;
            self.count_tags(target, &effect.grants_tags, -1, None, effect.audience)?;
            effect.grants_abilities.iter().try_for_each(|ability| self.revoke(target, ability))?;
        }
        self.recompute(target, &[], None)
    }

    /// Takes away the stacks that were kept only by abilities that have ended.
    pub(super) fn let_go(
        &mut self,
        target: Entity,
        ended: impl Fn(&Self, &Holder) -> bool,
    ) -> Result<()> {
        let mut effects = self.get::<Effects>(target);
        let mut changed = false;
        for active in &mut effects.active {
            let runs = self.rules.effects.get(&active.name).is_some_and(|it| self.runs_effect(it));
            changed |= runs && active.let_go(|holder| ended(self, holder));
        }
        if !changed {
            return Ok(());
        }
        self.put_effects(target, effects)?;
        self.remove_effects(target, |active, _| active.stacks == 0)?;
        self.recompute(target, &[], None)
    }
}
