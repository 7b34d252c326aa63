use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Condition, Magnitude};

/// One thing that an ability does, or one stage of damage: built in, or registered by the game.
///
/// ```
/// # use retake_abilities::Step;
/// // { do = "apply", effect = "burn", to = "targets" }
/// let step = Step::new("apply").with("effect", "burn").with("to", "targets");
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[must_use]
pub struct Step {
    #[serde(rename = "do")]
    pub(crate) verb: String,
    #[serde(flatten)]
    pub(crate) parameters: BTreeMap<String, Parameter>,
}

/// A setting of a step.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
#[non_exhaustive]
pub enum Parameter {
    /// A number.
    Number(f64),
    /// A name.
    Text(String),
    /// True or false.
    Flag(bool),
    /// Numbers by level, tags or steps.
    List(Vec<Parameter>),
    /// A formula, a condition or a step.
    Table(BTreeMap<String, Parameter>),
}

impl Step {
    /// The step with this name.
    pub fn new(name: &str) -> Self {
        Self { verb: name.to_owned(), parameters: BTreeMap::new() }
    }

    /// Sets one of its parameters.
    pub fn with(mut self, name: &str, value: impl Into<Parameter>) -> Self {
        self.parameters.insert(name.to_owned(), value.into());
        self
    }
}

impl From<f64> for Parameter {
    fn from(number: f64) -> Self {
        Self::Number(number)
    }
}

impl From<&str> for Parameter {
    fn from(text: &str) -> Self {
        Self::Text(text.to_owned())
    }
}

impl From<bool> for Parameter {
    fn from(flag: bool) -> Self {
        Self::Flag(flag)
    }
}

impl<T: Into<Parameter>> From<Vec<T>> for Parameter {
    fn from(items: Vec<T>) -> Self {
        Self::List(items.into_iter().map(Into::into).collect())
    }
}

impl From<Step> for Parameter {
    fn from(Step { verb, mut parameters }: Step) -> Self {
        parameters.insert("do".into(), Self::Text(verb));
        Self::Table(parameters)
    }
}

impl From<Magnitude> for Parameter {
    fn from(magnitude: Magnitude) -> Self {
        Self::written(&magnitude)
    }
}

impl From<Condition> for Parameter {
    fn from(condition: Condition) -> Self {
        Self::written(&condition)
    }
}

impl Parameter {
    /// Part of a definition, as a file would have it.
    fn written(part: &impl Serialize) -> Self {
        let value = toml::Value::try_from(part).expect("a definition has a form in TOML");
        value.try_into().expect("a definition has no dates")
    }
}
