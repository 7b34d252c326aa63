//! Checks that definitions make sense together.

use std::collections::BTreeSet;

use super::checker::{Checker, SECONDS, VALUES};
use super::{RulebookBuilder, dependencies, program};
use crate::contents::{Contents, MAX_VALUE, NameKind};
use crate::data::{Instruction, StageAction};
use crate::error::shorten;
use crate::state::{LEVEL, ancestors};
use crate::{Ability, Attribute, Bound, Fault, Magnitude};

pub(super) fn name(name: &str) -> Result<(), String> {
    let word = |word: &str| {
        !word.is_empty() && word.chars().all(|each| each.is_alphanumeric() || "_-".contains(each))
    };
    let valid = name.chars().count() <= 80 && name.split('.').all(word);
    valid.then_some(()).ok_or_else(|| format!("`{}` is not a name: use up to 80 letters, digits, `_` and `-`, with dots between words", shorten(name)))
}

/// Also completes the names, and turns steps into instructions.
pub(super) fn check(builder: &mut RulebookBuilder) -> Vec<Fault> {
    let RulebookBuilder { contents, functions, stages, buffer, .. } = builder;
    let mut faults = Vec::new();
    let declared = [
        ("tags", &contents.tags),
        ("cues", &contents.cues),
        ("events", &contents.events),
        ("values", &contents.values),
    ];
    for (path, names) in declared {
        let reasons = names.iter().filter_map(|each| name(each).err());
        faults.extend(reasons.map(|reason| Fault { place: None, path: path.into(), reason }));
    }
    contents.tags = contents
        .tags
        .iter()
        .flat_map(|tag| ancestors(tag))
        .map(str::to_owned)
        .collect::<BTreeSet<_>>();
    contents.values.extend(["charge", "amount", LEVEL].map(String::from));
    let mut checker = Checker::new(contents, &mut faults);
    checker.path = "steps".into();
    for name in contents.steps.keys() {
        let is_free = !Instruction::RESERVED.contains(&&**name);
        checker.require(is_free, name, "a built-in step has this name");
    }
    checker.path = "damage".into();
    let own_stages = functions.stages.keys().map(String::as_str).collect();
    let given = stages.as_deref().unwrap_or_default();
    let stages = checker.stages(given, &own_stages);
    checker.has_stages = !given.is_empty();
    checker.has_shield_stage = stages.len() < given.len()
        || stages.iter().any(|stage| matches!(stage.action, StageAction::Shields {}));
    checker.path = "stealth".into();
    let stealth = &contents.stealth;
    checker.names(
        NameKind::Tag,
        &[("hidden_by", &stealth.hidden_by), ("revealed_by", &stealth.revealed_by)],
    );
    checker.path = "input".into();
    checker.optional("buffer", buffer, SECONDS);
    buffer.iter().for_each(|buffer| checker.of_actor_alone("buffer", buffer));
    for (name, attribute) in &contents.attributes {
        checker.path = format!("attributes.{name}");
        checker.attribute(attribute);
    }
    let auras = contents.effects.values().filter_map(|effect| effect.aura.as_ref());
    let from_auras: BTreeSet<_> = auras.filter_map(|aura| aura.effect.as_ref()).collect();
    for (name, effect) in &contents.effects {
        checker.path = format!("effects.{name}");
        checker.effect(effect, from_auras.contains(name));
    }
    let program = |(name, ability): (&String, &Ability)| {
        checker.path = format!("abilities.{name}");
        checker.ability(ability);
        (name.clone(), program::compile(&mut checker, ability))
    };
    contents.programs = contents.abilities.iter().map(program).collect();
    contents.stages = stages;
    // What follows goes by names, which must be known.
    if faults.is_empty() {
        faults.extend(dependencies::order_attributes(contents).err());
        faults.extend(dependencies::order_recasts(contents).err());
        complete(contents, buffer.as_ref());
    }
    faults
}

/// Works out once what a run would otherwise search for.
fn complete(contents: &mut Contents, default_buffer: Option<&Magnitude>) {
    contents.dealt_to = Vec::from_iter(contents.stages.iter().filter_map(|it| match &it.action {
        StageAction::Deal { attribute } => Some(attribute.clone()),
        _ => None,
    }));
    contents.has_auras = contents.effects.values().any(|effect| effect.aura.is_some());
    for (name, ability) in &mut contents.abilities {
        if ability.trigger.is_none() && ability.recast_of.is_none() {
            let buffer = ability.buffer.take().or_else(|| default_buffer.cloned());
            ability.buffer = buffer.filter(|buffer| !buffer.is_zero());
        }
        let mut steps = contents.programs[name].iter();
        if ability.buffer.is_some() || steps.any(|it| matches!(it, Instruction::WaitPress { .. })) {
            contents.keeps_presses.insert(contents.buttons.get(name).unwrap_or(name).clone());
        }
    }
}

impl Checker<'_> {
    fn attribute(&mut self, attribute: &Attribute) {
        self.number("precision", attribute.precision, 1e-6..=1e6);
        let mut range = [-MAX_VALUE, MAX_VALUE];
        for (end, key, bound) in [(0, "min", &attribute.min), (1, "max", &attribute.max)] {
            match bound {
                Some(Bound::Constant(number)) => {
                    self.number(key, *number, VALUES);
                    range[end] = *number;
                }
                Some(Bound::Attribute(name)) => {
                    self.name(key, NameKind::Attribute, name);
                    let other = self.contents.attributes.get(name);
                    self.require(
                        other.is_none_or(|other| other.limited_by().next().is_none()),
                        key,
                        "an attribute that limits another must have numbers as its own limits",
                    );
                }
                None => {}
            }
        }
        if range[0] > range[1] {
            return self.fault("max", "it is below `min`");
        }
        self.number("base", attribute.base, range[0]..=range[1]);
    }
}
