use retake::{Entity, World};

use super::Run;
use super::pending::SignalKind;
use crate::contents::MAX_VALUE;
use crate::data::Operation;
use crate::state::set_attribute;
use crate::{Attribute, AttributeValue, Bound, Effect, Effects, Error, Result, attribute};

/// A modifier with its magnitude, and the stacks that it counts for.
pub(super) type Term = (Operation, f64, u32);

/// The terms of an effect that concern one attribute.
pub(super) fn terms<'a>(
    effect: &'a Effect,
    magnitudes: &'a [f64],
    stacks: u32,
    name: &'a str,
) -> impl Iterator<Item = Term> + 'a {
    let modifiers = effect
        .modifiers
        .iter()
        .zip(magnitudes)
        .filter(move |(modifier, _)| modifier.attribute == name);
    modifiers.map(move |(modifier, &magnitude)| (modifier.operation, magnitude, stacks))
}

/// Terms come in the order that their effects started, which matters only to overrides.
pub(super) fn combine(base: f64, mut terms: Vec<Term>) -> f64 {
    if let Some(&(_, value, _)) = terms.iter().rfind(|term| term.0 == Operation::Override) {
        return value;
    }
    // Rounding would otherwise depend on the order.
    terms.sort_by(|a, b| a.1.total_cmp(&b.1).then(a.2.cmp(&b.2)));
    let mut added = 0.0;
    let mut percent = 0.0;
    let mut factor = 1.0_f64;
    for (operation, magnitude, stacks) in terms {
        match operation {
            Operation::Add => added += magnitude * f64::from(stacks),
            Operation::AddPercent => percent += magnitude * f64::from(stacks),
            // Not `powi`, whose last bit differs between platforms.
            _ => (0..stacks.min(10_000))
                .for_each(|_| factor = (factor * magnitude).clamp(-1e100, 1e100)),
        }
    }
    (base + added) * (1.0 + percent / 100.0) * factor
}

impl Run<'_> {
    /// Gives an entity an attribute at its starting value, or puts it back there.
    pub fn add_attribute(&mut self, entity: Entity, attribute: &str) -> Result<()> {
        self.set_base(entity, attribute, self.rules.attribute(attribute)?.1.base)
    }

    /// Sets an attribute's base value within its limits, adding it if the entity lacks it.
    pub fn set_base(&mut self, entity: Entity, attribute: &str, base: f64) -> Result<()> {
        let (name, _) = self.rules.attribute(attribute)?;
        if base.is_nan() {
            return Err(Error::invalid(format!("entity {entity}: `{name}` cannot be NaN")));
        }
        self.act_on(entity, |run| {
            run.settle_crossings(entity, &[name])?;
            if !run.world.contains(entity) {
                return Ok(());
            }
            run.recompute(entity, &[(name, base)], None)
        })
    }

    /// Works out an entity's attributes again, with these new base values.
    pub(super) fn recompute(
        &mut self,
        entity: Entity,
        bases: &[(&str, f64)],
        instigator: Option<Entity>,
    ) -> Result<()> {
        let rules = self.rules;
        let effects = self.get::<Effects>(entity);
        let lasting =
            effects.iter().filter_map(|active| Some((rules.effects.get(&active.name)?, active)));
        let lasting: Vec<_> = lasting.filter(|(effect, _)| effect.period.is_none()).collect();
        // Those that limit others come first.
        for (name, definition) in [false, true].into_iter().flat_map(|dependent| {
            rules.attributes.iter().filter(move |each| each.1.is_dependent() == dependent)
        }) {
            let old = attribute(self.world, entity, name);
            let given = bases.iter().find(|each| each.0 == name).map(|each| each.1);
            let Some(base) = given.or(old.map(|old| old.base)) else { continue };
            let (min, max) = limits(self.world, entity, definition);
            let clamp = |value: f64| value.min(max).max(min);
            // As it will be stored, so that working it out again gives the same.
            let base = (clamp(base) / definition.precision).round() * definition.precision;
            let terms = lasting.iter().flat_map(|(effect, active)| {
                terms(effect, &active.magnitudes, active.stacks, name)
            });
            let current = clamp(combine(base, terms.collect()));
            set_attribute(self.world, entity, name, AttributeValue { base, current })?;
            if let Some((old, new)) = old
                .zip(attribute(self.world, entity, name))
                .filter(|(old, new)| old.current != new.current)
            {
                self.signal(
                    entity,
                    name,
                    SignalKind::Attribute { old: old.current, new: new.current },
                    instigator,
                );
            }
        }
        Ok(())
    }
}

/// An attribute's least and most, moved inward to its precision so that rounding cannot pass them.
pub(super) fn limits(world: &World, entity: Entity, definition: &Attribute) -> (f64, f64) {
    let limit = |bound: &Option<Bound>| match bound.as_ref()? {
        Bound::Constant(number) => Some(*number),
        Bound::Attribute(name) => Some(attribute(world, entity, name)?.current),
    };
    let step = definition.precision;
    let slack = definition.slack();
    (
        ((limit(&definition.min).unwrap_or(-MAX_VALUE) - slack) / step).ceil() * step,
        ((limit(&definition.max).unwrap_or(MAX_VALUE) + slack) / step).floor() * step,
    )
}
