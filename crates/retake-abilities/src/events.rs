//! What abilities add to a frame's events. Each is about the actor, or a hit's target.

use std::fmt;

use retake::{Entity, Replicate};

/// An ability started. Only the ability's audience is told.
#[derive(Clone, Debug, Default, PartialEq, Eq, Replicate)]
#[retake(name = "abilities:Activated")]
#[non_exhaustive]
pub struct Activated {
    /// Its name.
    pub ability: String,
}

/// An ability was asked for and did not start. Only the actor's owner is told.
#[derive(Clone, Debug, Default, PartialEq, Eq, Replicate)]
#[retake(name = "abilities:Rejected", audience = "owner")]
#[non_exhaustive]
pub struct Rejected {
    /// Its name.
    pub ability: String,
    /// Why.
    pub reason: Rejection,
}

/// An ability ended before its last step. Only the ability's audience is told.
#[derive(Clone, Debug, Default, PartialEq, Eq, Replicate)]
#[retake(name = "abilities:Stopped")]
#[non_exhaustive]
pub struct Stopped {
    /// Its name.
    pub ability: String,
    /// The tag that interrupted it, unless it was cancelled or the tag has a narrower audience.
    pub interrupted_by: Option<String>,
}

/// A hit, on its way through the damage stages or as it is reported after them.
///
/// The event has the narrowest audience of the attribute, the shields and the tags that it tells of.
#[derive(Clone, Debug, Default, PartialEq, Replicate)]
#[retake(name = "abilities:Hit")]
#[non_exhaustive]
pub struct Hit {
    /// Who struck. A viewer who does not see them is not told.
    #[retake(role = "in_view")]
    pub source: Option<Entity>,
    /// Who was struck.
    pub target: Entity,
    /// What it is, with the tags that stages added.
    pub tags: Vec<String>,
    /// The level of the ability or effect that struck. A client's report has 0 in its place.
    #[retake(audience = "server")]
    pub level: u32,
    /// What has yet to be absorbed or dealt. In a report, it is the overkill.
    pub amount: f64,
    /// What shields took.
    pub absorbed: f64,
    /// What the target's attributes lost.
    pub dealt: f64,
    /// Whether the last `deal` took its attribute down to its least.
    pub killed: bool,
}

/// Passive abilities kept setting each other off, and this one was not started again.
#[derive(Clone, Debug, Default, PartialEq, Eq, Replicate)]
#[retake(name = "abilities:TriggerLoop", audience = "server")]
#[non_exhaustive]
pub struct TriggerLoop {
    /// Its name.
    pub ability: String,
}

/// Why an ability cannot start.
#[derive(Clone, Debug, Default, PartialEq, Eq, Replicate)]
#[non_exhaustive]
pub enum Rejection {
    /// The actor does not have it.
    #[default]
    NotGranted,
    /// It is running already.
    Running,
    /// It has no charge left.
    Cooldown,
    /// The actor cannot pay.
    Cost {
        /// What they are short of.
        attribute: String,
    },
    /// The actor lacks a tag that it requires.
    Missing {
        /// The tag.
        tag: String,
    },
    /// The actor has a tag that blocks it.
    Blocked {
        /// The tag. An owner is told an empty one for any reason that is hidden from them.
        tag: String,
    },
}

impl fmt::Display for Rejection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NotGranted => f.write_str("not granted"),
            Self::Running => f.write_str("already running"),
            Self::Cooldown => f.write_str("on cooldown"),
            Self::Cost { attribute } => write!(f, "not enough {attribute}"),
            Self::Missing { tag } => write!(f, "needs {tag}"),
            Self::Blocked { tag } if tag.is_empty() => f.write_str("blocked"),
            Self::Blocked { tag } => write!(f, "blocked by {tag}"),
        }
    }
}
