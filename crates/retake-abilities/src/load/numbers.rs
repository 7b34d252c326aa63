//! Checks magnitudes and conditions.

use std::ops::RangeInclusive;

use super::checker::{Checker, Given, VALUES};
use crate::contents::NameKind;
use crate::data::{Form, Formula};
use crate::state::LEVEL;
use crate::{Condition, Magnitude};

/// How many formulas and conditions may lie within each other.
const MAX_DEPTH: u32 = 32;

impl Checker<'_> {
    /// The range is for plain numbers. What a formula gives is moved into it when it is worked out.
    pub fn magnitude(&mut self, key: &str, magnitude: &Magnitude, range: RangeInclusive<f64>) {
        self.part(key, magnitude, range, 0);
        self.needs_values(key, "it", magnitude.values());
    }

    /// Checks that the values which an effect takes from its caller are set here.
    pub fn applied(&mut self, key: &str, name: &str) {
        let contents = self.contents;
        if let Some(effect) = contents.effects.get(name) {
            self.needs_values(key, &format!("`{name}`"), contents.values_for(effect));
        }
    }

    fn needs_values<'a>(&mut self, key: &str, who: &str, mut all: impl Iterator<Item = &'a str>) {
        let Some(Given { values, why_no_other }) = &self.given else { return };
        // A name that was never declared is a fault of its own.
        let is_unset =
            |it: &&str| *it != LEVEL && self.contents.values.contains(*it) && !values.contains(*it);
        if let Some(value) = all.find(is_unset) {
            self.fault(key, format!("{who} needs the value `{value}`, {why_no_other}"));
        }
    }

    pub fn optional(
        &mut self,
        key: &str,
        magnitude: &Option<Magnitude>,
        range: RangeInclusive<f64>,
    ) {
        if let Some(magnitude) = magnitude {
            self.magnitude(key, magnitude, range);
        }
    }

    pub fn count(&mut self, key: &str, magnitude: &Magnitude, range: RangeInclusive<f64>) {
        self.magnitude(key, magnitude, range);
        if let Some(number) = magnitude.plain_numbers().iter().find(|it| it.fract() > 0.0) {
            self.fault(key, format!("expected a whole number, found {number}"));
        }
    }

    /// For what is worked out while an ability is not running.
    pub fn of_actor_alone(&mut self, key: &str, magnitude: &Magnitude) {
        let is_about_more = |formula: &&Formula| {
            formula.target.is_some() || formula.caller.as_ref().is_some_and(|value| value != LEVEL)
        };
        let reason = "an ability has no target and no values yet: use `source` or a list by level";
        self.require(!magnitude.formulas().iter().any(is_about_more), key, reason);
    }

    fn part(&mut self, key: &str, magnitude: &Magnitude, range: RangeInclusive<f64>, depth: u32) {
        match &magnitude.0 {
            Form::Constant(number) => self.number(key, *number, range),
            Form::Levels(numbers) => {
                self.require(!numbers.is_empty(), key, "a list by level needs a number");
                for (index, number) in numbers.iter().enumerate() {
                    self.number(&format!("{key}[{index}]"), *number, range.clone());
                }
            }
            Form::Formula(_) if depth > MAX_DEPTH => self.fault(key, "its formulas lie too deep"),
            Form::Formula(formula) => self.formula(key, formula, depth),
        }
    }

    fn formula(&mut self, key: &str, formula: &Formula, depth: u32) {
        let names = [
            (&formula.source, NameKind::Attribute),
            (&formula.target, NameKind::Attribute),
            (&formula.caller, NameKind::Value),
        ];
        let lists = [&formula.sum, &formula.product, &formula.min, &formula.max];
        let mut bases = lists.iter().filter(|list| !list.is_empty()).count();
        for (name, kind) in names {
            if let Some(name) = name {
                self.name(key, kind, name);
                bases += 1;
            }
        }
        let reason =
            "it needs exactly one of `source`, `target`, `caller`, `sum`, `product`, `min`, `max`";
        self.require(bases == 1, key, reason);
        let reason = "a magnitude follows as a whole: put `follow` in its outermost table";
        self.require(!formula.follow || depth == 0, key, reason);
        let by_zero = formula.over.as_ref().is_some_and(|it| it.plain_numbers().contains(&0.0));
        self.require(!by_zero, &format!("{key}.over"), "it divides by zero");
        let (mut last, mut index) = ("", 0);
        for (name, part) in formula.parts() {
            index = if std::mem::replace(&mut last, name) == name { index + 1 } else { 0 };
            let is_listed = !["times", "over", "plus"].contains(&name);
            let key =
                if is_listed { format!("{key}.{name}[{index}]") } else { format!("{key}.{name}") };
            self.part(&key, part, VALUES, depth + 1);
        }
    }

    pub fn condition(&mut self, key: &str, condition: &Condition, is_in_stage: bool) {
        let within = |name: &str| format!("{key}.{name}");
        for (name, given, kind) in [
            ("has", &condition.has, NameKind::Tag),
            ("lacks", &condition.lacks, NameKind::Tag),
            ("attribute", &condition.attribute, NameKind::Attribute),
            ("value", &condition.value, NameKind::Value),
        ] {
            self.optional_name(&within(name), kind, given);
        }
        let mut is_bounded = false;
        for (name, bound) in condition.bounds() {
            self.optional(&within(name), bound, VALUES);
            is_bounded |= bound.is_some();
        }
        let compared = [&condition.attribute, &condition.value].into_iter().flatten().count();
        let reason = "a comparison is an `attribute` or a `value`, with `below`, `above`, `at_least` or `at_most`";
        self.require(compared == usize::from(is_bounded), key, reason);
        self.optional(&within("chance"), &condition.chance, 0.0..=1.0);
        let is_drawn = condition.chance.is_some();
        self.require(
            is_drawn || !condition.predictable,
            &within("predictable"),
            "it needs a `chance`",
        );
        let reason = "only a damage stage has a hit";
        self.require(is_in_stage || condition.killed.is_none(), &within("killed"), reason);
        let is_empty = *condition == Condition { on: condition.on, ..Condition::new() };
        self.require(!is_empty, key, "it tests nothing");
        for (name, list) in
            [("all", &condition.all), ("any", &condition.any), ("none", &condition.none)]
        {
            for (index, each) in list.iter().enumerate() {
                self.condition(&format!("{key}.{name}[{index}]"), each, is_in_stage);
            }
        }
    }
}

impl Magnitude {
    /// What it may be, unless it is a formula.
    pub(super) fn plain_numbers(&self) -> &[f64] {
        match &self.0 {
            Form::Constant(number) => std::slice::from_ref(number),
            Form::Levels(numbers) => numbers,
            Form::Formula(_) => &[],
        }
    }
}
