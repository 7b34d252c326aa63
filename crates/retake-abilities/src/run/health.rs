//! What hits do to the attributes that they are dealt to.
//!
//! A hit lowers the current value, so that of a lasting modifier counts as much as the base. The base
//! then goes below `min` for as long as modifiers keep the current value above it.

use retake::{Audience, Entity};

use super::Run;
use super::attributes::limits;
use super::modifiers::Scale;
use crate::contents::MAX_VALUE;
use crate::{Attribute, Hit, Result, attribute};

impl Run<'_> {
    pub(super) fn deal(&mut self, hit: &mut Hit, name: &str) -> Result<Audience> {
        let (name, definition) = self.rules.attribute(name)?;
        let target = hit.target;
        self.settle_crossings(target, &[name])?;
        let Some(old) = attribute(self.world, target, name) else { return Ok(Audience::All) };
        let (min, _) = limits(self.world, target, definition);
        // A client is not sent the modifiers of others.
        let scale = (!self.is_rehearsal(target)).then(|| self.scale(target, name, old.base));
        // Modifiers may give more than `max` lets it show, and that is used up first.
        let whole = scale.map_or(old.current, |scale| scale.current(old.base).max(old.current));
        let is_pinned = scale.is_some_and(Scale::is_pinned);
        let room = if is_pinned { 0.0 } else { definition.round(whole - min) };
        let dealt = definition.round(hit.amount).min(room);
        let mut left = old.current - dealt;
        if let Some(scale) = scale.filter(|_| dealt > 0.0) {
            let base = if dealt < room { old.base - dealt / scale.factor() } else { -MAX_VALUE };
            self.recompute(target, &[(name, base)], hit.source)?;
            left = attribute(self.world, target, name).map_or(left, |new| new.current);
        }
        // What rounding leaves is not left over.
        hit.amount =
            if hit.amount - dealt < definition.precision { 0.0 } else { hit.amount - dealt };
        hit.dealt += dealt;
        hit.killed = definition.is_alive(old.current, min) && !definition.is_alive(left, min);
        Ok(definition.audience)
    }

    /// The dead do not heal.
    pub(super) fn steal(&mut self, source: Entity, name: &str, amount: f64) -> Result<()> {
        self.settle_crossings(source, &[name])?;
        let (_, definition) = self.rules.attribute(name)?;
        let (min, _) = limits(self.world, source, definition);
        match attribute(self.world, source, name).filter(|it| definition.is_alive(it.current, min))
        {
            Some(old) => self.recompute(source, &[(name, old.base + amount)], Some(source)),
            None => Ok(()),
        }
    }
}

impl Attribute {
    /// Its `min` as that is now, or with none zero.
    pub(super) fn death_line(&self, min: f64) -> f64 {
        if self.min.is_some() { min } else { 0.0 }
    }

    pub(super) fn is_alive(&self, current: f64, min: f64) -> bool {
        current > self.death_line(min) + self.slack()
    }

    /// Dividing by a whole number of steps gives the nearest float to a decimal, and multiplying may not.
    fn round(&self, amount: f64) -> f64 {
        (amount / self.precision).round() / self.precision.recip()
    }
}
