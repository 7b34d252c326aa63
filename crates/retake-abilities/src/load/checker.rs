//! Gathers faults, and holds the ranges that numbers in definitions must lie in.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

use super::reader::Misread;
use crate::contents::{Contents, MAX_VALUE, NameKind};
use crate::{Fault, Magnitude};

pub(super) const SECONDS: RangeInclusive<f64> = 0.0..=1e7;
pub(super) const SOME_SECONDS: RangeInclusive<f64> = 1e-6..=1e7;
pub(super) const VALUES: RangeInclusive<f64> = -MAX_VALUE..=MAX_VALUE;
pub(super) const SIZES: RangeInclusive<f64> = 0.0..=MAX_VALUE;
pub(super) const COUNTS: RangeInclusive<f64> = 1.0..=10_000.0;

/// The values that a `caller` magnitude may take, apart from the level.
pub(super) struct Given {
    pub values: BTreeSet<String>,
    /// Ends the sentence "it needs the value `x`, ...".
    pub why_no_other: &'static str,
}

/// Gathers the faults of one definition.
pub(super) struct Checker<'a> {
    pub contents: &'a Contents,
    pub path: String,
    pub faults: &'a mut Vec<Fault>,
    pub has_stages: bool,
    pub has_shield_stage: bool,
    /// The values that are set where it is checking, unless any may be.
    pub given: Option<Given>,
    /// For each cooldown group, its first ability's charges, and whether that is local and is the server's.
    pub groups: BTreeMap<String, (Magnitude, (bool, bool))>,
}

impl<'a> Checker<'a> {
    pub fn new(contents: &'a Contents, faults: &'a mut Vec<Fault>) -> Self {
        let (path, has_stages, has_shield_stage, given, groups) = Default::default();
        Self { contents, path, faults, has_stages, has_shield_stage, given, groups }
    }

    pub fn read<T>(&mut self, key: &str, read: Result<T, Misread>) -> Option<T> {
        read.map_err(|misread| self.fault(&[key, &misread.path].concat(), misread.reason)).ok()
    }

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

    pub fn optional_name(&mut self, key: &str, kind: NameKind, name: &Option<String>) {
        if let Some(name) = name {
            self.name(key, kind, name);
        }
    }

    pub fn names(&mut self, kind: NameKind, lists: &[(&str, &[String])]) {
        for (key, names) in lists {
            for (index, name) in names.iter().enumerate() {
                self.name(&format!("{key}[{index}]"), kind, name);
            }
        }
    }

    /// A base value is rounded at each change, so a smaller one would be lost every time.
    pub fn change(&mut self, key: &str, attribute: &str, amount: f64) {
        if let Some(definition) = self.contents.attributes.get(attribute)
            && amount != 0.0
            && amount.abs() + definition.slack() < definition.precision
        {
            let precision = definition.precision;
            self.fault(key, format!("it is less than the precision of `{attribute}`, {precision}"));
        }
    }
}
