//! Works out magnitudes.

use retake::{Entity, World};

use crate::contents::MAX_VALUE;
use crate::data::{Form, Formula};
use crate::state::{Activation, LEVEL, Values, level_in};
use crate::{Hit, Magnitude, Party, attribute};

static NO_VALUES: Values = Values::new();

/// What magnitudes and conditions are about.
#[derive(Clone, Copy)]
pub(super) struct Scope<'a> {
    pub source: Option<Entity>,
    pub target: Option<Entity>,
    pub values: &'a Values,
    pub level: u32,
    /// Whom a condition is on, unless it says.
    pub subject: Party,
    pub killed: bool,
}

impl<'a> Scope<'a> {
    pub fn new(source: Option<Entity>, target: Option<Entity>, values: &'a Values) -> Self {
        let level = level_in(values);
        Self { source, target, values, level, subject: Party::Source, killed: false }
    }

    /// For what is worked out while an ability is not running, such as its cost.
    pub fn of_ability(actor: Entity, level: u32) -> Self {
        Self { level, ..Self::new(Some(actor), None, &NO_VALUES) }
    }

    /// Its target is the first that is still there.
    pub fn of_step(world: &World, actor: Entity, activation: &'a Activation) -> Self {
        let target = activation.targets.iter().copied().find(|&target| world.contains(target));
        Self::new(Some(actor), target, &activation.values)
    }

    pub fn party(&self, party: Party) -> Option<Entity> {
        match party {
            Party::Source => self.source,
            Party::Target => self.target,
        }
    }

    /// A hit from its source, at its level.
    pub fn hit(&self, target: Entity, amount: f64, tags: &[String]) -> Hit {
        let (source, level) = (self.source, self.level);
        Hit { source, target, tags: tags.to_vec(), level, amount, ..Hit::default() }
    }

    pub fn value(&self, name: &str) -> f64 {
        if name == LEVEL {
            self.level.into()
        } else {
            self.values.get(name).copied().unwrap_or(0.0)
        }
    }

    pub fn attribute(&self, world: &World, party: Party, name: &str) -> f64 {
        let value = self.party(party).and_then(|entity| attribute(world, entity, name));
        value.map_or(0.0, |value| value.current)
    }

    /// It is always finite.
    pub fn measure(&self, world: &World, magnitude: &Magnitude) -> f64 {
        match &magnitude.0 {
            // Adding zero makes -0 the same as 0.
            Form::Constant(number) => number + 0.0,
            Form::Levels(numbers) => {
                let number = numbers.get(self.level.saturating_sub(1) as usize);
                number.or(numbers.last()).copied().unwrap_or(0.0)
            }
            Form::Formula(formula) => self.formula(world, formula),
        }
    }

    /// A magnitude as a whole number, rounded down.
    pub fn count(&self, world: &World, magnitude: &Magnitude) -> u32 {
        // What should be whole may be a last bit short of it.
        (self.measure(world, magnitude) + 1e-9).min(10_000.0) as u32
    }

    fn formula(&self, world: &World, formula: &Formula) -> f64 {
        let part = |part: &Magnitude| self.measure(world, part);
        let limit = |number: f64| number.clamp(-MAX_VALUE, MAX_VALUE);
        let basis = if let Some(name) = &formula.source {
            self.attribute(world, Party::Source, name)
        } else if let Some(name) = &formula.target {
            self.attribute(world, Party::Target, name)
        } else if let Some(name) = &formula.caller {
            self.value(name)
        } else {
            let combined = (formula.sum.iter().map(part).reduce(|a, b| a + b))
                .or_else(|| formula.product.iter().map(part).reduce(|a, b| limit(a * b)))
                .or_else(|| formula.min.iter().map(part).reduce(f64::min))
                .or_else(|| formula.max.iter().map(part).reduce(f64::max));
            combined.unwrap_or(0.0)
        };
        let scaled = basis * formula.times.as_ref().map_or(1.0, part);
        let divided =
            if scaled == 0.0 { scaled } else { scaled / formula.over.as_ref().map_or(1.0, part) };
        limit(divided + formula.plus.as_ref().map_or(0.0, part))
    }
}

/// Where an end moves to when the whole time changes, so that the share which is left stays.
pub(super) fn rescale(now: u64, end: u64, [old, new]: [u64; 2]) -> u64 {
    if end <= now || old == 0 || old == new {
        return end;
    }
    now.saturating_add(((end - now) as f64 * new as f64 / old as f64).round() as u64)
}
