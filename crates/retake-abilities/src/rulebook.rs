//! Definitions that have been checked.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::sync::Arc;

use retake::{Definition, Field, SchemaBuilder, Type, World};

use crate::data::Instruction;
use crate::error::unknown;
use crate::state::{self, Cues};
use crate::{
    Abilities, Ability, Action, Activated, Attribute, Bound, Effect, Effects, Error, Origin,
    Parameter, Progress, Rejected, Result, RulebookBuilder, Run, Stopped, Tags, TriggerLoop, Turn,
};

/// No attribute or magnitude is further from zero, so that any precision can hold it.
pub(crate) const MAX_VALUE: f64 = 1e9;

/// A game's attributes, effects and abilities. It holds no state, and is cheap to clone.
#[derive(Clone)]
pub struct Rulebook(pub(crate) Arc<Contents>);

#[derive(Default)]
pub(crate) struct Contents {
    pub attributes: BTreeMap<String, Attribute>,
    pub effects: BTreeMap<String, Effect>,
    pub abilities: BTreeMap<String, Ability>,
    /// The steps of each ability.
    pub programs: BTreeMap<String, Vec<Instruction>>,
    pub steps: BTreeMap<String, CustomStep>,
    pub tags: BTreeSet<String>,
    pub cues: BTreeSet<String>,
    pub events: BTreeSet<String>,
    pub values: BTreeSet<String>,
}

type StepFunction = dyn Fn(&mut Action<'_, '_>) -> Result<Progress> + Send + Sync;

pub(crate) struct CustomStep {
    pub defaults: BTreeMap<String, Parameter>,
    pub run: Box<StepFunction>,
}

#[derive(Clone, Copy)]
pub(crate) enum Kind {
    Attribute,
    Effect,
    Ability,
    Tag,
    Cue,
    Event,
    Value,
}

impl Rulebook {
    /// Starts on one.
    pub fn builder() -> RulebookBuilder {
        RulebookBuilder::default()
    }

    /// Adds the components and events that abilities use to a schema.
    ///
    /// It also adds a checksum of each definition, so a client whose rulebook differs from the
    /// server's fails the handshake, which names the definition.
    pub fn describe(&self, schema: SchemaBuilder) -> SchemaBuilder {
        let attributes = self
            .0
            .attributes
            .iter()
            .map(|(name, attribute)| state::attribute_definition(name, attribute));
        (attributes.fold(schema, SchemaBuilder::define_component))
            .define_component(self.0.checksums())
            .component::<Abilities>()
            .component::<Effects>()
            .component::<Tags>()
            .component::<Cues>()
            .component::<Origin>()
            .event::<Activated>()
            .event::<Rejected>()
            .event::<Stopped>()
            .event::<TriggerLoop>()
    }

    /// Starts acting on a world, within one turn.
    pub fn run<'a>(&'a self, world: &'a mut World, turn: Turn<'a>) -> Run<'a> {
        Run::new(&self.0, world, turn, false)
    }
}

impl fmt::Debug for Rulebook {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Rulebook")
            .field("attributes", &self.0.attributes.keys())
            .field("effects", &self.0.effects.keys())
            .field("abilities", &self.0.abilities.keys())
            .finish_non_exhaustive()
    }
}

fn find<'a, T>(table: &'a BTreeMap<String, T>, what: &str, name: &str) -> Result<(&'a str, &'a T)> {
    let found = table.get_key_value(name).map(|(name, value)| (&**name, value));
    found.ok_or_else(|| Error::Invalid(unknown(what, name, table.keys())))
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
    pub fn expect(&self, kind: Kind, name: &str) -> Result<()> {
        let (what, names) = match kind {
            Kind::Attribute => return self.attribute(name).map(drop),
            Kind::Effect => return self.effect(name).map(drop),
            Kind::Ability => return self.ability(name).map(drop),
            Kind::Tag => ("tag", &self.tags),
            Kind::Cue => ("cue", &self.cues),
            Kind::Event => ("event", &self.events),
            Kind::Value => ("value", &self.values),
        };
        names.contains(name).then_some(()).ok_or_else(|| Error::Invalid(unknown(what, name, names)))
    }

    /// A component that no entity has, with a field for each definition, whose default is its checksum.
    fn checksums(&self) -> Definition {
        fn field(what: &str, name: &str, definition: impl fmt::Debug) -> Field {
            let checksum = crc32fast::hash(format!("{definition:?}").as_bytes());
            Field::new(format!("{what} {name}"), Type::U64).default(checksum)
        }
        let attributes = self.attributes.iter().map(|(name, each)| field("attribute", name, each));
        let effects = self.effects.iter().map(|(name, each)| field("effect", name, each));
        // Instructions have the defaults of custom steps filled in.
        let abilities = self
            .abilities
            .iter()
            .map(|(name, each)| field("ability", name, (each, self.programs.get(name))));
        Definition::new("abilities:Rulebook", attributes.chain(effects).chain(abilities))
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
