//! Takes a hit through the damage stages, and reports it.

use retake::{Audience, Entity};

use super::Run;
use super::attributes::limits;
use super::measure::Scope;
use crate::contents::{MAX_VALUE, NameKind};
use crate::data::{StageAction, StageFilter};
use crate::state::{Values, any_within};
use crate::{Effects, Error, Hit, Party, Result, attribute};

/// More hits than this, each dealt by a stage of the last, are a loop.
const MAX_NESTED_HITS: u32 = 8;

impl Run<'_> {
    /// Strikes an entity through the damage stages, and gives the report, which is also an event.
    ///
    /// In a predicted turn there is none for what is not the player's own. Such a hit only draws
    /// the source's predictable chances, so that its stream keeps in step with the server's.
    pub fn hit(
        &mut self,
        target: Entity,
        source: Option<Entity>,
        amount: f64,
        tags: &[&str],
    ) -> Result<Option<Hit>> {
        tags.iter().try_for_each(|tag| self.rules.expect(NameKind::Tag, tag))?;
        if !amount.is_finite() {
            return Err(Error::invalid(format!("the amount of a hit cannot be {amount}")));
        } else if self.rules.stages.is_empty() {
            return Err(Error::invalid("a hit needs the rulebook to have `damage.stages`"));
        }
        self.strike(target, source, amount, tags.iter().map(|&tag| tag.to_owned()).collect())
    }

    pub(super) fn strike(
        &mut self,
        target: Entity,
        source: Option<Entity>,
        amount: f64,
        tags: Vec<String>,
    ) -> Result<Option<Hit>> {
        if self.nested_hits >= MAX_NESTED_HITS {
            return Err(Error::invalid("the damage stages keep dealing hits of their own"));
        }
        let mut hit = Hit { source, target, amount, tags, ..Hit::default() };
        let is_rehearsal = self.turn.is_predicted() && !self.may_change(target);
        self.act_on(source.filter(|_| is_rehearsal).unwrap_or(target), |run| {
            run.nested_hits += 1;
            let audience = run.run_stages(&mut hit);
            run.nested_hits -= 1;
            let hidden_tags = hit.tags.iter().filter_map(|tag| run.rules.tag_audience(tag));
            let audience = hidden_tags.fold(audience?, Audience::max);
            if is_rehearsal {
                return Ok(None);
            }
            run.world.emit_for(target, audience, &hit)?;
            Ok(Some(hit))
        })
    }

    /// Returns the narrowest audience of what the hit changed, which its report would tell of.
    fn run_stages(&mut self, hit: &mut Hit) -> Result<Audience> {
        let mut audience = Audience::All;
        let mut values = Values::new();
        for stage in &self.rules.stages {
            hit.amount = hit.amount.clamp(0.0, MAX_VALUE);
            values.insert("amount".into(), hit.amount);
            let scope =
                Scope { killed: hit.killed, ..Scope::new(hit.source, Some(hit.target), &values) };
            if !self.passes(&stage.filter, hit, scope)? {
                continue;
            }
            if let Some(tag) = stage.filter.adds_tag.as_ref().filter(|it| !hit.tags.contains(it)) {
                hit.tags.push(tag.clone());
            }
            audience = audience.max(self.run_stage(&stage.action, hit, scope)?);
        }
        hit.amount = hit.amount.clamp(0.0, MAX_VALUE);
        Ok(audience)
    }

    fn passes(&mut self, filter: &StageFilter, hit: &Hit, scope: Scope<'_>) -> Result<bool> {
        let has = |tag: &String| any_within(&hit.tags, std::slice::from_ref(tag));
        if !filter.with.as_ref().is_none_or(has) || filter.without.as_ref().is_some_and(has) {
            return Ok(false);
        }
        filter.r#if.as_ref().map_or(Ok(true), |condition| self.holds(condition, scope))
    }

    fn run_stage(
        &mut self,
        action: &StageAction,
        hit: &mut Hit,
        scope: Scope<'_>,
    ) -> Result<Audience> {
        let parties = |run: &Self, to: Party| {
            let from = if to == Party::Source { scope.target } else { scope.source };
            scope.party(to).filter(|&entity| run.may_change(entity)).map(|entity| (entity, from))
        };
        match action {
            StageAction::Multiply { by } => hit.amount *= scope.measure(self.world, by),
            StageAction::Add { amount } => hit.amount += scope.measure(self.world, amount),
            StageAction::Resist { armor } => {
                let armor = scope.measure(self.world, armor);
                let passed = hit.amount * 100.0 / (100.0 + armor.abs());
                hit.amount = if armor < 0.0 { 2.0 * hit.amount - passed } else { passed };
            }
            _ if self.turn.is_predicted() && !self.may_change(hit.target) => {}
            StageAction::Shields {} => return self.absorb(hit),
            StageAction::Deal { attribute } => return self.deal(hit, attribute),
            StageAction::Steal { attribute, share } => {
                let stolen = hit.dealt * scope.measure(self.world, share);
                if let Some((source, _)) = parties(self, Party::Source).filter(|_| stolen > 0.0) {
                    self.steal(source, attribute, stolen)?;
                }
            }
            StageAction::Apply { effect, to } => {
                if let Some((to, from)) = parties(self, *to) {
                    self.apply(to, effect, from, &[("amount", hit.dealt)])?;
                }
            }
            StageAction::Send { event, to } => {
                if let Some((to, from)) = parties(self, *to) {
                    self.send(to, event, from, hit.dealt)?;
                }
            }
            StageAction::Custom { name } => {
                let function = &self.functions.stages[name];
                function(self, hit).map_err(|error| error.at(format_args!("stage `{name}`")))?;
                if ![hit.amount, hit.absorbed, hit.dealt].iter().all(|it| it.is_finite()) {
                    let reason = format!("stage `{name}` left a number that is not finite");
                    return Err(Error::invalid(reason));
                }
            }
        }
        Ok(Audience::All)
    }

    /// The shield that would end first is used first.
    fn absorb(&mut self, hit: &mut Hit) -> Result<Audience> {
        let rules = self.rules;
        let mut effects = self.get::<Effects>(hit.target);
        let pools = effects.active.iter_mut().filter_map(|active| {
            let effect = rules.effects.get(&active.name).filter(|it| self.runs_effect(it))?;
            let against = &effect.shield.as_ref()?.against;
            (against.is_empty() || any_within(&hit.tags, against)).then_some((active, effect))
        });
        let mut pools: Vec<_> = pools.collect();
        pools.sort_by_key(|(active, _)| active.ends.unwrap_or(u64::MAX));
        let mut audience = None;
        for (active, effect) in pools {
            let taken = active.details.shield.min(hit.amount);
            if taken > 0.0 {
                active.details.shield -= taken;
                hit.amount -= taken;
                hit.absorbed += taken;
                audience = audience.max(Some(effect.audience));
            }
        }
        let Some(audience) = audience else { return Ok(Audience::All) };
        self.put_effects(hit.target, effects)?;
        self.remove_effects(hit.target, |active, effect| {
            effect.shield.is_some() && active.details.shield <= 0.0
        })?;
        Ok(audience)
    }

    fn deal(&mut self, hit: &mut Hit, name: &str) -> Result<Audience> {
        let (name, definition) = self.rules.attribute(name)?;
        self.settle_crossings(hit.target, &[name])?;
        let Some(old) = attribute(self.world, hit.target, name) else { return Ok(Audience::All) };
        self.recompute(hit.target, &[(name, old.base - hit.amount)], hit.source)?;
        let new = attribute(self.world, hit.target, name).unwrap_or(old);
        let dealt = old.base - new.base;
        // What rounding leaves is not left over.
        hit.amount =
            if hit.amount - dealt < definition.precision { 0.0 } else { hit.amount - dealt };
        hit.dealt += dealt;
        let floor = self.death_line(hit.target, name)?;
        hit.killed = old.current > floor && new.current <= floor;
        Ok(definition.audience)
    }

    /// The dead do not heal.
    fn steal(&mut self, source: Entity, name: &str, amount: f64) -> Result<()> {
        self.settle_crossings(source, &[name])?;
        let floor = self.death_line(source, name)?;
        match attribute(self.world, source, name).filter(|old| old.current > floor) {
            Some(old) => self.recompute(source, &[(name, old.base + amount)], Some(source)),
            None => Ok(()),
        }
    }

    /// An attribute's `min`, or else zero.
    fn death_line(&self, entity: Entity, name: &str) -> Result<f64> {
        let (_, definition) = self.rules.attribute(name)?;
        let (min, _) = limits(self.world, entity, definition);
        Ok(definition.slack() + if definition.min.is_some() { min } else { 0.0 })
    }
}
