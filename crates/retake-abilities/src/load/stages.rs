//! Checks the damage stages.

use std::collections::{BTreeMap, BTreeSet};

use super::checker::{Checker, Given, VALUES};
use super::reader::{read, read_variant};
use crate::contents::NameKind;
use crate::data::{Stage, StageAction, StageFilter};
use crate::error::{shorten, unknown};
use crate::{Parameter, Step};

impl Checker<'_> {
    /// `own` has the names of the stages that the game registered.
    pub fn stages(&mut self, stages: &[Step], own: &BTreeSet<&str>) -> Vec<Stage> {
        let values = ["amount".into()].into();
        self.given = Some(Given { values, why_no_other: "and a stage has only `amount`" });
        let stage = |(index, step)| self.stage(&format!("stages[{index}]"), step, own);
        let stages = stages.iter().enumerate().filter_map(stage).collect();
        self.given = None;
        stages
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
            StageAction::Multiply { by } => self.magnitude(&within("by"), by, VALUES),
            StageAction::Add { amount } => self.magnitude(&within("amount"), amount, VALUES),
            StageAction::Resist { armor } => self.magnitude(&within("armor"), armor, VALUES),
            StageAction::Deal { attribute } => {
                self.name(&within("attribute"), NameKind::Attribute, attribute);
            }
            StageAction::Steal { attribute, share } => {
                self.name(&within("attribute"), NameKind::Attribute, attribute);
                self.magnitude(&within("share"), share, VALUES);
            }
            StageAction::Apply { effect, .. } => {
                self.name(&within("effect"), NameKind::Effect, effect);
                self.applied(&within("effect"), effect);
            }
            StageAction::Send { event, .. } => self.name(&within("event"), NameKind::Event, event),
            StageAction::Shields {} | StageAction::Custom { .. } => {}
        }
        Some(Stage { filter, action })
    }
}
