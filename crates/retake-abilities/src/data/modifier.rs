use serde::{Deserialize, Serialize};

use super::Magnitude;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) enum Operation {
    Add,
    AddPercent,
    Multiply,
    Override,
}

impl Operation {
    pub fn key(self) -> &'static str {
        match self {
            Self::Add => "add",
            Self::AddPercent => "add_percent",
            Self::Multiply => "multiply",
            Self::Override => "override",
        }
    }
}

/// A change to one attribute: `(base + adds) × (1 + percents / 100) × multipliers`, unless overridden.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(try_from = "ModifierKeys")]
pub struct Modifier {
    pub(crate) attribute: String,
    pub(crate) operation: Operation,
    pub(crate) magnitude: Magnitude,
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(inline))]
#[serde(deny_unknown_fields)]
struct ModifierKeys {
    /// The attribute that it changes.
    attribute: String,
    /// Adds to it.
    add: Option<Magnitude>,
    /// Adds a percentage. These sum: two of 50 double it.
    add_percent: Option<Magnitude>,
    /// Multiplies it. These compound: two of 1.5 make 2.25.
    multiply: Option<Magnitude>,
    /// Replaces it. Of several, the one that started last counts.
    r#override: Option<Magnitude>,
}

impl TryFrom<ModifierKeys> for Modifier {
    type Error = &'static str;

    fn try_from(keys: ModifierKeys) -> Result<Self, Self::Error> {
        let name = &keys.attribute;
        match (keys.add, keys.add_percent, keys.multiply, keys.r#override) {
            (Some(it), None, None, None) => Ok(Self::add(name, it)),
            (None, Some(it), None, None) => Ok(Self::add_percent(name, it)),
            (None, None, Some(it), None) => Ok(Self::multiply(name, it)),
            (None, None, None, Some(it)) => Ok(Self::r#override(name, it)),
            _ => Err("it needs exactly one of `add`, `add_percent`, `multiply`, `override`"),
        }
    }
}

impl Modifier {
    fn new(attribute: &str, operation: Operation, magnitude: impl Into<Magnitude>) -> Self {
        Self { attribute: attribute.to_owned(), operation, magnitude: magnitude.into() }
    }

    /// Adds to it.
    pub fn add(attribute: &str, magnitude: impl Into<Magnitude>) -> Self {
        Self::new(attribute, Operation::Add, magnitude)
    }

    /// Adds a percentage. These sum: two of 50 double it.
    pub fn add_percent(attribute: &str, magnitude: impl Into<Magnitude>) -> Self {
        Self::new(attribute, Operation::AddPercent, magnitude)
    }

    /// Multiplies it. These compound: two of 1.5 make 2.25.
    pub fn multiply(attribute: &str, magnitude: impl Into<Magnitude>) -> Self {
        Self::new(attribute, Operation::Multiply, magnitude)
    }

    /// Replaces it. Of several, the one that started last counts.
    pub fn r#override(attribute: &str, magnitude: impl Into<Magnitude>) -> Self {
        Self::new(attribute, Operation::Override, magnitude)
    }
}
