//! From TOML and Rust to a rulebook that has been checked.

mod check;
mod checker;
mod node;
mod shapes;
mod steps;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::sync::Arc;

pub(crate) use node::{Choice, Node, Read};
use retake::Audience;
use shapes::Declaration;

use crate::contents::Contents;
use crate::error::refuse;
use crate::run::StepFunctions;
use crate::{Ability, Action, Attribute, Effect, Fault, Parameter, Progress, Result, Rulebook};

/// Collects the parts of a [`Rulebook`]. Mistakes are reported by [`build`](Self::build).
#[derive(Default)]
#[must_use]
pub struct RulebookBuilder {
    contents: Contents,
    step_functions: StepFunctions,
    /// The file and line of each path that was read.
    lines: BTreeMap<String, (String, usize)>,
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
        let read = node::with_document(name, contents.as_ref(), |root| self.read_file(root));
        match read {
            Ok(lines) => self
                .lines
                .extend(lines.into_iter().map(|(path, line)| (path, (name.to_owned(), line)))),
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

    /// Declares the values that steps and callers set, besides `charge` and `amount`.
    pub fn values(mut self, values: impl IntoIterator<Item: Into<String>>) -> Self {
        self.contents.values.extend(values.into_iter().map(Into::into));
        self
    }

    /// Registers a step of the game's own, with each parameter's default, which also sets its type.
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
        self.step_functions.insert(name.to_owned(), Box::new(run));
        self
    }

    /// Checks everything and makes the rulebook. The error tells of each of the [`faults`](crate::faults).
    pub fn build(self) -> Result<Rulebook> {
        let Self { mut contents, step_functions, lines, mut faults } = self;
        // A definition that could not be read would make every use of its name a fault too.
        if faults.is_empty() {
            faults = check::check(&mut contents);
            for fault in &mut faults {
                let mut paths = std::iter::successors(Some(&*fault.path), |path| {
                    Some(&path[..path.rfind(['.', '['])?])
                });
                fault.place = paths
                    .find_map(|path| lines.get(path).filter(|_| path.contains(['.', '['])))
                    .cloned();
            }
            faults.sort_by(|a, b| a.place.cmp(&b.place));
        }
        refuse(faults)?;
        Ok(Rulebook { contents: Arc::new(contents), step_functions: Arc::new(step_functions) })
    }

    fn read_file(&mut self, root: &Node<'_>) -> Result<(), Fault> {
        fn table<T: Read>(
            node: &Node<'_>,
            into: &mut BTreeMap<String, T>,
            faults: &mut Vec<Fault>,
        ) -> Result<(), Fault> {
            for (name, node) in node.table()? {
                let defined = node.read().and_then(|each| {
                    define(into, "", name, each).map_err(|fault| node.fault(fault.reason))
                });
                faults.extend(defined.err());
            }
            Ok(())
        }
        fn names(node: &Node<'_>, into: &mut BTreeSet<String>) -> Result<(), Fault> {
            let checked = |node: &Node<'_>| {
                let name: String = node.read()?;
                check::name(&name).map(|()| name).map_err(|reason| node.fault(reason))
            };
            node.list()?.iter().try_for_each(|node| checked(node).map(|name| _ = into.insert(name)))
        }
        fn declarations(
            node: &Node<'_>,
            into: &mut BTreeSet<String>,
            audiences: &mut BTreeMap<String, Audience>,
        ) -> Result<(), Fault> {
            for node in node.list()? {
                let Declaration { name, audience } = node.read()?;
                check::name(&name).map_err(|reason| node.fault(reason))?;
                if let Some(audience) = audience {
                    restrict(audiences, &name, audience);
                }
                into.insert(name);
            }
            Ok(())
        }
        let Self { contents, faults, .. } = self;
        for (key, node) in root.entries(&[
            "attributes",
            "effects",
            "abilities",
            "tags",
            "cues",
            "events",
            "values",
        ])? {
            match key {
                "attributes" => table(&node, &mut contents.attributes, faults),
                "effects" => table(&node, &mut contents.effects, faults),
                "abilities" => table(&node, &mut contents.abilities, faults),
                "tags" => declarations(&node, &mut contents.tags, &mut contents.tag_audiences),
                "cues" => declarations(&node, &mut contents.cues, &mut contents.cue_audiences),
                "events" => names(&node, &mut contents.events),
                _ => names(&node, &mut contents.values),
            }?;
        }
        Ok(())
    }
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
