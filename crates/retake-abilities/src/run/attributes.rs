use std::collections::BTreeMap;

use retake::{Entity, World};

use super::Run;
use super::pending::SignalKind;
use crate::contents::MAX_VALUE;
use crate::data::Operation;
use crate::state::set_attribute;
use crate::{
    ActiveEffect, Attribute, AttributeValue, Bound, Effect, Effects, Error, Result, attribute,
};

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
        let mut effects = self.get::<Effects>(entity);
        let definition_of = |active: &ActiveEffect| rules.effects.get(&active.name);
        let lasting = effects.iter().map(definition_of).enumerate();
        let lasting = lasting.filter_map(|(place, effect)| Some((place, effect?)));
        let lasting: Vec<_> = lasting.filter(|(_, effect)| effect.period.is_none()).collect();
        let mut has_followed = false;
        for (name, definition) in &rules.attribute_order {
            let old = attribute(self.world, entity, name);
            let given = bases.iter().find(|each| each.0 == name).map(|each| each.1);
            let Some(base) = given.or(old.map(|old| old.base)) else { continue };
            let (min, max) = limits(self.world, entity, definition);
            let clamp = |value: f64| value.min(max).max(min);
            // As it will be stored, so that working it out again gives the same.
            let base = (clamp(base) / definition.precision).round() * definition.precision;
            for &(place, effect) in &lasting {
                has_followed |= self.follow(entity, &mut effects.active[place], effect, name);
            }
            let current = clamp(combine(base, counted_terms(&effects, &lasting, name, base)));
            let is_near = |a: f64, b: f64| (a - b).abs() < definition.slack();
            if old.is_some_and(|old| is_near(old.base, base) && is_near(old.current, current)) {
                continue;
            }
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
        if has_followed { self.put_effects(entity, effects) } else { Ok(()) }
    }

    /// Works out again the modifiers of one attribute that follow others, and says if any changed.
    fn follow(
        &self,
        entity: Entity,
        active: &mut ActiveEffect,
        effect: &Effect,
        name: &str,
    ) -> bool {
        let mut has_changed = false;
        for (place, modifier) in effect.modifiers.iter().enumerate() {
            if modifier.magnitude.follows()
                && modifier.attribute == name
                && let Some(new) = self.followed(entity, active, &modifier.magnitude)
                && let Some(kept) = active.magnitudes.get_mut(place)
            {
                has_changed |= std::mem::replace(kept, new) != new;
            }
        }
        has_changed
    }
}

/// The terms that count for an attribute. Of each `strongest`, only the effect that moves it most has any.
fn counted_terms(
    effects: &Effects,
    lasting: &[(usize, &Effect)],
    name: &str,
    base: f64,
) -> Vec<Term> {
    let terms_of = |place: usize, effect: &Effect| -> Vec<Term> {
        let active = &effects.active[place];
        terms(effect, &active.magnitudes, active.stacks, name).collect()
    };
    // A percentage is as strong as what it is taken of, which the other effects have a part in.
    let ungrouped = || {
        let ungrouped = lasting.iter().filter(|(_, effect)| effect.strongest.is_none());
        ungrouped.flat_map(|&(place, effect)| terms_of(place, effect))
    };
    let mut strongest = BTreeMap::new();
    for &(place, effect) in lasting {
        if let Some(group) = &effect.strongest {
            let with_it = combine(base, ungrouped().chain(terms_of(place, effect)).collect());
            let strength = (with_it - combine(base, ungrouped().collect())).abs();
            let best = strongest.entry(group).or_insert((place, strength));
            if strength > best.1 {
                *best = (place, strength);
            }
        }
    }
    let counts = |&&(place, effect): &&(usize, &Effect)| {
        effect.strongest.as_ref().is_none_or(|group| strongest[group].0 == place)
    };
    lasting.iter().filter(counts).flat_map(|&(place, effect)| terms_of(place, effect)).collect()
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
