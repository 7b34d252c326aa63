//! Checks an ability's steps, and turns them into instructions.

use std::collections::{BTreeMap, BTreeSet};
use std::mem::discriminant;
use std::ops::RangeInclusive;

use super::Choice;
use super::checker::{COUNTS, Checker, SECONDS, SOME_SECONDS, VALUES};
use crate::contents::NameKind;
use crate::data::{Basis, Instruction, Pool, Selection, Who};
use crate::error::{shorten, unknown};
use crate::{Ability, Lifetime, NetworkPolicy, Parameter, Step};

pub(super) const BUILT_IN: [&str; 11] = [
    "wait",
    "wait_release",
    "wait_event",
    "apply",
    "remove",
    "spawn",
    "cue",
    "targets",
    "send",
    "set",
    "repeat",
];

/// The parameters of a game's own step that are checked as names.
const NAMING_KEYS: [(&str, NameKind); 7] = [
    ("attribute", NameKind::Attribute),
    ("effect", NameKind::Effect),
    ("ability", NameKind::Ability),
    ("tag", NameKind::Tag),
    ("cue", NameKind::Cue),
    ("event", NameKind::Event),
    ("value", NameKind::Value),
];

/// Each step is checked against those before it, so their number has to be bounded.
const MAX_STEPS: usize = 1000;

pub(super) fn compile(checker: &mut Checker<'_>, ability: &Ability) -> Vec<Instruction> {
    let mut program = Vec::new();
    if ability.steps.len() > MAX_STEPS {
        checker.fault("steps", format!("there are more than the limit of {MAX_STEPS}"));
        return program;
    }
    for (index, step) in ability.steps.iter().enumerate() {
        let mut reader = StepReader {
            checker,
            step,
            path: format!("steps[{index}]"),
            asked: BTreeSet::new(),
            missing: Vec::new(),
        };
        let instruction = reader.instruction(index);
        reader.finish();
        reader.check_fit(&instruction, &program, ability);
        reader.check_values(&instruction, &program, ability);
        program.push(instruction);
    }
    program
}

/// Reads one step. After a fault it goes on with a stand-in, to find the others.
struct StepReader<'a, 'b> {
    checker: &'a mut Checker<'b>,
    step: &'a Step,
    path: String,
    asked: BTreeSet<String>,
    missing: Vec<&'static str>,
}

impl StepReader<'_, '_> {
    fn instruction(&mut self, index: usize) -> Instruction {
        match &*self.step.verb {
            "wait" => Instruction::Wait { seconds: self.needed_number("seconds", SECONDS) },
            "wait_release" => Instruction::WaitRelease {
                full: self.number("full", SOME_SECONDS),
                timeout: self.number("timeout", SECONDS),
            },
            "wait_event" => Instruction::WaitEvent {
                event: self.needed_name("event", NameKind::Event),
                timeout: self.number("timeout", SECONDS),
            },
            "apply" => Instruction::Apply {
                effect: self.needed_name("effect", NameKind::Effect),
                to: self.choice("to", Who::Actor),
                while_running: self.flag("while_running"),
            },
            "remove" => Instruction::Remove {
                effect: self.needed_name("effect", NameKind::Effect),
                from: self.choice("from", Who::Actor),
            },
            "spawn" => {
                let template = self.text("template");
                Instruction::Spawn { template: self.needed("template", template) }
            }
            "cue" => Instruction::Cue {
                cue: self.needed_name("cue", NameKind::Cue),
                on: self.choice("on", Who::Actor),
                seconds: self.number("seconds", SOME_SECONDS),
                while_running: self.flag("while_running"),
            },
            "targets" => Instruction::Targets(Selection {
                from: self.choice("from", Pool::Others),
                radius: self.number("radius", 0.0..=*VALUES.end()),
                with: self.name("with", NameKind::Tag),
                without: self.name("without", NameKind::Tag),
                limit: self.count("limit", COUNTS),
            }),
            "send" => Instruction::Send {
                event: self.needed_name("event", NameKind::Event),
                to: self.choice("to", Who::Actor),
            },
            "set" => Instruction::Set {
                value: self.needed_name("value", NameKind::Value),
                to: self.needed_number("to", VALUES),
            },
            "repeat" => Instruction::Repeat {
                steps: self
                    .count("steps", 1.0..=index.max(1) as f64)
                    .map_or(index, |steps| steps as usize)
                    .min(index),
                times: self.count("times", COUNTS),
            },
            name => Instruction::Custom { name: name.to_owned(), parameters: self.custom(name) },
        }
    }

