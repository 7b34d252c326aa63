use serde::{Deserialize, Serialize};

use super::{Condition, Magnitude, Party};

definition! {
    /// A hit that an effect deals, which passes through the damage stages.
    Damage {
        /// How much it is before any stage.
        amount: one<Magnitude>,
        /// What it is, for stages and shields.
        tags: list<String>,
    }
}

definition! {
    /// A pool that hits use up. Its effect ends when it is empty.
    Shield {
        /// How much it absorbs in all.
        amount: one<Magnitude>,
        /// It absorbs only hits with one of these tags. The default is all hits.
        against: list<String>,
    }
}

/// A damage stage that has been checked.
#[derive(Debug, Serialize)]
pub(crate) struct Stage {
    pub filter: StageFilter,
    pub action: StageAction,
}

/// The keys that every stage may have.
#[derive(Debug, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default)]
pub(crate) struct StageFilter {
    /// It is only for hits with this tag.
    pub with: Option<String>,
    /// It is only for hits without this tag.
    pub without: Option<String>,
    /// It is passed over unless this holds.
    pub r#if: Option<Condition>,
    /// A tag that it gives the hit, for later stages and the report.
    pub adds_tag: Option<String>,
}

impl StageFilter {
    pub const KEYS: [&str; 4] = ["with", "without", "if", "adds_tag"];
}

#[derive(Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(tag = "do"))]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub(crate) enum StageAction {
    /// Multiplies the amount.
    Multiply { by: Magnitude },
    /// Adds to the amount.
    Add { amount: Magnitude },
    /// Multiplies the amount by 100 / (100 + armour), or below zero by 2 - 100 / (100 - armour).
    Resist { armor: Magnitude },
    /// The target's shields take what they can.
    Shields {},
    /// Takes the amount from an attribute of the target, which is killed if that reaches its least.
    Deal { attribute: String },
    /// Gives the source a share of what was dealt.
    Steal { attribute: String, share: Magnitude },
    /// Applies an effect from one party to the other.
    Apply { effect: String, to: Party },
    /// Sends one party an event from the other, whose amount is what was dealt.
    Send { event: String, to: Party },
    #[serde(skip_deserializing)]
    #[cfg_attr(test, schemars(skip))]
    Custom { name: String },
}

impl StageAction {
    pub const NAMES: [&str; 8] =
        ["multiply", "add", "resist", "shields", "deal", "steal", "apply", "send"];
}
