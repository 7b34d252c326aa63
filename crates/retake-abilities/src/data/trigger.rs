use serde::{Deserialize, Serialize};

use super::Magnitude;

/// What starts a passive ability.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(try_from = "TriggerKeys")]
pub struct Trigger {
    pub(crate) cause: Cause,
    /// Of the event, tag or attribute.
    pub(crate) name: String,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) enum Cause {
    Event,
    TagAdded,
    TagRemoved,
    Below(Magnitude),
    Above(Magnitude),
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(inline))]
#[serde(deny_unknown_fields)]
struct TriggerKeys {
    /// The actor is sent this event.
    event: Option<String>,
    /// The actor gains this tag, not having had it.
    tag_added: Option<String>,
    /// The actor loses the last of this tag.
    tag_removed: Option<String>,
    /// The attribute's current value falls below this.
    below: Option<Magnitude>,
    /// The attribute's current value rises above this.
    above: Option<Magnitude>,
    /// The attribute for `below` or `above`.
    attribute: Option<String>,
}

impl TryFrom<TriggerKeys> for Trigger {
    type Error = &'static str;

    fn try_from(keys: TriggerKeys) -> Result<Self, Self::Error> {
        let mut causes = [
            keys.event.map(|name| (Cause::Event, Some(name))),
            keys.tag_added.map(|name| (Cause::TagAdded, Some(name))),
            keys.tag_removed.map(|name| (Cause::TagRemoved, Some(name))),
            keys.below.map(|value| (Cause::Below(value), None)),
            keys.above.map(|value| (Cause::Above(value), None)),
        ]
        .into_iter()
        .flatten();
        let (Some((cause, name)), None) = (causes.next(), causes.next()) else {
            return Err(
                "it needs exactly one of `event`, `tag_added`, `tag_removed`, `below`, `above`",
            );
        };
        match (name, keys.attribute) {
            (Some(name), None) | (None, Some(name)) => Ok(Self { cause, name }),
            (Some(_), Some(_)) => Err("`attribute` goes with `below` or `above`"),
            (None, None) => Err("it needs `attribute`"),
        }
    }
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
    pub fn below(attribute: &str, value: impl Into<Magnitude>) -> Self {
        Self { cause: Cause::Below(value.into()), name: attribute.to_owned() }
    }

    /// An attribute's current value rises above this, not having been.
    pub fn above(attribute: &str, value: impl Into<Magnitude>) -> Self {
        Self { cause: Cause::Above(value.into()), name: attribute.to_owned() }
    }
}