    fn custom(&mut self, name: &str) -> BTreeMap<String, Parameter> {
        let steps = &self.checker.contents.steps;
        let Some(defaults) = steps.get(name) else {
            self.fault(
                "do",
                unknown("step", name, steps.keys().map(String::as_str).chain(BUILT_IN)),
            );
            self.asked.extend(self.step.parameters.keys().cloned());
            return BTreeMap::new();
        };
        let given = |(key, default): (&String, &Parameter)| {
            let value = self.get(key, default).unwrap_or(default.clone());
            match (&value, NAMING_KEYS.iter().find(|each| each.0 == key)) {
                (Parameter::Number(number), _) => {
                    self.checker.number(&self.key(key), *number, VALUES)
                }
                (Parameter::Text(name), Some((key, _)))
                    if name.is_empty() && !self.step.parameters.contains_key(*key) =>
                {
                    self.missing.push(key)
                }
                (Parameter::Text(name), Some((_, kind))) => {
                    self.checker.name(&self.key(key), *kind, name)
                }
                _ => {}
            }
            (key.clone(), value)
        };
        defaults.iter().map(given).collect()
    }

    /// A misspelt key is one fault, and not also a missing one.
    fn finish(&mut self) {
        let strange: Vec<_> =
            self.step.parameters.keys().filter(|key| !self.asked.contains(*key)).collect();
        strange.iter().for_each(|key| self.fault(key, unknown("key", key, &self.asked)));
        if let Some(key) = self
            .missing
            .first()
            .filter(|key| strange.is_empty() && !self.step.parameters.contains_key(**key))
        {
            self.checker.fault(&self.path, format!("it needs `{key}`"));
        }
    }

    /// Checks a step against its ability and the steps before it.
    fn check_fit(&mut self, instruction: &Instruction, earlier: &[Instruction], ability: &Ability) {
        let local = ability.network_policy() == NetworkPolicy::LocalOnly;
        let lasts = |effect| {
            self.checker
                .contents
                .effects
                .get(effect)
                .is_none_or(|effect| effect.duration != Lifetime::Instant)
        };
        let waits = |step: &Instruction| match step {
            Instruction::Wait { seconds } => *seconds > 0.0,
            other => matches!(other, Instruction::WaitEvent { .. } | Instruction::Custom { .. }),
        };
        let reason = match instruction {
            Instruction::Apply { .. }
            | Instruction::Remove { .. }
            | Instruction::Spawn { .. }
            | Instruction::Send { .. }
            | Instruction::Targets(_)
            | Instruction::WaitEvent { .. }
            | Instruction::Cue { on: Who::Targets, .. }
                if local =>
            {
                "a local ability has no part in what the server holds"
            }
            Instruction::WaitRelease { .. } if ability.trigger.is_some() => {
                "a passive ability has no input to release"
            }
            Instruction::WaitRelease { .. } if ability.channel => {
                "releasing cancels a channelled ability, so this never ends"
            }
            Instruction::Apply { effect, while_running: true, .. }
            | Instruction::Remove { effect, .. }
                if !lasts(effect) =>
            {
                "the effect is instant, so it cannot be removed"
            }
            Instruction::Cue { seconds: Some(_), while_running: true, .. } => {
                "it takes `seconds` or `while_running`, not both"
            }
            Instruction::Repeat { steps: 0, .. } => "there is no step before it",
            Instruction::Repeat { steps, times } => match &earlier[earlier.len() - steps..] {
                body if body.iter().any(|step| matches!(step, Instruction::Repeat { .. })) => {
                    "repeats cannot be nested"
                }
                body if times.is_none() && !body.iter().any(waits) => {
                    "it needs `times`, or a wait among the steps that it repeats"
                }
                _ => return,
            },
            _ => return,
        };
        self.checker.fault(&self.path, reason);
    }

