use retake::Audience;

definition! {
    /// A number that effects change, such as health or speed.
    Attribute {
        /// What it starts at. The default is 0.
        base: one<f64>,
        /// The least that its base and current values may be.
        min: maybe<Bound>,
        /// The most that they may be.
        max: maybe<Bound>,
        /// The step that they are rounded to. The default is 0.001.
        precision: one<f64> = 0.001,
        /// Who may see it. The default is all.
        #[audience "super::AudienceName"]
        audience: one<Audience> = Audience::All,
        /// What its current value means to tools, such as `bar`.
        role: maybe<String>,
    }
}

/// A limit on an attribute.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(untagged, expecting = "expected a number or the name of an attribute")]
#[non_exhaustive]
pub enum Bound {
    /// A number.
    Constant(f64),
    /// The current value of another attribute, whose own limits must be numbers.
    Attribute(String),
}

impl From<f64> for Bound {
    fn from(value: f64) -> Self {
        Self::Constant(value)
    }
}

impl From<&str> for Bound {
    fn from(attribute: &str) -> Self {
        Self::Attribute(attribute.to_owned())
    }
}
