//! Steps that have been checked. The comments here are the descriptions in the JSON Schema.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Condition, Magnitude, Parameter, Selection};

#[derive(Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(tag = "do"))]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub(crate) enum Instruction {
    /// Waits.
    Wait { seconds: Magnitude },
    /// Waits for the button to go up, and sets `charge` from 0 to 1, which takes `full` seconds.
    WaitRelease { full: Option<Magnitude>, timeout: Option<Magnitude> },
    /// Waits for the button to go down again. The time-out ends the ability, unless it is `optional`.
    WaitPress {
        timeout: Option<Magnitude>,
        #[serde(default)]
        optional: bool,
    },
    /// Waits for an event, and sets `amount` and the instigator. The time-out ends the ability.
    WaitEvent { event: String, timeout: Option<Magnitude> },
    /// Applies an effect.
    Apply {
        effect: String,
        #[serde(default)]
        to: Who,
        #[serde(default)]
        while_running: bool,
    },
    /// Removes every stack of an effect.
    Remove {
        effect: String,
        #[serde(default)]
        from: Who,
    },
    /// Strikes the targets through the damage stages.
    Hit {
        amount: Magnitude,
        #[serde(default)]
        tags: Vec<String>,
        to: Option<Who>,
    },
    /// Spawns an entity for the actor.
    Spawn { template: String },
    /// Fires a cue, or runs it for a while.
    Cue {
        cue: String,
        #[serde(default)]
        on: Who,
        seconds: Option<Magnitude>,
        #[serde(default)]
        while_running: bool,
    },
    /// Chooses the targets, nearest first.
    Targets(Box<Selection>),
    /// Sends an event, with the value `amount`.
    Send {
        event: String,
        #[serde(default)]
        to: Who,
    },
    /// Sets a value.
    Set { value: String, to: Magnitude },
    /// Changes what is left of cooldowns.
    Cooldown(Box<CooldownStep>),
    /// Raises one of the actor's abilities by a level, or by so many.
    Raise { ability: String, by: Option<Magnitude> },
    /// Ends the ability, as if it had come to its last step.
    Finish {},
    /// Ends the ability, as if it had been cancelled.
    Cancel {},
    /// Goes back so many steps, or to the first, so many more times or for good.
    Repeat { steps: Option<u32>, times: Option<Magnitude> },
    /// Passes over so many instructions, unless the condition holds.
    #[serde(skip_deserializing)]
    #[cfg_attr(test, schemars(skip))]
    Skip { count: u32, unless: Option<Box<Condition>> },
    #[serde(skip_deserializing)]
    #[cfg_attr(test, schemars(skip))]
    Custom { name: String, parameters: BTreeMap<String, Parameter> },
}

/// Changes what is left of cooldowns. With no `ability` or `tagged`, it is this ability's own.
#[derive(Debug, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(inline))]
#[serde(default, deny_unknown_fields)]
pub(crate) struct CooldownStep {
    /// The ability whose cooldown it changes.
    pub ability: Option<String>,
    /// It changes those of all abilities with this tag.
    pub tagged: Option<String>,
    /// Whose abilities they are.
    pub on: Who,
    /// Seconds to take off. Below zero, they are added.
    pub reduce: Option<Magnitude>,
    /// The percentage to take off what is left of the next charge.
    pub reduce_percent: Option<Magnitude>,
    /// Gives back one charge.
    pub refund: bool,
    /// Gives back every charge.
    pub reset: bool,
}

choice! {
    #[derive(Default)]
    pub(crate) Who {
        #[default]
        Actor = "self",
        Targets = "targets",
    }
}

impl Instruction {
    /// The steps whose names a game's own may not have.
    pub const RESERVED: [&str; 11] = [
        "wait",
        "wait_release",
        "wait_event",
        "apply",
        "remove",
        "spawn",
        "cue",
        "targets",
        "send",
        "set",
        "repeat",
    ];
    /// The other steps. A game's own step of such a name takes its place.
    pub const REPLACEABLE: [&str; 7] =
        ["wait_press", "hit", "cooldown", "raise", "finish", "cancel", "branch"];

    pub fn may_wait(&self) -> bool {
        matches!(
            self,
            Self::Wait { .. }
                | Self::WaitRelease { .. }
                | Self::WaitPress { .. }
                | Self::WaitEvent { .. }
                | Self::Custom { .. }
        )
    }
}