    /// Checks that the values which an effect takes from its caller are set by then.
    fn check_values(
        &mut self,
        instruction: &Instruction,
        earlier: &[Instruction],
        ability: &Ability,
    ) {
        let contents = self.checker.contents;
        let Instruction::Apply { effect: name, .. } = instruction else { return };
        let Some(effect) = contents.effects.get(name) else { return };
        let is_set = |value: &str| {
            let sets = |step: &Instruction| match step {
                Instruction::Set { value: set, .. } => set == value,
                Instruction::WaitRelease { .. } => value == "charge",
                Instruction::WaitEvent { .. } => value == "amount",
                other => matches!(other, Instruction::Custom { .. }),
            };
            (value == "amount" && ability.trigger.is_some()) || earlier.iter().any(sets)
        };
        let unset = effect.modifiers.iter().find_map(|modifier| match &modifier.magnitude.basis {
            Some((Basis::Caller, value)) if contents.values.contains(value) && !is_set(value) => {
                Some(value)
            }
            _ => None,
        });
        if let Some(value) = unset {
            self.fault(
                "effect",
                format!("`{name}` needs the value `{value}`, which no earlier step sets"),
            );
        }
    }

    fn key(&self, key: &str) -> String {
        format!("{}.{}", self.path, shorten(key))
    }

    fn fault(&mut self, key: &str, reason: impl Into<String>) {
        self.checker.fault(&self.key(key), reason);
    }

    /// The parameter, if it is given and is of the same type as `like`.
    fn get(&mut self, key: &str, like: &Parameter) -> Option<Parameter> {
        self.asked.insert(key.to_owned());
        let given = self.step.parameters.get(key)?;
        if discriminant(given) == discriminant(like) {
            return Some(given.clone());
        }
        self.fault(
            key,
            match like {
                Parameter::Number(_) => "expected a number",
                Parameter::Text(_) => "expected a name in quotes",
                Parameter::Flag(_) => "expected true or false",
            },
        );
        None
    }

    fn needed<T: Default>(&mut self, key: &'static str, value: Option<T>) -> T {
        self.missing.extend(value.is_none().then_some(key));
        value.unwrap_or_default()
    }

    fn flag(&mut self, key: &str) -> bool {
        self.get(key, &false.into()) == Some(true.into())
    }

    fn text(&mut self, key: &str) -> Option<String> {
        let Parameter::Text(text) = self.get(key, &"".into())? else { return None };
        Some(text)
    }

    fn number(&mut self, key: &str, range: RangeInclusive<f64>) -> Option<f64> {
        let Parameter::Number(number) = self.get(key, &0.0.into())? else { return None };
        self.checker.number(&self.key(key), number, range);
        Some(number)
    }

    fn needed_number(&mut self, key: &'static str, range: RangeInclusive<f64>) -> f64 {
        let number = self.number(key, range);
        self.needed(key, number)
    }

    fn count(&mut self, key: &str, range: RangeInclusive<f64>) -> Option<u32> {
        let number = self.number(key, range)?;
        self.checker.require(number.fract() == 0.0, &self.key(key), "expected a whole number");
        Some(number as u32)
    }

    fn name(&mut self, key: &str, kind: NameKind) -> Option<String> {
        self.text(key).inspect(|name| self.checker.name(&self.key(key), kind, name))
    }

    fn needed_name(&mut self, key: &'static str, kind: NameKind) -> String {
        let name = self.name(key, kind);
        self.needed(key, name)
    }

    fn choice<T: Choice>(&mut self, key: &str, default: T) -> T {
        let chosen = self.text(key).map(|word| T::from_word(&word));
        chosen
            .and_then(|chosen| chosen.map_err(|reason| self.fault(key, reason)).ok())
            .unwrap_or(default)
    }
}
