//! Takes a hit through the damage stages, and reports it.

use retake::{Audience, Entity};

use super::Run;
use super::measure::Scope;
use crate::contents::{MAX_VALUE, NameKind};
use crate::data::{StageAction, StageFilter};
use crate::state::{LEVEL, Values, any_within};
use crate::{Effects, Error, Hit, Party, Result, are_allies};

/// More hits than this, each dealt by a stage of the last, are a loop.
const MAX_NESTED_HITS: u32 = 8;

impl Run<'_> {
    /// Strikes an entity through the damage stages, and gives the report, which is also an event.
    ///
    /// In a predicted turn there is none for what is not the player's own. Such a hit leaves its
    /// target as it is, and only does to the source what the stages would, such as life steal.
    pub fn hit(
        &mut self,
        target: Entity,
        source: Option<Entity>,
        amount: f64,
        tags: &[&str],
    ) -> Result<Option<Hit>> {
        self.hit_at(target, source, amount, tags, 1)
    }

    /// Like [`hit`](Self::hit), with the stages at a level, such as that of a projectile's `Origin`.
    pub fn hit_at(
        &mut self,
        target: Entity,
        source: Option<Entity>,
        amount: f64,
        tags: &[&str],
        level: u32,
    ) -> Result<Option<Hit>> {
        tags.iter().try_for_each(|tag| self.rules.expect(NameKind::Tag, tag))?;
        if !amount.is_finite() {
            return Err(Error::invalid(format!("the amount of a hit cannot be {amount}")));
        } else if level == 0 {
            return Err(Error::invalid("the level of a hit is at least 1"));
        } else if self.rules.stages.is_empty() {
            return Err(Error::invalid("a hit needs the rulebook to have `damage.stages`"));
        }
        let tags = tags.iter().map(|&tag| tag.to_owned()).collect();
        self.strike(Hit { source, target, amount, tags, level, ..Hit::default() })
    }

    pub(super) fn strike(&mut self, mut hit: Hit) -> Result<Option<Hit>> {
        if self.nested_hits >= MAX_NESTED_HITS {
            return Err(Error::invalid("the damage stages keep dealing hits of their own"));
        }
        let (source, target) = (hit.source, hit.target);
        let is_rehearsal = self.is_rehearsal(target);
        self.act_on(source.filter(|_| is_rehearsal).unwrap_or(target), |run| {
            let is_seen = source.is_none_or(|source| run.sees(source, target));
            run.nested_hits += 1;
            let audience = run.foreseen_if(is_seen, |run| run.run_stages(&mut hit));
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

    /// Whether a hit on this entity is a client's on another's, which is worked out and not stored.
    pub(super) fn is_rehearsal(&self, target: Entity) -> bool {
        self.turn.is_predicted() && !self.is_own(target)
    }

    /// Whether the target's audience lets this turn's player see a hit from this source.
    fn sees(&self, source: Entity, target: Entity) -> bool {
        self.world.info(target).is_some_and(|info| match info.audience {
            Audience::All => true,
            Audience::Team => self.is_own(target) || are_allies(self.world, source, target),
            Audience::Owner => self.is_own(target),
            _ => false,
        })
    }

    /// Returns the narrowest audience of what the hit changed, which its report would tell of.
    fn run_stages(&mut self, hit: &mut Hit) -> Result<Audience> {
        let mut audience = Audience::All;
        let mut values = Values::from([(LEVEL.into(), hit.level.into())]);
        for (place, stage) in self.rules.stages.iter().enumerate() {
            hit.amount = hit.amount.clamp(0.0, MAX_VALUE);
            values.insert("amount".into(), hit.amount);
            let scope =
                Scope { killed: hit.killed, ..Scope::new(hit.source, Some(hit.target), &values) };
            if self.applying_stages.contains(&place) || !self.passes(&stage.filter, hit, scope)? {
                continue;
            }
            if let Some(tag) = stage.filter.adds_tag.as_ref().filter(|it| !hit.tags.contains(it)) {
                hit.tags.push(tag.clone());
            }
            audience = audience.max(self.run_stage(place, hit, scope)?);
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

    fn run_stage(&mut self, place: usize, hit: &mut Hit, scope: Scope<'_>) -> Result<Audience> {
        let parties = |run: &Self, to: Party| {
            let from = if to == Party::Source { scope.target } else { scope.source };
            scope.party(to).filter(|&it| run.world.contains(it)).map(|entity| (entity, from))
        };
        match &self.rules.stages[place].action {
            StageAction::Multiply { by } => hit.amount *= scope.measure(self.world, by),
            StageAction::Add { amount } => hit.amount += scope.measure(self.world, amount),
            StageAction::Resist { armor } => {
                let armor = scope.measure(self.world, armor);
                let passed = hit.amount * 100.0 / (100.0 + armor.abs());
                hit.amount = if armor < 0.0 { 2.0 * hit.amount - passed } else { passed };
            }
            StageAction::Shields {} => return self.absorb(hit),
            StageAction::Deal { attribute } => return self.deal(hit, attribute),
            StageAction::Steal { attribute, share } => {
                let stolen = hit.dealt * scope.measure(self.world, share);
                if let Some(source) = hit.source.filter(|&it| stolen > 0.0 && self.may_change(it)) {
                    self.steal(source, attribute, stolen)?;
                }
            }
            StageAction::Apply { effect, to } => {
                if let Some((to, from)) = parties(self, *to) {
                    let values = [("amount", hit.dealt), (LEVEL, scope.level.into())];
                    self.applying_stages.push(place);
                    let applied = self.apply(to, effect, from, &values);
                    self.applying_stages.pop();
                    applied?;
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
        let (rules, is_rehearsal) = (self.rules, self.is_rehearsal(hit.target));
        let mut effects = self.get::<Effects>(hit.target);
        let pools = effects.active.iter_mut().filter_map(|active| {
            let effect = rules.effects.get(&active.name);
            let effect = effect.filter(|it| is_rehearsal || self.runs_effect(it))?;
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
        let Some(audience) = audience.filter(|_| !is_rehearsal) else { return Ok(Audience::All) };
        self.put_effects(hit.target, effects)?;
        self.remove_effects(hit.target, |active, effect| {
            effect.shield.is_some() && active.details.shield <= 0.0
        })?;
        Ok(audience)
    }
}
