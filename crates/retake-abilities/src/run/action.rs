//! What a game's own step is given.

use std::fmt;

use retake::Entity;

use super::measure::Scope;
use super::{Action, Run};
use crate::contents::NameKind;
use crate::error::unknown;
use crate::load::read;
use crate::state::level_in;
use crate::{Error, Magnitude, Parameter, Result};

impl<'r> Action<'_, 'r> {
    /// The run, with its world and its turn.
    pub fn run(&mut self) -> &mut Run<'r> {
        self.run
    }

    /// Whose ability it is.
    pub fn actor(&self) -> Entity {
        self.actor
    }

    /// Who set off its trigger, or sent the event that it last waited for.
    pub fn instigator(&self) -> Option<Entity> {
        self.activation.instigator
    }

    /// What its last `spawn` step made.
    pub fn spawned(&self) -> Option<Entity> {
        self.activation.spawned
    }

    /// Its targets. Some may have gone since they were chosen.
    pub fn targets(&self) -> &[Entity] {
        &self.activation.targets
    }

    /// Chooses the targets for the steps that follow.
    pub fn set_targets(&mut self, targets: impl IntoIterator<Item = Entity>) {
        self.activation.targets = targets.into_iter().collect();
    }

    /// The seconds since this step was first called.
    pub fn elapsed(&self) -> f64 {
        self.run.now().saturating_sub(self.activation.since) as f64
            / self.run.world.schema().tick_rate()
    }

    /// One of the ability's values, such as `charge`, if it is set.
    ///
    /// The rulebook must declare the value. A debug build panics if it does not.
    #[track_caller]
    pub fn value(&self, name: &str) -> Option<f64> {
        let declared = &self.run.rules.values;
        debug_assert!(declared.contains(name), "{}", unknown("value", name, declared));
        self.activation.values.get(name).copied()
    }

    /// Sets a value for the steps that follow, and for the `caller` magnitudes of their effects.
    pub fn set_value(&mut self, name: &str, value: f64) -> Result<()> {
        self.run.rules.expect(NameKind::Value, name)?;
        if !value.is_finite() {
            return Err(Error::invalid(format!("the value `{name}` cannot be {value}")));
        }
        self.activation.values.insert(name.to_owned(), value);
        Ok(())
    }

    /// The level that the ability started at.
    pub fn level(&self) -> u32 {
        level_in(&self.activation.values)
    }

    /// A parameter that was registered as a number. If it is a magnitude, it is worked out now.
    pub fn number(&self, name: &str) -> Result<f64> {
        let magnitude = self.parameter(name, "number", |each| read::<Magnitude>(each).ok())?;
        let world = &*self.run.world;
        Ok(Scope::of_step(world, self.actor, self.activation).measure(world, &magnitude))
    }

    /// A parameter that was registered as text.
    pub fn text(&self, name: &str) -> Result<&str> {
        self.parameter(name, "text", |each| {
            if let Parameter::Text(text) = each { Some(&**text) } else { None }
        })
    }

    /// A parameter that was registered as a flag.
    pub fn flag(&self, name: &str) -> Result<bool> {
        self.parameter(name, "flag", |each| {
            if let Parameter::Flag(flag) = each { Some(*flag) } else { None }
        })
    }

    fn parameter<'a, T>(
        &'a self,
        name: &str,
        what: &str,
        read: impl Fn(&'a Parameter) -> Option<T>,
    ) -> Result<T> {
        self.parameters.get(name).and_then(&read).ok_or_else(|| {
            let known =
                self.parameters.iter().filter(|each| read(each.1).is_some()).map(|each| each.0);
            Error::invalid(unknown(&format!("{what} parameter"), name, known))
        })
    }
}

impl fmt::Debug for Action<'_, '_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Action")
            .field("actor", &self.actor)
            .field("turn", &self.run.turn)
            .field("step", &self.activation.step)
            .field("parameters", self.parameters)
            .field("targets", &self.activation.targets)
            .finish_non_exhaustive()
    }
}
