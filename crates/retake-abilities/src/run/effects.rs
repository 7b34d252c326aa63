use retake::Entity;

use super::Run;
use super::cues::Span;
use super::measure::Scope;
use super::modifiers::{combine, terms};
use crate::contents::NameKind;
use crate::error::shorten;
use crate::state::{Holder, LEVEL, Phase, Values, any_within};
use crate::{ActiveEffect, Effect, Effects, Error, Lifetime, Result, Tags, attribute};

/// Who applies an effect, and with what.
pub(super) struct Application<'a> {
    pub source: Option<Entity>,
    pub values: &'a Values,
    /// The running ability that it ends with.
    pub holder: Option<Holder>,
    pub from_aura: bool,
}

impl Run<'_> {
    /// Applies an effect, and says whether it took. `values` are for its `caller` magnitudes,
    /// and `ability_level` among them is its level.
    ///
    /// It does not if the target's tags or immunities refuse it, if it is a shield of nothing, or if it
    /// is left to the server.
    pub fn apply(
        &mut self,
        target: Entity,
        effect: &str,
        source: Option<Entity>,
        values: &[(&str, f64)],
    ) -> Result<bool> {
        values.iter().try_for_each(|(value, _)| self.rules.expect(NameKind::Value, value))?;
        let finite = values.iter().rev().filter(|each| each.1.is_finite());
        let values = &finite.map(|&(name, value)| (name.to_owned(), value)).collect();
        self.apply_with(
            target,
            effect,
            Application { source, values, holder: None, from_aura: false },
        )
    }

    pub(super) fn apply_with(
        &mut self,
        target: Entity,
        effect: &str,
        application: Application<'_>,
    ) -> Result<bool> {
        let (name, effect) = self.rules.effect(effect)?;
        let Application { source, values, from_aura, .. } = application;
        let scope = Scope::new(source, Some(target), values);
        if self.is_rehearsal(target) {
            return self.rehearse_effect(target, effect, scope).map(|()| false);
        }
        self.act_on(target, |run| {
            run.settle_crossings(target, &effect.attributes())?;
            if !run.world.contains(target)
                || !run.runs_effect(effect)
                || !run.admits(target, effect)
            {
                return Ok(false);
            }
            let mut needed = run.rules.values_for(effect);
            if let Some(value) = needed.find(|it| *it != LEVEL && !values.contains_key(*it)) {
                let value = shorten(value);
                let reason = format!("effect `{name}` needs a number for the value `{value}`");
                return Err(Error::invalid(reason));
            }
            let new = run.prepare(name, effect, scope, from_aura);
            if effect.shield.is_some() && new.details.shield <= 0.0 {
                return Ok(false);
            }
            run.remove_effects(target, |_, other| any_within(&other.tags, &effect.dispels))?;
            if effect.duration != Lifetime::Instant {
                return run.attach(target, effect, new, application).map(|()| true);
            }
            run.execute(target, effect, &new.magnitudes, 1, source)?;
            for cue in &effect.cues {
                run.start_cue(target, cue, source, Span::Instant, effect.audience)?;
            }
            if let Some((hit, &amount)) = effect.hit.as_ref().zip(new.magnitudes.last()) {
                let hit = scope.hit(target, amount, &hit.tags);
                run.foreseen_if(effect.is_predicted(), |run| run.strike(hit))?;
            }
            Ok(true)
        })
    }

    /// Of an effect on another's entity, a client runs only what an instant hit does to the source.
    fn rehearse_effect(&mut self, target: Entity, effect: &Effect, scope: Scope<'_>) -> Result<()> {
        if let Some(hit) = &effect.hit
            && effect.duration == Lifetime::Instant
            && effect.is_predicted()
            && self.world.contains(target)
            && self.admits(target, effect)
        {
            self.strike(scope.hit(target, scope.measure(self.world, &hit.amount), &hit.tags))?;
        }
        Ok(())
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
        effect.is_predicted() || !self.turn.is_predicted()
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
            effect
                .grants_abilities
                .iter()
                .try_for_each(|ability| self.take_back(target, ability, &active))?;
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
