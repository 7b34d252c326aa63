//! Definitions that have been checked.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::OnceLock;

use retake::Audience;
use retake_net::PoseReader;

use crate::data::Instruction;
use crate::error::unknown;
use crate::state::ancestors;
use crate::{Ability, Attribute, Bound, Effect, Error, Parameter, Result};

/// No attribute or magnitude is further from zero, so that any precision can hold it.
pub(crate) const MAX_VALUE: f64 = 1e9;

#[derive(Default)]
pub(crate) struct Contents {
    pub attributes: BTreeMap<String, Attribute>,
    pub effects: BTreeMap<String, Effect>,
    pub abilities: BTreeMap<String, Ability>,
    /// The steps of each ability.
    pub programs: BTreeMap<String, Vec<Instruction>>,
    /// The game's own steps, each with the defaults of its parameters.
    pub steps: BTreeMap<String, BTreeMap<String, Parameter>>,
    pub tags: BTreeSet<String>,
    pub cues: BTreeSet<String>,
    pub events: BTreeSet<String>,
    pub values: BTreeSet<String>,
    /// Of the tags and cues that were declared with one.
    pub tag_audiences: BTreeMap<String, Audience>,
    pub cue_audiences: BTreeMap<String, Audience>,
    /// Reads positions as a server does. It is kept for the first schema that targets are chosen in.
    pub poses: OnceLock<PoseReader>,
}

/// What a name stands for.
#[derive(Clone, Copy)]
pub(crate) enum NameKind {
    Attribute,
    Effect,
    Ability,
    Tag,
    Cue,
    Event,
    Value,
}

fn find<'a, T>(table: &'a BTreeMap<String, T>, what: &str, name: &str) -> Result<(&'a str, &'a T)> {
    let found = table.get_key_value(name).map(|(name, value)| (&**name, value));
    found.ok_or_else(|| Error::invalid(unknown(what, name, table.keys())))
}

impl Contents {
    pub fn attribute(&self, name: &str) -> Result<(&str, &Attribute)> {
        find(&self.attributes, "attribute", name)
    }

    pub fn effect(&self, name: &str) -> Result<(&str, &Effect)> {
        find(&self.effects, "effect", name)
    }

    pub fn ability(&self, name: &str) -> Result<(&str, &Ability)> {
        find(&self.abilities, "ability", name)
    }

    /// Fails with the nearest name, unless this one is known.
    pub fn expect(&self, kind: NameKind, name: &str) -> Result<()> {
        let (what, names) = match kind {
            NameKind::Attribute => return self.attribute(name).map(drop),
            NameKind::Effect => return self.effect(name).map(drop),
            NameKind::Ability => return self.ability(name).map(drop),
            NameKind::Tag => ("tag", &self.tags),
            NameKind::Cue => ("cue", &self.cues),
            NameKind::Event => ("event", &self.events),
            NameKind::Value => ("value", &self.values),
        };
        names.contains(name).then_some(()).ok_or_else(|| Error::invalid(unknown(what, name, names)))
    }

    /// The narrowest audience that was declared for a tag or for one that it is under.
    pub fn tag_audience(&self, tag: &str) -> Option<Audience> {
        ancestors(tag).filter_map(|each| self.tag_audiences.get(each)).copied().max()
    }
}

impl Attribute {
    /// Numbers as near as this differ only by the error of binary fractions.
    pub(crate) fn slack(&self) -> f64 {
        self.precision / 1024.0
    }

    /// Whether another attribute limits it.
    pub(crate) fn is_dependent(&self) -> bool {
        [&self.min, &self.max]
            .into_iter()
            .flatten()
            .any(|bound| matches!(bound, Bound::Attribute(_)))
    }
}
