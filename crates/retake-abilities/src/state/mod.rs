//! All that abilities remember, as components. Times are ticks, so a rollback needs no undoing.

mod abilities;
mod attributes;
mod cues;
mod effects;
mod tags;

pub(crate) use abilities::Activation;
pub use abilities::{Abilities, Origin, Slot};
pub use attributes::{AttributeValue, attribute};
pub(crate) use attributes::{attribute_definition, has_attributes, set_attribute};
pub(crate) use cues::{Cue, Cues, LINGER_SECONDS, Phase};
pub(crate) use effects::Holder;
pub use effects::{ActiveEffect, Effects};
pub use tags::{Tags, has_tag};
pub(crate) use tags::{ancestors, any_within};
