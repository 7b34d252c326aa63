//! All that abilities remember, as components. Times are ticks, so a rollback needs no undoing.

mod abilities;
mod attributes;
mod cues;
mod details;
mod effects;
mod marks;
mod names;
mod parts;
mod tags;

pub(crate) use abilities::Activation;
pub use abilities::{Abilities, Origin, Slot};
pub use attributes::{AttributeValue, attribute};
pub(crate) use attributes::{attribute_definition, has_attributes, set_attribute};
pub(crate) use cues::{Cue, Cues, LINGER_SECONDS, Phase, describe_last_cues, last_cues};
pub(crate) use details::{DetailsOfEffects, DetailsOfSlots, Discount, EffectDetails, Loan, Timer};
pub(crate) use details::{LEVEL, Values, level_in};
pub(crate) use effects::Holder;
pub use effects::{ActiveEffect, Effects};
pub(crate) use marks::{Hidden, PredictableChance, SecretChance, Stream};
pub use marks::{Team, are_allies};
pub(crate) use names::{RULEBOOK, is_described};
pub(crate) use parts::{Part, Parted, RESTRICTED};
pub use tags::{Tags, has_tag};
pub(crate) use tags::{ancestors, any_within};

/// The component that no entity has, whose fields have the names and audiences of hidden abilities.
pub(crate) const AUDIENCES: &str = "abilities:Audiences";
