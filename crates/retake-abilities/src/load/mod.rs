//! From TOML and Rust to a rulebook that has been checked.

mod abilities;
mod check;
mod checker;
mod dependencies;
mod effects;
mod file;
#[cfg(test)]
mod json_schema;
mod numbers;
mod program;
mod reader;
mod stages;
mod steps;
mod text;

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

pub(crate) use reader::read;
use retake::Audience;
use text::Places;

use crate::contents::Contents;
use crate::error::refuse;
use crate::run::Functions;
use crate::{
    Ability, Action, Attribute, Effect, Fault, Hit, Magnitude, Parameter, Progress, Result,
    Rulebook, Run, Stealth, Step,
};

/// Collects the parts of a [`Rulebook`]. Mistakes are reported by [`build`](Self::build).
#[derive(Default)]
#[must_use]
pub struct RulebookBuilder {
    contents: Contents,
    functions: Functions,
    stages: Option<Vec<Step>>,
    buffer: Option<Magnitude>,
    places: Places,
    faults: Vec<Fault>,
}

impl fmt::Debug for RulebookBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("RulebookBuilder")
            .field("attributes", &self.contents.attributes.keys())
            .field("effects", &self.contents.effects.keys())
            .field("abilities", &self.contents.abilities.keys())
            .field("steps", &self.contents.steps.keys())
            .field("faults", &self.faults)
            .finish_non_exhaustive()
    }
}

impl Rulebook {
    /// Starts on one.
    pub fn builder() -> RulebookBuilder {
        RulebookBuilder::default()
    }
}

impl RulebookBuilder {
    /// Adds the definitions in a file. `name` is for errors, and `contents` is UTF-8 or UTF-16.
    pub fn toml(mut self, name: &str, contents: impl AsRef<[u8]>) -> Self {
        match text::parse(name, contents.as_ref()) {
            Ok((root, places)) => {
                let earlier = self.faults.len();
                self = self.add_file(&root);
                self.faults[earlier..].iter_mut().for_each(|fault| places.locate(fault));
                self.places.extend(places);
            }
            Err(fault) => self.faults.push(fault),
        }
        self
    }

    /// Adds an attribute.
    pub fn attribute(mut self, name: &str, attribute: Attribute) -> Self {
        self.faults
            .extend(define(&mut self.contents.attributes, "attributes", name, attribute).err());
        self
    }

    /// Adds an effect.
    pub fn effect(mut self, name: &str, effect: Effect) -> Self {
        self.faults.extend(define(&mut self.contents.effects, "effects", name, effect).err());
        self
    }

    /// Adds an ability.
    pub fn ability(mut self, name: &str, ability: Ability) -> Self {
        self.faults.extend(define(&mut self.contents.abilities, "abilities", name, ability).err());
        self
    }

    /// Declares tags. `state.frozen` declares `state` too.
    pub fn tags(mut self, tags: impl IntoIterator<Item: Into<String>>) -> Self {
        self.contents.tags.extend(tags.into_iter().map(Into::into));
        self
    }

    /// Declares cues.
    pub fn cues(mut self, cues: impl IntoIterator<Item: Into<String>>) -> Self {
        self.contents.cues.extend(cues.into_iter().map(Into::into));
        self
    }

    /// Declares a tag with an audience, which the tags under it have too.
    pub fn tag(mut self, name: &str, audience: Audience) -> Self {
        restrict(&mut self.contents.tag_audiences, name, audience);
        self.tags([name])
    }

    /// Declares a cue with an audience.
    pub fn cue(mut self, name: &str, audience: Audience) -> Self {
        restrict(&mut self.contents.cue_audiences, name, audience);
        self.cues([name])
    }

    /// Declares the events that actors can be sent.
    pub fn events(mut self, events: impl IntoIterator<Item: Into<String>>) -> Self {
        self.contents.events.extend(events.into_iter().map(Into::into));
        self
    }

    /// Declares the values that steps and callers set, besides `charge`, `amount` and `ability_level`.
    pub fn values(mut self, values: impl IntoIterator<Item: Into<String>>) -> Self {
        self.contents.values.extend(values.into_iter().map(Into::into));
        self
    }

