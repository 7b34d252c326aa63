//! Gathers faults, and holds the ranges that numbers in definitions must lie in.

use std::ops::RangeInclusive;

use crate::Fault;
use crate::contents::{Contents, MAX_VALUE, NameKind};

pub(super) const SECONDS: RangeInclusive<f64> = 0.0..=1e7;
pub(super) const SOME_SECONDS: RangeInclusive<f64> = 1e-6..=1e7;
pub(super) const VALUES: RangeInclusive<f64> = -MAX_VALUE..=MAX_VALUE;
pub(super) const COUNTS: RangeInclusive<f64> = 1.0..=10_000.0;

/// Gathers the faults of one definition.
pub(super) struct Checker<'a> {
    pub contents: &'a Contents,
    pub path: String,
    pub faults: &'a mut Vec<Fault>,
}

impl Checker<'_> {
    pub fn fault(&mut self, key: &str, reason: impl Into<String>) {
        self.faults.push(Fault {
            place: None,
            path: format!("{}.{key}", self.path),
            reason: reason.into(),
        });
    }

    pub fn require(&mut self, holds: bool, key: &str, reason: &str) {
        if !holds {
            self.fault(key, reason);
        }
    }

    pub fn number(&mut self, key: &str, number: f64, range: RangeInclusive<f64>) {
        if !range.contains(&number) {
            self.fault(key, format!("{number} is not from {} to {}", range.start(), range.end()));
        }
    }

    pub fn name(&mut self, key: &str, kind: NameKind, name: &str) {
        // Finding the nearest name takes time, and nobody reads a thousand faults.
        if self.faults.len() < 100
            && let Err(error) = self.contents.expect(kind, name)
        {
            self.fault(key, error.to_string());
        }
    }
}
