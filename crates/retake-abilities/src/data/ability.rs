use retake::Audience;

use super::Step;

definition! {
    /// Something that an actor can do: checks, a cost, a wind-up and then steps.
    Ability {
        /// Who starts it. The default is `predicted`, or with a trigger `server_initiated`, or with the
        /// audience `server`, `server_only`.
        policy: maybe<NetworkPolicy>,
        /// Who is told that it starts or stops. The default is all, or with `server_only` the owner.
        /// If it is given, the actor's tags and cues from it take it too, unless they have their own.
        #[serde(skip)]
        audience: maybe<Audience>,
        /// The most that the server takes off a compensated wind-up. The default is 0.4.
        max_compensation: maybe<f64>,
        /// Makes it passive: this starts it, and input does not.
        trigger: maybe<Trigger>,
        /// What starting it takes from an attribute's base value.
        cost: named<f64>,
        /// The time that a charge takes to come back, from when the ability starts.
        cooldown: one<f64>,
        /// The uses that can be saved up. The default is 1.
        charges: count<u32> = 1,
        /// Starts it again for as long as its input is held.
        repeat: one<bool>,
        /// Cancels it when its input is released.
        channel: one<bool>,
        /// The time before its first step.
        wind_up: one<f64>,
        /// Cues that run during the wind-up.
        wind_up_cues: list<String>,
        /// What it is, for other abilities to cancel.
        tags: list<String>,
        /// Tags that the actor must have to start it.
        requires: list<String>,
        /// Tags that the actor must lack to start it.
        blocked_by: list<String>,
        /// Tags that the actor must lack to start it, and that end it.
        interrupted_by: list<String>,
        /// Starting it cancels the actor's abilities with these tags.
        cancels: list<String>,
        /// Tags that the actor has while it runs.
        grants_tags: list<String>,
        /// What it does, in order.
        steps: list<Step>,
    }
}

impl Ability {
    pub(crate) fn network_policy(&self) -> NetworkPolicy {
        self.policy.unwrap_or(if self.audience == Some(Audience::Server) {
            NetworkPolicy::ServerOnly
        } else if self.trigger.is_some() {
            NetworkPolicy::ServerInitiated
        } else {
            NetworkPolicy::Predicted
        })
    }

    /// Who may know that it runs.
    pub(crate) fn announced_to(&self) -> Audience {
        self.audience.unwrap_or(match self.network_policy() {
            NetworkPolicy::ServerOnly => Audience::Owner,
            _ => Audience::All,
        })
    }

    /// The audience of the tags and cues that it gives its actor, if they have none of their own.
    pub(crate) fn passed_audience(&self) -> Audience {
        self.audience.unwrap_or_default()
    }

    pub(crate) fn compensation_cap(&self) -> f64 {
        self.max_compensation.unwrap_or(0.4)
    }
}

choice! {
    /// Where an ability runs. With no network, all but `LocalOnly` are the same.
    pub NetworkPolicy {
        /// It starts at once on the owner's client, and the server confirms or rejects it.
        Predicted = "predicted",
        /// It starts when the server says so. The owner predicts the rest.
        ServerInitiated = "server_initiated",
        /// Its wind-up starts at once, and the server shortens its own by the owner's delay.
        /// The owner sees its steps only once they are confirmed.
        Compensated = "compensated",
        /// The owner predicts none of it.
        ServerOnly = "server_only",
        /// It runs in a [`Local`](crate::Local) on the owner's machine, and nobody else knows.
        LocalOnly = "local_only",
    }
}

/// What starts a passive ability.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
pub struct Trigger {
    pub(crate) cause: Cause,
    /// Of the event, tag or attribute.
    pub(crate) name: String,
}

#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
pub(crate) enum Cause {
    Event,
    TagAdded,
    TagRemoved,
    Below(f64),
    Above(f64),
}

impl Trigger {
    /// The actor is sent this event.
    pub fn event(event: &str) -> Self {
        Self { cause: Cause::Event, name: event.to_owned() }
    }

    /// The actor gains this tag, not having had it.
    pub fn tag_added(tag: &str) -> Self {
        Self { cause: Cause::TagAdded, name: tag.to_owned() }
    }

    /// The actor loses the last of this tag.
    pub fn tag_removed(tag: &str) -> Self {
        Self { cause: Cause::TagRemoved, name: tag.to_owned() }
    }

    /// An attribute's current value falls below this, not having been.
    pub fn below(attribute: &str, value: f64) -> Self {
        Self { cause: Cause::Below(value), name: attribute.to_owned() }
    }

    /// An attribute's current value rises above this, not having been.
    pub fn above(attribute: &str, value: f64) -> Self {
        Self { cause: Cause::Above(value), name: attribute.to_owned() }
    }
}
