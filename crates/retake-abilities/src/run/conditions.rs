//! Tests conditions, and draws their chances.

use retake::Entity;

use super::Run;
use super::measure::Scope;
use crate::state::{PredictableChance, SecretChance, Stream};
use crate::{Condition, Error, Magnitude, Result, Tags};

impl Run<'_> {
    /// Gives an entity its two streams of chance. One seed may serve for every entity of a match.
    ///
    /// The owner's client is sent the state of the `predictable` one, so neither seed may follow
    /// from the other.
    pub fn seed(&mut self, entity: Entity, secret: u64, predictable: u64) -> Result<()> {
        self.act_on(entity, |run| {
            if !run.turn.is_predicted() {
                run.world.set(entity, &SecretChance { stream: Stream::new(secret, entity) })?;
            }
            run.world.set(entity, &PredictableChance { stream: Stream::new(predictable, entity) })
        })
    }

    /// Draws from an entity's stream, and says whether something with these odds happens.
    ///
    /// Odds of 0 or 1 draw nothing. In a predicted turn, what the client cannot know does not happen.
    /// A `predictable` draw that the owner's client does not make too, as outside their turn, comes
    /// from the secret stream, so that theirs stays in step.
    pub fn chance(&mut self, entity: Entity, odds: f64, predictable: bool) -> Result<bool> {
        let predictable = predictable && self.is_own(entity) && !self.is_unforeseen;
        let is_unknown = !self.may_change(entity) || (self.turn.is_predicted() && !predictable);
        if odds.is_nan() || odds <= 0.0 || odds >= 1.0 || is_unknown {
            return Ok(odds >= 1.0);
        }
        let stream = match predictable {
            true => self.world.get::<PredictableChance>(entity).map(|it| it.stream),
            false => self.world.get::<SecretChance>(entity).map(|it| it.stream),
        };
        let mut stream = stream.ok_or_else(|| {
            Error::invalid(format!("entity {entity} has no stream of chance: call `Run::seed`"))
        })?;
        let happens = stream.draw() < odds;
        match predictable {
            true => self.world.set(entity, &PredictableChance { stream })?,
            false => self.world.set(entity, &SecretChance { stream })?,
        }
        Ok(happens)
    }

    pub(super) fn holds(&mut self, condition: &Condition, scope: Scope<'_>) -> Result<bool> {
        let scope = Scope { subject: condition.on.unwrap_or(scope.subject), ..scope };
        let holds = self.plain_keys_hold(condition, scope)
            && !self.any_is(false, &condition.all, scope)?
            && (condition.any.is_empty() || self.any_is(true, &condition.any, scope)?)
            && !self.any_is(true, &condition.none, scope)?;
        match (&condition.chance, scope.party(scope.subject)) {
            (Some(odds), Some(entity)) if holds => {
                self.chance(entity, scope.measure(self.world, odds), condition.predictable)
            }
            (odds, _) => Ok(holds && odds.is_none()),
        }
    }

    fn any_is(&mut self, wanted: bool, conditions: &[Condition], scope: Scope<'_>) -> Result<bool> {
        for condition in conditions {
            if self.holds(condition, scope)? == wanted {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn plain_keys_hold(&self, condition: &Condition, scope: Scope<'_>) -> bool {
        let has = |tag: &String| {
            scope.party(scope.subject).is_some_and(|entity| self.get::<Tags>(entity).has(tag))
        };
        let number = match (&condition.attribute, &condition.value) {
            (Some(name), _) => scope.attribute(self.world, scope.subject, name),
            (_, Some(name)) => scope.value(name),
            _ => 0.0,
        };
        let compare = |bound: &Option<Magnitude>, holds: fn(&f64, &f64) -> bool| {
            bound.as_ref().is_none_or(|bound| holds(&number, &scope.measure(self.world, bound)))
        };
        condition.has.as_ref().is_none_or(has)
            && !condition.lacks.as_ref().is_some_and(has)
            && compare(&condition.below, f64::lt)
            && compare(&condition.above, f64::gt)
            && compare(&condition.at_least, f64::ge)
            && compare(&condition.at_most, f64::le)
            && condition.targets.is_none_or(|wanted| wanted == scope.target.is_some())
            && condition.killed.is_none_or(|wanted| wanted == scope.killed)
    }
}
