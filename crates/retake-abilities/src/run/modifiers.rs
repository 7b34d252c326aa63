//! The arithmetic of modifiers.

use std::collections::BTreeMap;

use crate::contents::MAX_VALUE;
use crate::data::Operation;
use crate::{Attribute, Effect, Effects};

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
pub(super) fn combine(base: f64, terms: Vec<Term>) -> f64 {
    Scale::of(terms).current(base)
}

/// What an attribute's terms come to.
#[derive(Clone, Copy)]
pub(super) struct Scale {
    added: f64,
    percent: f64,
    multiplier: f64,
    overridden: Option<f64>,
}

impl Scale {
    pub fn of(mut terms: Vec<Term>) -> Self {
        let overridden = terms.iter().rfind(|term| term.0 == Operation::Override).map(|it| it.1);
        let mut scale = Self { added: 0.0, percent: 0.0, multiplier: 1.0, overridden };
        // Rounding would otherwise depend on the order.
        terms.sort_by(|a, b| a.1.total_cmp(&b.1).then(a.2.cmp(&b.2)));
        for (operation, magnitude, stacks) in terms {
            match operation {
                Operation::Add => scale.added += magnitude * f64::from(stacks),
                Operation::AddPercent => scale.percent += magnitude * f64::from(stacks),
                // Not `powi`, whose last bit differs between platforms.
                Operation::Multiply => (0..stacks.min(10_000)).for_each(|_| {
                    scale.multiplier = (scale.multiplier * magnitude).clamp(-1e100, 1e100);
                }),
                Operation::Override => {}
            }
        }
        scale
    }

    /// The current value for a base, before its limits.
    pub fn current(self, base: f64) -> f64 {
        let scaled = (base + self.added) * (1.0 + self.percent / 100.0) * self.multiplier;
        self.overridden.unwrap_or(scaled)
    }

    /// How far the current value moves for each unit of the base.
    pub fn factor(self) -> f64 {
        (1.0 + self.percent / 100.0) * self.multiplier
    }

    /// Whether lowering the base does not lower the current value.
    pub fn is_pinned(self) -> bool {
        self.overridden.is_some() || self.factor() <= 0.0
    }

    /// The base at which the current value is down to `min`, or `min` if that is less.
    pub fn least_base(self, min: f64, definition: &Attribute) -> f64 {
        if self.is_pinned() {
            return min;
        }
        let steps = (min / self.factor() - self.added + definition.slack()) / definition.precision;
        (steps.floor() * definition.precision).max(-MAX_VALUE).min(min)
    }
}

/// The terms that count for an attribute. Of each `strongest`, only the effect that moves it most has any.
pub(super) fn counted_terms(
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
