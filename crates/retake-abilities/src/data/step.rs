use std::collections::BTreeMap;

/// One thing that an ability does: a built-in step or one that the game registered.
///
/// ```
/// # use retake_abilities::Step;
/// // { do = "apply", effect = "burn", to = "targets" }
/// let step = Step::new("apply").with("effect", "burn").with("to", "targets");
/// ```
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
#[must_use]
pub struct Step {
    pub(crate) verb: String,
    pub(crate) parameters: BTreeMap<String, Parameter>,
}

/// A setting of a step.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
#[non_exhaustive]
pub enum Parameter {
    /// A number.
    Number(f64),
    /// A name.
    Text(String),
    /// True or false.
    Flag(bool),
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

/// A step that has been checked.
#[derive(Debug, serde::Serialize)]
pub(crate) enum Instruction {
    Wait { seconds: f64 },
    WaitRelease { full: Option<f64>, timeout: Option<f64> },
    WaitEvent { event: String, timeout: Option<f64> },
    Apply { effect: String, to: Who, while_running: bool },
    Remove { effect: String, from: Who },
    Spawn { template: String },
    Cue { cue: String, on: Who, seconds: Option<f64>, while_running: bool },
    Targets(Selection),
    Send { event: String, to: Who },
    Set { value: String, to: f64 },
    Repeat { steps: usize, times: Option<u32> },
    Custom { name: String, parameters: BTreeMap<String, Parameter> },
}

/// Which entities become the targets.
#[derive(Debug, serde::Serialize)]
pub(crate) struct Selection {
    pub from: Pool,
    pub radius: Option<f64>,
    pub with: Option<String>,
    pub without: Option<String>,
    pub limit: Option<u32>,
}

choice! {
    pub(crate) Who {
        Actor = "self",
        Targets = "targets",
    }
}

choice! {
    pub(crate) Pool {
        Actor = "self",
        Instigator = "instigator",
        Others = "others",
        Targets = "targets",
    }
}
