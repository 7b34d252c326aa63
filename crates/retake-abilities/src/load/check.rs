//! Checks that definitions make sense together.

use std::collections::BTreeSet;

use retake::Audience;

use super::Choice;
use super::checker::{COUNTS, Checker, SECONDS, SOME_SECONDS, VALUES};
use super::steps::{self, BUILT_IN};
use crate::contents::{Contents, MAX_VALUE, NameKind};
use crate::data::{Basis, Cause, Operation};
use crate::error::shorten;
use crate::state::{ancestors, any_within};
use crate::{Ability, Attribute, Bound, Effect, Fault, Lifetime, NetworkPolicy};

pub(super) fn name(name: &str) -> Result<(), String> {
    let word = |word: &str| {
        !word.is_empty() && word.chars().all(|each| each.is_alphanumeric() || "_-".contains(each))
    };
    let valid = name.chars().count() <= 80 && name.split('.').all(word);
    valid.then_some(()).ok_or_else(|| format!("`{}` is not a name: use up to 80 letters, digits, `_` and `-`, with dots between words", shorten(name)))
}

/// Also completes the names, and turns steps into instructions.
pub(super) fn check(contents: &mut Contents) -> Vec<Fault> {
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
    contents.values.extend(["charge", "amount"].map(String::from));
    let mut checker = Checker { contents, path: "steps".into(), faults: &mut faults };
    for name in contents.steps.keys() {
        checker.require(!BUILT_IN.contains(&&**name), name, "a built-in step has this name");
    }
    for (name, attribute) in &contents.attributes {
        checker.path = format!("attributes.{name}");
        checker.attribute(attribute);
    }
    for (name, effect) in &contents.effects {
        checker.path = format!("effects.{name}");
        checker.effect(effect);
    }
    let program = |(name, ability): (&String, &Ability)| {
        checker.path = format!("abilities.{name}");
        checker.ability(ability);
        (name.clone(), steps::compile(&mut checker, ability))
    };
    contents.programs = contents.abilities.iter().map(program).collect();
    faults
}

