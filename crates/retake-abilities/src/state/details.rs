//! What only some rules need to remember of a slot or an effect.
//!
//! An input replay holds hashes of whole components, so another field in `Abilities` or `Effects`
//! would fail every stored one. These are components of their own, which are absent while they are empty.

use std::collections::BTreeMap;

use retake::Replicate;

use super::parts::parted;
use crate::{Abilities, Effects};

/// The numbers that a running ability or an effect carries, by name.
pub(crate) type Values = BTreeMap<String, f64>;

/// The value that a running ability's level is passed on as. It is left out at level 1.
pub(crate) const LEVEL: &str = "ability_level";

pub(crate) fn level_in(values: &Values) -> u32 {
    values.get(LEVEL).map_or(1, |level| (*level as u32).max(1))
}

#[derive(Clone, Debug, Default, PartialEq, Replicate)]
pub(crate) struct SlotDetails {
    /// The actor's own level of it, less one.
    pub raised: u32,
    /// The lasting effects that grant it above level 1.
    pub loans: Vec<Loan>,
    /// The last tick at which a press that has not been used still counts.
    pub pressed_until: Option<u64>,
    /// The cooldown that is running, unless it is a plain number.
    pub timer: Option<Timer>,
    pub discount: Discount,
}

/// What is to come off the cooldown that the end of a running ability starts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Replicate)]
pub(crate) struct Discount {
    /// Whether it has been refunded.
    pub is_whole: bool,
    #[retake(blend = "step")]
    pub percent: f64,
    /// They come off after the percentage.
    #[retake(blend = "step")]
    pub seconds: f64,
}

/// A level that lasts as long as an effect, which is known by its name and first tick.
#[derive(Clone, Debug, Default, PartialEq, Replicate)]
pub(crate) struct Loan {
    pub effect: String,
    pub started: u64,
    pub level: u32,
}

#[derive(Clone, Debug, Default, PartialEq, Replicate)]
pub(crate) struct Timer {
    /// Whose cooldown it is, which in a group may be another ability's.
    pub ability: String,
    pub level: u32,
    /// As it was taken, before haste.
    #[retake(blend = "step")]
    pub seconds: f64,
    /// What a charge takes at the haste of the last tick.
    pub ticks: u64,
}

#[derive(Clone, Debug, Default, PartialEq, Replicate)]
pub(crate) struct EffectDetails {
    /// What it was applied with, if it works anything out later.
    #[retake(audience = "owner", blend = "step")]
    pub values: Values,
    /// In ticks, unless it is a plain number.
    #[retake(audience = "owner")]
    pub duration: u64,
    /// The same.
    #[retake(audience = "owner")]
    pub period: u64,
    /// What is left of its pool.
    #[retake(blend = "step")]
    pub shield: f64,
    /// Whether an aura of its source gave it.
    pub from_aura: bool,
}

#[derive(Default, PartialEq, Replicate)]
#[retake(name = "abilities:Abilities:details", audience = "owner")]
pub(crate) struct DetailsOfSlots {
    by_name: BTreeMap<String, SlotDetails>,
}

#[derive(Default, PartialEq, Replicate)]
#[retake(name = "abilities:Effects:details")]
pub(crate) struct DetailsOfEffects {
    /// By their place among the effects of the same audience.
    by_place: BTreeMap<u32, EffectDetails>,
}

parted!(DetailsOfSlots {
    Server => #[retake(name = "abilities:Abilities:details:server", audience = "server")] ServerSlotDetails,
});

parted!(DetailsOfEffects {
    Team => #[retake(name = "abilities:Effects:details:team", audience = "team")] TeamEffectDetails,
    Owner => #[retake(name = "abilities:Effects:details:owner", audience = "owner")] OwnerEffectDetails,
    Server => #[retake(name = "abilities:Effects:details:server", audience = "server")] ServerEffectDetails,
});

impl DetailsOfSlots {
    pub fn of(abilities: &Abilities) -> Self {
        let slots = abilities.slots.iter().filter(|it| it.1.details != SlotDetails::default());
        Self { by_name: slots.map(|(name, slot)| (name.clone(), slot.details.clone())).collect() }
    }

    pub fn add_to(mut self, abilities: &mut Abilities) {
        for (name, slot) in &mut abilities.slots {
            slot.details = self.by_name.remove(name).unwrap_or_default();
        }
    }
}

impl DetailsOfEffects {
    pub fn of(effects: &Effects) -> Self {
        let active =
            (0..).zip(effects.iter()).filter(|it| it.1.details != EffectDetails::default());
        Self { by_place: active.map(|(place, active)| (place, active.details.clone())).collect() }
    }

    pub fn add_to(mut self, effects: &mut Effects) {
        for (place, active) in (0..).zip(&mut effects.active) {
            active.details = self.by_place.remove(&place).unwrap_or_default();
        }
    }
}
