use std::fmt;

use retake::Audience;
use serde::de::{self, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};

use super::magnitude::MagnitudeVisitor;
use super::{Aura, Damage, Magnitude, Modifier, Shield};
use crate::error::unknown;

definition! {
    /// A change to an entity, at once or for a while: damage, a buff, a stun.
    Effect {
        /// How long it lasts. The default is an instant.
        duration: one<Lifetime>,
        /// Has its modifiers change base values once in each period, and not current ones throughout.
        period: maybe<Magnitude>,
        /// What it does to attributes.
        modifiers: list<Modifier>,
        /// A hit that it deals: once if it is instant, and otherwise in each period.
        hit: maybe<Damage>,
        /// A pool that absorbs hits.
        shield: maybe<Shield>,
        /// An effect that it gives to those who are near its target.
        aura: maybe<Aura>,
        /// A tag. Of an entity's effects with the same one, only the strongest counts.
        strongest: maybe<String>,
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
        #[audience "super::AudienceName"]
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

    /// What an active effect keeps a number for: each modifier, and then its hit.
    pub(crate) fn amounts(&self) -> impl Iterator<Item = &Magnitude> {
        let modifiers = self.modifiers.iter().map(|modifier| &modifier.magnitude);
        modifiers.chain(self.hit.iter().map(|hit| &hit.amount))
    }

    /// Every magnitude that it has.
    pub(crate) fn magnitudes(&self) -> impl Iterator<Item = &Magnitude> {
        self.amounts()
            .chain(self.duration.seconds())
            .chain(&self.period)
            .chain(self.shield.iter().map(|shield| &shield.amount))
            .chain(self.aura.iter().flat_map(|aura| &aura.radius))
            .chain(self.stacking.iter().map(|stacking| &stacking.limit))
    }

    /// Whether a client runs it.
    pub(crate) fn is_predicted(&self) -> bool {
        self.predicted && self.audience != Audience::Server
    }

    /// Whether any of its numbers is worked out again after it is applied.
    pub(crate) fn follows(&self) -> bool {
        self.magnitudes().any(Magnitude::follows)
    }
}

/// How long an effect lasts.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Lifetime {
    /// It changes base values once.
    #[default]
    Instant,
    /// Until it is removed.
    Endless,
    /// So many seconds.
    #[serde(untagged)]
    Seconds(Magnitude),
}

impl Lifetime {
    pub(crate) fn seconds(&self) -> Option<&Magnitude> {
        if let Self::Seconds(seconds) = self { Some(seconds) } else { None }
    }
}

impl From<f64> for Lifetime {
    fn from(seconds: f64) -> Self {
        Self::Seconds(seconds.into())
    }
}

impl From<Magnitude> for Lifetime {
    fn from(seconds: Magnitude) -> Self {
        Self::Seconds(seconds)
    }
}

impl<'de> Deserialize<'de> for Lifetime {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        input.deserialize_any(LifetimeVisitor)
    }
}

struct LifetimeVisitor;

impl<'de> Visitor<'de> for LifetimeVisitor {
    type Value = Lifetime;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a number of seconds, `instant` or `endless`")
    }

    fn visit_str<E: de::Error>(self, word: &str) -> Result<Lifetime, E> {
        match word {
            "instant" => Ok(Lifetime::Instant),
            "endless" => Ok(Lifetime::Endless),
            _ => Err(E::custom(
                unknown("duration", word, ["instant", "endless"]) + "; seconds are a number",
            )),
        }
    }

    fn visit_f64<E>(self, seconds: f64) -> Result<Lifetime, E> {
        Ok(seconds.into())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<Lifetime, A::Error> {
        MagnitudeVisitor.visit_seq(items).map(Lifetime::Seconds)
    }

    fn visit_map<A: MapAccess<'de>>(self, entries: A) -> Result<Lifetime, A::Error> {
        MagnitudeVisitor.visit_map(entries).map(Lifetime::Seconds)
    }
}

definition! {
    /// How applications of one effect add up.
    Stacking {
        /// Which applications share a stack.
        by: one<StackBy> = StackBy::Target,
        /// The most in a stack. The default is 1, so that applying it again only refreshes it.
        limit: one<Magnitude> = 1.into(),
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