impl Checker<'_> {
    fn names(&mut self, kind: NameKind, lists: &[(&str, &Vec<String>)]) {
        for (key, names) in lists {
            names
                .iter()
                .enumerate()
                .for_each(|(index, name)| self.name(&format!("{key}[{index}]"), kind, name));
        }
    }

    /// A base value is rounded at each change, so a smaller one would be lost every time.
    fn change(&mut self, key: &str, attribute: &str, amount: f64) {
        if let Some(definition) = self.contents.attributes.get(attribute)
            && amount != 0.0
            && amount.abs() + definition.slack() < definition.precision
        {
            let precision = definition.precision;
            self.fault(key, format!("it is less than the precision of `{attribute}`, {precision}"));
        }
    }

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
                        !other.is_some_and(Attribute::is_dependent),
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

    fn effect(&mut self, effect: &Effect) {
        let Effect {
            tags, requires, blocked_by, lasts_while, grants_tags, immunity, dispels, ..
        } = effect;
        self.names(
            NameKind::Tag,
            &[
                ("tags", tags),
                ("requires", requires),
                ("blocked_by", blocked_by),
                ("dispels", dispels),
            ],
        );
        self.names(
            NameKind::Tag,
            &[("lasts_while", lasts_while), ("grants_tags", grants_tags), ("immunity", immunity)],
        );
        self.names(NameKind::Ability, &[("grants_abilities", &effect.grants_abilities)]);
        for (index, name) in effect.grants_abilities.iter().enumerate() {
            let ability = self.contents.abilities.get(name);
            let owner_knows = ability.is_some_and(|it| it.audience != Some(Audience::Server));
            self.require(
                effect.audience != Audience::Server || !owner_knows,
                &format!("grants_abilities[{index}]"),
                "its owner would see this grant: give the ability the audience `server` too",
            );
        }
        self.names(NameKind::Cue, &[("cues", &effect.cues)]);
        let lasting = [
            ("period", effect.period.is_some()),
            ("stacking", effect.stacking.is_some()),
            ("lasts_while", !lasts_while.is_empty()),
            ("grants_tags", !grants_tags.is_empty()),
            ("grants_abilities", !effect.grants_abilities.is_empty()),
            ("immunity", !immunity.is_empty()),
        ];
        match effect.duration {
            Lifetime::Instant => lasting
                .iter()
                .for_each(|(key, set)| self.require(!set, key, "it needs a `duration`")),
            Lifetime::Seconds(seconds) => self.number("duration", seconds, SOME_SECONDS),
            Lifetime::Endless => {}
        }
        effect.period.into_iter().for_each(|period| self.number("period", period, SOME_SECONDS));
        effect
            .stacking
            .iter()
            .for_each(|stacking| self.number("stacking.limit", stacking.limit.into(), COUNTS));
        if let (Lifetime::Seconds(seconds), Some(period), None) =
            (effect.duration, effect.period, &effect.stacking)
            && period > seconds
        {
            self.fault("period", "it is longer than the `duration`, so it never comes");
        }
        let changes_base = effect.duration == Lifetime::Instant || effect.period.is_some();
        let stacks = effect.stacking.as_ref().map_or(1, |stacking| stacking.limit);
        for (index, modifier) in effect.modifiers.iter().enumerate() {
            self.name(
                &format!("modifiers[{index}].attribute"),
                NameKind::Attribute,
                &modifier.attribute,
            );
            let word = Operation::WORDS
                .iter()
                .find(|each| each.1 == modifier.operation)
                .map_or("", |each| each.0);
            let key = format!("modifiers[{index}].{word}");
            let magnitude = &modifier.magnitude;
            [magnitude.times, magnitude.plus]
                .into_iter()
                .for_each(|number| self.number(&key, number, VALUES));
            if let Some((basis, name)) = &magnitude.basis {
                self.name(
                    &key,
                    if *basis == Basis::Caller { NameKind::Value } else { NameKind::Attribute },
                    name,
                );
            } else if changes_base && modifier.operation == Operation::Add {
                let amount = magnitude.plus * f64::from(stacks);
                self.change(&key, &modifier.attribute, amount);
            }
        }
    }

    fn ability(&mut self, ability: &Ability) {
        let Ability { tags, requires, blocked_by, interrupted_by, cancels, grants_tags, .. } =
            ability;
        self.names(
            NameKind::Tag,
            &[
                ("tags", tags),
                ("requires", requires),
                ("blocked_by", blocked_by),
                ("cancels", cancels),
            ],
        );
        self.names(
            NameKind::Tag,
            &[("interrupted_by", interrupted_by), ("grants_tags", grants_tags)],
        );
        self.names(NameKind::Cue, &[("wind_up_cues", &ability.wind_up_cues)]);
        for (attribute, amount) in &ability.cost {
            let key = format!("cost.{}", shorten(attribute));
            self.name(&key, NameKind::Attribute, attribute);
            self.number(&key, *amount, 0.0..=MAX_VALUE);
            self.change(&key, attribute, *amount);
        }
        self.require(
            !any_within(grants_tags, interrupted_by),
            "interrupted_by",
            "it grants such a tag, so it would interrupt itself: use `blocked_by`",
        );
        self.number("cooldown", ability.cooldown, SECONDS);
        self.number("wind_up", ability.wind_up, SECONDS);
        self.number("max_compensation", ability.compensation_cap(), SECONDS);
        self.number("charges", ability.charges.into(), COUNTS);
        let policy = ability.network_policy();
        let winds_up = ability.wind_up > 0.0;
        let compensated = policy == NetworkPolicy::Compensated;
        self.require(
            ability.charges <= 1 || ability.cooldown > 0.0,
            "charges",
            "it needs a `cooldown`",
        );
        self.require(
            ability.wind_up_cues.is_empty() || winds_up,
            "wind_up_cues",
            "it needs a `wind_up`",
        );
        self.require(!compensated || winds_up, "policy", "it needs a `wind_up`");
        self.require(
            ability.audience != Some(Audience::Server) || policy == NetworkPolicy::ServerOnly,
            "policy",
            "its owner is outside the audience `server`, so it must be `server_only`",
        );
        self.require(
            compensated || ability.max_compensation.is_none(),
            "max_compensation",
            "it needs the policy `compensated`",
        );
        if let Some(trigger) = &ability.trigger {
            let kind = match trigger.cause {
                Cause::Event => NameKind::Event,
                Cause::TagAdded | Cause::TagRemoved => NameKind::Tag,
                Cause::Below(value) | Cause::Above(value) => {
                    self.number("trigger", value, VALUES);
                    NameKind::Attribute
                }
            };
            self.name("trigger", kind, &trigger.name);
            for (key, set) in
                [("repeat", ability.repeat), ("channel", ability.channel), ("policy", compensated)]
            {
                self.require(!set, key, "it needs an input, which a passive ability does not have");
            }
        }
        let shared = [
            ("cost", !ability.cost.is_empty()),
            ("grants_tags", !grants_tags.is_empty()),
            ("trigger", ability.trigger.is_some()),
        ];
        for (key, set) in shared {
            self.require(
                !set || policy != NetworkPolicy::LocalOnly,
                key,
                "a local ability has no part in what the server holds",
            );
        }
    }
}
