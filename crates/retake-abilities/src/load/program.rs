//! Turns an ability's steps into instructions. A condition becomes a skip over what it guards.

use std::collections::BTreeMap;
use std::mem::discriminant;

use serde::Deserialize;

use super::checker::{Checker, Given, SECONDS, VALUES};
use super::reader::{read, read_variant};
use crate::contents::NameKind;
use crate::data::Instruction;
use crate::error::{shorten, unknown};
use crate::{Ability, Condition, Parameter, Step};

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

type Keys = BTreeMap<String, Parameter>;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Branches {
    then: Vec<Step>,
    r#else: Vec<Step>,
}

/// Compiles one ability. After a fault it goes on, to find the others.
pub(super) struct Compiler<'a, 'b> {
    pub checker: &'a mut Checker<'b>,
    pub ability: &'a Ability,
    pub program: Vec<Instruction>,
    /// Whether a step could not be read, so that what the later ones rely on may be missing.
    pub has_gaps: bool,
    steps: usize,
}

pub(super) fn compile(checker: &mut Checker<'_>, ability: &Ability) -> Vec<Instruction> {
    let values = ability.trigger.iter().map(|_| "amount".into()).collect();
    checker.given = Some(Given { values, why_no_other: "which no earlier step sets" });
    checker.magnitude("wind_up", &ability.wind_up, SECONDS);
    let mut compiler =
        Compiler { checker, ability, program: Vec::new(), has_gaps: false, steps: 0 };
    compiler.list("steps", &ability.steps);
    compiler.checker.given = None;
    compiler.program
}

impl Compiler<'_, '_> {
    fn list(&mut self, key: &str, steps: &[Step]) {
        self.steps += steps.len();
        if self.steps > MAX_STEPS {
            return self
                .checker
                .fault(key, format!("there are more than the limit of {MAX_STEPS}"));
        }
        let mut starts = Vec::new();
        for (index, step) in steps.iter().enumerate() {
            starts.push(self.program.len());
            if self.step(&format!("{key}[{index}]"), step, &starts).is_none() {
                self.has_gaps = true;
                self.checker.given = None;
            }
        }
    }

    /// `starts` has the first instruction of each step of its list, up to its own.
    fn step(&mut self, key: &str, step: &Step, starts: &[usize]) -> Option<()> {
        let own = self.checker.contents.steps.get(&step.verb);
        let mut keys = step.parameters.clone();
        let is_own_key = own.is_some_and(|defaults| defaults.contains_key("if"));
        let condition = if is_own_key { None } else { keys.remove("if") };
        let mut skip = None;
        if let Some(condition) = condition {
            let key = format!("{key}.if");
            let condition: Condition = self.checker.read(&key, read(&condition))?;
            self.checker.condition(&key, &condition, false);
            skip = Some(self.open_skip(Some(condition)));
        }
        let mut built_in = Instruction::RESERVED.into_iter().chain(Instruction::REPLACEABLE);
        if let Some(defaults) = own {
            let parameters = self.own_keys(key, keys, defaults);
            self.program.push(Instruction::Custom { name: step.verb.clone(), parameters });
            // It may set any value.
            self.checker.given = None;
        } else if step.verb == "branch" {
            self.checker.require(skip.is_some(), key, "it needs `if`");
            let branches: Branches = self.checker.read(key, read(&Parameter::Table(keys)))?;
            self.list(&format!("{key}.then"), &branches.then);
            let over_else = self.open_skip(None);
            self.close_skip(skip.replace(over_else));
            self.list(&format!("{key}.else"), &branches.r#else);
        } else if built_in.clone().any(|name| name == step.verb) {
            let instruction = read_variant(&step.verb, &Parameter::Table(keys));
            let mut instruction = self.checker.read(key, instruction)?;
            if let Instruction::Repeat { steps, .. } = &mut instruction {
                *steps = Some(self.way_back(key, *steps, starts));
            }
            self.check(key, &instruction);
            self.program.push(instruction);
        } else {
            let own = self.checker.contents.steps.keys().map(String::as_str);
            let known = own.chain(built_in.by_ref().map(|name| name as &str));
            self.checker.fault(&format!("{key}.do"), unknown("step", &step.verb, known));
            return None;
        }
        self.close_skip(skip);
        Some(())
    }

    fn open_skip(&mut self, unless: Option<Condition>) -> usize {
        self.program.push(Instruction::Skip { count: 0, unless: unless.map(Box::new) });
        self.program.len() - 1
    }

    /// Has the skip at this place pass over all that has been added since.
    fn close_skip(&mut self, place: Option<usize>) {
        if let Some((Instruction::Skip { count, .. }, since)) =
            place.and_then(|place| self.program[place..].split_first_mut())
        {
            *count = since.len() as u32;
        }
    }

    /// How many instructions a `repeat` goes back, to go back so many steps.
    fn way_back(&mut self, key: &str, steps: Option<u32>, starts: &[usize]) -> u32 {
        let earlier = starts.len() - 1;
        if let Some(steps) = steps {
            self.checker.number(&format!("{key}.steps"), steps.into(), 1.0..=earlier.max(1) as f64);
        }
        self.checker.require(earlier > 0, key, "there is no step before it");
        let first = steps.map_or(0, |steps| earlier.saturating_sub(steps as usize));
        (self.program.len() - starts[first]) as u32
    }

    /// The parameters of a game's own step, with its defaults filled in.
    fn own_keys(&mut self, key: &str, mut given: Keys, defaults: &Keys) -> Keys {
        let within = |name: &str| format!("{key}.{}", shorten(name));
        let strange: Vec<_> =
            given.extract_if(.., |name, _| !defaults.contains_key(name)).collect();
        for (name, _) in &strange {
            self.checker.fault(&within(name), unknown("key", name, defaults.keys()));
        }
        for (name, default) in defaults {
            let (place, value) = (within(name), given.get(name).unwrap_or(default));
            let kind = NAMING_KEYS.iter().find(|each| each.0 == name).map(|each| each.1);
            match (default, value) {
                (Parameter::Number(_), _) => {
                    let magnitude = self.checker.read(&place, read(value));
                    self.checker.optional(&place, &magnitude, VALUES);
                }
                (Parameter::Text(_), Parameter::Text(text)) => match kind {
                    // A misspelt key is one fault, and not also a missing one.
                    Some(_) if text.is_empty() && !given.contains_key(name) => {
                        self.checker.require(
                            !strange.is_empty(),
                            key,
                            &format!("it needs `{name}`"),
                        );
                    }
                    Some(kind) => self.checker.name(&place, kind, text),
                    None => {}
                },
                _ if discriminant(default) == discriminant(value) => {}
                (Parameter::Text(_), _) => self.checker.fault(&place, "expected a name in quotes"),
                (Parameter::Flag(_), _) => self.checker.fault(&place, "expected true or false"),
                (Parameter::List(_), _) => self.checker.fault(&place, "expected a list"),
                (Parameter::Table(_), _) => self.checker.fault(&place, "expected a table"),
            }
        }
        defaults.clone().into_iter().chain(given).collect()
    }
}