    /// Registers a step of the game's own, with each parameter's default, which also sets its type.
    /// A number may be given as any magnitude.
    ///
    /// `run` is called once a tick until it is done. Like any step function, it must keep its state
    /// in the world, since a rollback runs it again.
    ///
    /// A text parameter called `attribute`, `effect`, `ability`, `tag`, `cue`, `event` or `value`
    /// is checked as such a name. With an empty default, it must be given.
    pub fn step<'a>(
        mut self,
        name: &str,
        parameters: impl IntoIterator<Item = (&'a str, Parameter)>,
        run: impl Fn(&mut Action<'_, '_>) -> Result<Progress> + Send + Sync + 'static,
    ) -> Self {
        let defaults =
            parameters.into_iter().map(|(name, value)| (name.to_owned(), value)).collect();
        self.faults.extend(define(&mut self.contents.steps, "steps", name, defaults).err());
        self.functions.steps.insert(name.to_owned(), Box::new(run));
        self
    }

    /// Sets the stages that every hit passes through, in order.
    pub fn damage_stages(mut self, stages: impl IntoIterator<Item = Step>) -> Self {
        let earlier = self.stages.replace(stages.into_iter().collect());
        self.faults.extend(earlier.map(|_| defined_twice("damage.stages")));
        self
    }

    /// Registers a damage stage of the game's own, for the stages to name with `do`.
    ///
    /// Like a step, it must keep its state in the world. A client calls it only for a hit on one of
    /// the player's own entities.
    pub fn stage(
        mut self,
        name: &str,
        run: impl Fn(&mut Run<'_>, &mut Hit) -> Result<()> + Send + Sync + 'static,
    ) -> Self {
        self.faults.extend(define(&mut self.functions.stages, "stages", name, Box::new(run)).err());
        self
    }

    /// Sets the tags that hide an entity and reveal it.
    pub fn stealth(mut self, stealth: Stealth) -> Self {
        let earlier = std::mem::replace(&mut self.contents.stealth, stealth);
        self.faults.extend((earlier != Stealth::new()).then(|| defined_twice("stealth")));
        self
    }

    /// Sets the `buffer` of each ability that has a button and gives none of its own.
    pub fn input_buffer(mut self, seconds: impl Into<Magnitude>) -> Self {
        let earlier = self.buffer.replace(seconds.into());
        self.faults.extend(earlier.map(|_| defined_twice("input.buffer")));
        self
    }

    /// Checks everything and makes the rulebook. The error tells of each of the [`faults`](crate::faults).
    pub fn build(mut self) -> Result<Rulebook> {
        // A definition that could not be read would make every use of its name a fault too.
        if self.faults.is_empty() {
            self.faults = check::check(&mut self);
            self.faults.iter_mut().for_each(|fault| self.places.locate(fault));
            self.faults.sort_by(|a, b| a.place.cmp(&b.place));
        }
        refuse(self.faults)?;
        Ok(Rulebook { contents: Arc::new(self.contents), functions: Arc::new(self.functions) })
    }
}

fn defined_twice(path: &str) -> Fault {
    Fault { place: None, path: path.to_owned(), reason: "it is defined twice".to_owned() }
}

/// A name may be declared more than once, and then the narrowest audience counts.
fn restrict(audiences: &mut BTreeMap<String, Audience>, name: &str, audience: Audience) {
    let declared = audiences.entry(name.to_owned()).or_default();
    *declared = audience.max(*declared);
}

fn define<T>(
    table: &mut BTreeMap<String, T>,
    section: &str,
    name: &str,
    value: T,
) -> Result<(), Fault> {
    let taken = table.contains_key(name).then(|| Err("it is defined twice".to_owned()));
    let checked = taken.unwrap_or_else(|| check::name(name));
    let path = format!("{section}.{}", crate::error::shorten(name));
    checked.map(|()| drop(table.insert(name.to_owned(), value))).map_err(|reason| Fault {
        place: None,
        path,
        reason,
    })
}
