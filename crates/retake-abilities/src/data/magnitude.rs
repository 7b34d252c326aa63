use std::fmt;

use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};

/// A number, a list of them by level, or a formula of attributes and values.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[must_use]
pub struct Magnitude(pub(crate) Form);

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(inline))]
#[serde(untagged)]
pub(crate) enum Form {
    Constant(f64),
    /// One for each level from 1. The last serves for the levels above it.
    Levels(Vec<f64>),
    Formula(Box<Formula>),
}

/// One of the first seven keys, and then `times`, `over` and `plus`, in that order.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Formula {
    /// The current value of an attribute of the actor, or of whoever applies the effect.
    pub source: Option<String>,
    /// The current value of an attribute of the target.
    pub target: Option<String>,
    /// A value of the running ability, or one that the caller gives.
    pub caller: Option<String>,
    /// These added up.
    pub sum: Vec<Magnitude>,
    /// These multiplied.
    pub product: Vec<Magnitude>,
    /// The least of these.
    pub min: Vec<Magnitude>,
    /// The most of these.
    pub max: Vec<Magnitude>,
    /// Multiplies it.
    pub times: Option<Magnitude>,
    /// Divides it.
    pub over: Option<Magnitude>,
    /// Adds to it.
    pub plus: Option<Magnitude>,
    /// Whether it is worked out again as its attributes change, and not only once.
    pub follow: bool,
}

impl Formula {
    /// The magnitudes that it is made of, each with its key.
    pub fn parts(&self) -> impl Iterator<Item = (&'static str, &Magnitude)> {
        let lists = [
            ("sum", &self.sum),
            ("product", &self.product),
            ("min", &self.min),
            ("max", &self.max),
        ];
        let listed = lists.into_iter().flat_map(|(key, list)| list.iter().map(move |it| (key, it)));
        let single = [("times", &self.times), ("over", &self.over), ("plus", &self.plus)];
        listed.chain(single.into_iter().filter_map(|(key, it)| Some((key, it.as_ref()?))))
    }

    /// Drops what changes nothing, so that equal meanings have equal checksums.
    fn finish(mut self) -> Magnitude {
        self.times.take_if(|it| it.constant() == Some(1.0));
        self.plus.take_if(|it| it.constant() == Some(0.0));
        Magnitude(Form::Formula(Box::new(self)))
    }
}

fn list(items: impl IntoIterator<Item: Into<Magnitude>>) -> Vec<Magnitude> {
    items.into_iter().map(Into::into).collect()
}

impl Magnitude {
    /// The current value of an attribute of the source, or 0 if it has none.
    pub fn source(attribute: &str) -> Self {
        Formula { source: Some(attribute.to_owned()), ..Formula::default() }.finish()
    }

    /// The current value of an attribute of the target, or 0 if it has none.
    pub fn target(attribute: &str) -> Self {
        Formula { target: Some(attribute.to_owned()), ..Formula::default() }.finish()
    }

    /// A value of the running ability, or one that whoever applies the effect gives.
    pub fn caller(value: &str) -> Self {
        Formula { caller: Some(value.to_owned()), ..Formula::default() }.finish()
    }

    /// A number for each level from 1. The last serves for the levels above it.
    pub fn by_level(numbers: impl IntoIterator<Item: Into<f64>>) -> Self {
        Self(Form::Levels(numbers.into_iter().map(Into::into).collect()))
    }

    /// These added up.
    pub fn sum(terms: impl IntoIterator<Item: Into<Self>>) -> Self {
        Formula { sum: list(terms), ..Formula::default() }.finish()
    }

    /// These multiplied.
    pub fn product(factors: impl IntoIterator<Item: Into<Self>>) -> Self {
        Formula { product: list(factors), ..Formula::default() }.finish()
    }

    /// The least of these.
    pub fn min(choices: impl IntoIterator<Item: Into<Self>>) -> Self {
        Formula { min: list(choices), ..Formula::default() }.finish()
    }

    /// The most of these.
    pub fn max(choices: impl IntoIterator<Item: Into<Self>>) -> Self {
        Formula { max: list(choices), ..Formula::default() }.finish()
    }

    /// Multiplies the value that it is based on.
    pub fn times(self, times: impl Into<Self>) -> Self {
        Formula { times: Some(times.into()), ..self.into_formula() }.finish()
    }

    /// Divides it, after multiplying.
    pub fn over(self, over: impl Into<Self>) -> Self {
        Formula { over: Some(over.into()), ..self.into_formula() }.finish()
    }

    /// Adds to it, after multiplying and dividing.
    pub fn plus(self, plus: impl Into<Self>) -> Self {
        Formula { plus: Some(plus.into()), ..self.into_formula() }.finish()
    }

    /// Has it worked out again as its attributes change, and not only once.
    pub fn follow(self) -> Self {
        Formula { follow: true, ..self.into_formula() }.finish()
    }

    fn into_formula(self) -> Formula {
        match self.0 {
            Form::Formula(formula) => *formula,
            plain => Formula { sum: vec![Self(plain)], ..Formula::default() },
        }
    }

    pub(crate) fn constant(&self) -> Option<f64> {
        if let Form::Constant(number) = self.0 { Some(number) } else { None }
    }

    pub(crate) fn is_zero(&self) -> bool {
        self.constant() == Some(0.0)
    }

    pub(crate) fn follows(&self) -> bool {
        matches!(&self.0, Form::Formula(formula) if formula.follow)
    }

    /// Its own formula, and all those within it.
    pub(crate) fn formulas(&self) -> Vec<&Formula> {
        let Form::Formula(formula) = &self.0 else { return Vec::new() };
        let within = formula.parts().flat_map(|(_, part)| part.formulas());
        std::iter::once(&**formula).chain(within).collect()
    }

    /// The values that it takes from its caller.
    pub(crate) fn values(&self) -> impl Iterator<Item = &str> {
        self.formulas().into_iter().filter_map(|formula| formula.caller.as_deref())
    }
}

impl Default for Magnitude {
    fn default() -> Self {
        0.into()
    }
}

impl From<f64> for Magnitude {
    fn from(constant: f64) -> Self {
        Self(Form::Constant(constant))
    }
}

impl<'de> Deserialize<'de> for Magnitude {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        input.deserialize_any(MagnitudeVisitor)
    }
}

/// An untagged enum would lose the reason why a formula is wrong.
pub(super) struct MagnitudeVisitor;

impl<'de> Visitor<'de> for MagnitudeVisitor {
    type Value = Magnitude;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a number, a list by level or a formula")
    }

    fn visit_f64<E>(self, number: f64) -> Result<Magnitude, E> {
        Ok(number.into())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<Magnitude, A::Error> {
        Vec::<f64>::deserialize(SeqAccessDeserializer::new(items)).map(Magnitude::by_level)
    }

    fn visit_map<A: MapAccess<'de>>(self, entries: A) -> Result<Magnitude, A::Error> {
        Formula::deserialize(MapAccessDeserializer::new(entries)).map(Formula::finish)
    }
}
