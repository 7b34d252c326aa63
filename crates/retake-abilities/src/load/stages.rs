//! Checks the damage stages.

use std::collections::{BTreeMap, BTreeSet};

use super::checker::{Checker, VALUES};
use super::reader::{read, read_variant};
use crate::contents::NameKind;
use crate::data::{Stage, StageAction, StageFilter};
use crate::error::{shorten, unknown};
use crate::state::LEVEL;
use crate::{Magnitude, Parameter, Step};

impl Checker<'_> {
    /// `own` has the names of the stages that the game registered.
    pub fn stages(&mut self, stages: &[Step], own: &BTreeSet<&str>) -> Vec<Stage> {
        let stage = |(index, step)| self.stage(&format!("stages[{index}]"), step, own);
        stages.iter().enumerate().filter_map(stage).collect()
    }

    fn stage(&mut self, key: &str, step: &Step, own: &BTreeSet<&str>) -> Option<Stage> {
        let (filter, keys): (BTreeMap<_, _>, _) =
            step.parameters.clone().into_iter().partition(|it| StageFilter::KEYS.contains(&&*it.0));
        let filter: StageFilter = self.read(key, read(&Parameter::Table(filter)))?;
        let within = |name: &str| format!("{key}.{name}");
        for (name, tag) in
            [("with", &filter.with), ("without", &filter.without), ("adds_tag", &filter.adds_tag)]
        {
            self.optional_name(&within(name), NameKind::Tag, tag);
        }
        if let Some(condition) = &filter.r#if {
            self.condition(&within("if"), condition, true);
        }
        let action = if own.contains(&*step.verb) {
            for name in keys.keys() {
                self.fault(&within(&shorten(name)), unknown("key", name, StageFilter::KEYS));
            }
            StageAction::Custom { name: step.verb.clone() }
        } else if StageAction::NAMES.contains(&&*step.verb) {
            self.read(key, read_variant(&step.verb, &Parameter::Table(keys)))?
        } else {
            let known = own.iter().copied().chain(StageAction::NAMES);
            self.fault(&within("do"), unknown("stage", &step.verb, known));
            return None;
        };
        match &action {
            StageAction::Multiply { by } => self.stage_number(&within("by"), by),
            StageAction::Add { amount } => self.stage_number(&within("amount"), amount),
            StageAction::Resist { armor } => self.stage_number(&within("armor"), armor),
            StageAction::Deal { attribute } => {
                self.name(&within("attribute"), NameKind::Attribute, attribute);
            }
            StageAction::Steal { attribute, share } => {
                self.name(&within("attribute"), NameKind::Attribute, attribute);
                self.stage_number(&within("share"), share);
            }
            StageAction::Apply { effect, .. } => {
                self.name(&within("effect"), NameKind::Effect, effect);
                let contents = self.contents;
                let needed = contents.effects.get(effect).map(|it| contents.values_for(it));
                self.stage_values(&within("effect"), needed.into_iter().flatten());
            }
            StageAction::Send { event, .. } => self.name(&within("event"), NameKind::Event, event),
            StageAction::Shields {} | StageAction::Custom { .. } => {}
        }
        Some(Stage { filter, action })
    }

    fn stage_number(&mut self, key: &str, magnitude: &Magnitude) {
        self.magnitude(key, magnitude, VALUES);
        self.stage_values(key, magnitude.values());
    }

    fn stage_values<'a>(&mut self, key: &str, mut needed: impl Iterator<Item = &'a str>) {
        if let Some(value) = needed.find(|value| !["amount", LEVEL].contains(value)) {
            let value = shorten(value);
            self.fault(key, format!("it needs the value `{value}`, and a stage has only `amount`"));
        }
    }
}
