use retake::{Entity, World};

use super::Run;
use super::modifiers::{Scale, counted_terms};
use super::neighbours::places_entities;
use super::pending::SignalKind;
use crate::contents::MAX_VALUE;
use crate::state::set_attribute;
use crate::{
    ActiveEffect, Attribute, AttributeValue, Bound, Effect, Effects, Error, Result, attribute,
};

impl<'a> Run<'a> {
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
        let lasting = self.lasting(&effects);
        let mut has_followed = false;
        for (name, definition) in &rules.attribute_order {
            let old = attribute(self.world, entity, name);
            let given = bases.iter().find(|each| each.0 == name).map(|each| each.1);
            let Some(base) = given.or(old.map(|old| old.base)) else { continue };
            let (min, max) = limits(self.world, entity, definition);
            for &(place, effect) in &lasting {
                has_followed |= self.follow(entity, &mut effects.active[place], effect, name);
            }
            let scale_at = |base| Scale::of(counted_terms(&effects, &lasting, name, base));
            let is_overdrawn = base < min && rules.dealt_to.contains(name);
            let least = if is_overdrawn { scale_at(min).least_base(min, definition) } else { min };
            // As it will be stored, so that working it out again gives the same.
            let base =
                (base.min(max).max(least) / definition.precision).round() * definition.precision;
            let scale = scale_at(base);
            let mut current = scale.current(base);
            // No hit would report the death of one whom the start or end of a modifier had killed.
            if rules.dealt_to.last() == Some(name)
                && !scale.is_pinned()
                && let Some(old) = old.filter(|old| definition.is_alive(old.current, min))
                && given.is_none_or(|given| given > old.base)
            {
                current = current.max(definition.death_line(min) + definition.precision);
            }
            let current = current.min(max).max(min);
            let is_near = |a: f64, b: f64| (a - b).abs() < definition.slack();
            if old.is_some_and(|old| is_near(old.base, base) && is_near(old.current, current)) {
                continue;
            }
            if old.is_none() || definition.role.as_deref().is_some_and(places_entities) {
                self.neighbours = None;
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

    /// What an entity's lasting effects do to one attribute, at this base.
    pub(super) fn scale(&self, entity: Entity, name: &str, base: f64) -> Scale {
        let effects = self.get::<Effects>(entity);
        Scale::of(counted_terms(&effects, &self.lasting(&effects), name, base))
    }

    /// The effects whose modifiers count for current values, each with its place.
    fn lasting(&self, effects: &Effects) -> Vec<(usize, &'a Effect)> {
        let rules = self.rules;
        let lasting = effects.iter().map(|active| rules.effects.get(&active.name)).enumerate();
        let lasting = lasting.filter_map(|(place, effect)| Some((place, effect?)));
        lasting.filter(|(_, effect)| effect.period.is_none()).collect()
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
