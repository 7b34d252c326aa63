use retake::Audience;

use super::{Magnitude, Step, Trigger};

definition! {
    /// Something that an actor can do: checks, a cost, a wind-up and then steps.
    Ability {
        /// Who starts it. The default is `predicted`, or with a trigger `server_initiated`, or with the
        /// audience `server`, `server_only`.
        policy: maybe<NetworkPolicy>,
        /// Who is told that it starts or stops. The default is all, or with `server_only` the owner.
        /// If it is given, the actor's tags and cues from it take it too, unless they have their own.
        #[audience "super::AudienceName"]
        audience: maybe<Audience>,
        /// The most that the server takes off a compensated wind-up. The default is 0.4.
        max_compensation: maybe<f64>,
        /// Makes it passive: this starts it, and input does not.
        trigger: maybe<Trigger>,
        /// What starting it takes from an attribute's base value.
        cost: named<Magnitude>,
        /// The time that a charge takes to come back.
        cooldown: one<Magnitude>,
        /// The percentage by which it recharges faster: 100 halves the cooldown. It follows its attributes.
        haste: maybe<Magnitude>,
        /// When the cooldown starts. The default is when the ability does.
        cooldown_starts: maybe<CooldownStart>,
        /// A tag. An actor's abilities with the same one share their charges and their cooldown.
        cooldown_group: maybe<String>,
        /// The uses that can be saved up. The default is 1.
        charges: one<Magnitude> = 1.into(),
        /// The level that it cannot be raised above.
        max_level: maybe<f64>,
        /// How long a press is remembered, if it comes before the ability is ready.
        buffer: maybe<Magnitude>,
        /// The ability whose button starts this one instead, while it is granted and has what it `requires`.
        recast_of: maybe<String>,
        /// Starts it again for as long as its input is held.
        repeat: one<bool>,
        /// Cancels it when its input is released.
        channel: one<bool>,
        /// The time before its first step.
        wind_up: one<Magnitude>,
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

    /// Whether its cooldown is always the same, and its own.
    pub(crate) fn has_plain_cooldown(&self) -> bool {
        self.cooldown.constant().is_some() && self.haste.is_none() && self.cooldown_group.is_none()
    }

    pub(crate) fn cools_down_at_end(&self) -> bool {
        self.cooldown_starts == Some(CooldownStart::End)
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

choice! {
    /// When an ability's cooldown starts.
    pub CooldownStart {
        /// When the ability starts. This is the default.
        Start = "start",
        /// When it ends, in whatever way.
        End = "end",
    }
}
