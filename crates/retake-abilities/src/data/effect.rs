use retake::Audience;

definition! {
    /// A change to an entity, at once or for a while: damage, a buff, a stun.
    Effect {
        /// How long it lasts. The default is an instant.
        duration: one<Lifetime>,
        /// Has its modifiers change base values once in each period, and not current ones throughout.
        period: maybe<f64>,
        /// What it does to attributes.
        modifiers: list<Modifier>,
        /// Has it stack. Otherwise each application is an effect of its own.
        stacking: maybe<Stacking>,
        /// What it is, for immunity and dispelling.
        tags: list<String>,
        /// Tags that the target must have when it is applied.
        requires: list<String>,
        /// Tags that the target must lack when it is applied.
        blocked_by: list<String>,
        /// Tags that the target must have when it is applied, and keep.
        lasts_while: list<String>,
        /// Tags that the target has while it lasts.
        grants_tags: list<String>,
        /// Abilities that the target has while it lasts.
        grants_abilities: list<String>,
        /// While it lasts, effects with these tags are not applied, and their periods do nothing.
        immunity: list<String>,
        /// Applying it removes effects with these tags.
        dispels: list<String>,
        /// Cues that run while it lasts, or fire if it is instant.
        cues: list<String>,
        /// Whether the target's owner predicts it, or leaves it wholly to the server. The default is true.
        predicted: one<bool> = true,
        /// Who may see it, by the target's owner. The default is all. Its tags and cues take it too,
        /// unless they have their own.
        #[serde(serialize_with = "super::audience_name")]
        audience: one<Audience> = Audience::All,
    }
}

impl Effect {
    /// The attributes that it modifies, each once.
    pub(crate) fn attributes(&self) -> Vec<&str> {
        let mut names: Vec<_> = self.modifiers.iter().map(|each| &*each.attribute).collect();
        names.sort_unstable();
        names.dedup();
        names
    }
}

/// How long an effect lasts.
#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Serialize)]
#[non_exhaustive]
pub enum Lifetime {
    /// It changes base values once.
    #[default]
    Instant,
    /// So many seconds.
    Seconds(f64),
    /// Until it is removed.
    Endless,
}

impl From<f64> for Lifetime {
    fn from(seconds: f64) -> Self {
        Self::Seconds(seconds)
    }
}

definition! {
    /// How applications of one effect add up.
    Stacking {
        /// Which applications share a stack.
        by: one<StackBy> = StackBy::Target,
        /// The most in a stack. The default is 1, so that applying it again only refreshes it.
        limit: count<u32> = 1,
        /// What another application does to the time left.
        refresh: one<Refresh> = Refresh::Restart,
        /// What happens when the time is up.
        expiry: one<Expiry> = Expiry::All,
    }
}

choice! {
    /// Which applications share a stack.
    pub StackBy {
        /// All on one target. This is the default.
        Target = "target",
        /// Those from one source.
        Source = "source",
    }
}

choice! {
    /// What another application does to the time left.
    pub Refresh {
        /// It starts again. This is the default.
        Restart = "restart",
        /// Nothing.
        Keep = "keep",
        /// The duration is added to it.
        Extend = "extend",
    }
}

choice! {
    /// What happens when a stack's time is up.
    pub Expiry {
        /// All of it goes. This is the default.
        All = "all",
        /// One goes, and the time starts again.
        One = "one",
    }
}

choice! {
    pub(crate) Operation {
        Add = "add",
        AddPercent = "add_percent",
        Multiply = "multiply",
        Override = "override",
    }
}

/// A change to one attribute: `(base + adds) × (1 + percents / 100) × multipliers`, unless overridden.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
pub struct Modifier {
    pub(crate) attribute: String,
    pub(crate) operation: Operation,
    pub(crate) magnitude: Magnitude,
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

/// How large a modifier is. It is worked out when the effect is applied.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
#[must_use]
pub struct Magnitude {
    pub(crate) basis: Option<(Basis, String)>,
    pub(crate) times: f64,
    pub(crate) plus: f64,
}

choice! {
    pub(crate) Basis {
        Source = "source",
        Target = "target",
        Caller = "caller",
    }
}

impl Magnitude {
    pub(crate) fn of(basis: Basis, name: &str) -> Self {
        Self { basis: Some((basis, name.to_owned())), times: 1.0, plus: 0.0 }
    }

    /// The current value of an attribute of the source, or 0 if it has none.
    pub fn source(attribute: &str) -> Self {
        Self::of(Basis::Source, attribute)
    }

    /// The current value of an attribute of the target, or 0 if it has none.
    pub fn target(attribute: &str) -> Self {
        Self::of(Basis::Target, attribute)
    }

    /// A value that whoever applies the effect gives.
    pub fn caller(value: &str) -> Self {
        Self::of(Basis::Caller, value)
    }

    /// Multiplies the value that it is based on.
    pub fn times(self, times: f64) -> Self {
        Self { times, ..self }
    }

    /// Adds to it, after multiplying.
    pub fn plus(self, plus: f64) -> Self {
        Self { plus, ..self }
    }
}

impl From<f64> for Magnitude {
    fn from(constant: f64) -> Self {
        Self { basis: None, times: 1.0, plus: constant }
    }
}
