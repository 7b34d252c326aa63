use std::collections::BTreeMap;

use retake::{Entity, Replicate};

use crate::Rejection;

/// The abilities that an actor has. Only its owner sees them.
#[derive(Clone, Debug, Default, PartialEq, Replicate)]
#[retake(name = "abilities:Abilities", audience = "owner")]
pub struct Abilities {
    /// A slot outlasts its grants while it cools down, so that granting it again gains nothing.
    pub(crate) slots: BTreeMap<String, Slot>,
}

/// How one of an actor's abilities stands.
#[derive(Clone, Debug, Default, PartialEq, Replicate)]
pub struct Slot {
    pub(crate) grants: u32,
    pub(crate) held: bool,
    /// Why it was last refused while held, so that each reason is told once.
    pub(crate) refused: Option<Rejection>,
    pub(crate) spent: u32,
    pub(crate) recharges_at: u64,
    pub(crate) running: Option<Activation>,
}

#[derive(Clone, Debug, Default, PartialEq, Replicate)]
pub(crate) struct Activation {
    pub started: u64,
    pub winding_up: bool,
    /// The owner cannot predict this, so it is kept from them.
    #[retake(audience = "server")]
    pub shortened_by: u64,
    pub step: u32,
    /// The tick that the step began at.
    pub since: u64,
    pub repeats: u32,
    pub instigator: Option<Entity>,
    pub targets: Vec<Entity>,
    pub spawned: Option<Entity>,
    #[retake(blend = "step")]
    pub values: BTreeMap<String, f64>,
    /// What ends with it, each with the entity that it is on.
    pub cues: Vec<(Entity, u32)>,
    pub effects: Vec<(Entity, String)>,
}

/// Says which ability spawned an entity.
#[derive(Clone, Debug, Default, PartialEq, Replicate)]
#[retake(name = "abilities:Origin")]
#[non_exhaustive]
pub struct Origin {
    /// The actor.
    pub source: Entity,
    /// The ability's name.
    pub ability: String,
    /// Its values at the time, such as `charge`. Only the owner sees them.
    #[retake(audience = "owner", blend = "step")]
    pub values: BTreeMap<String, f64>,
}

impl Abilities {
    /// One ability, if it is granted.
    pub fn get(&self, ability: &str) -> Option<&Slot> {
        self.slots.get(ability).filter(|slot| slot.grants > 0)
    }

    /// Each that is granted, in order of name.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &Slot)> {
        self.slots.iter().filter(|(_, slot)| slot.grants > 0).map(|(name, slot)| (&**name, slot))
    }
}

impl Slot {
    /// How many charges have been used and have not come back.
    pub fn spent_charges(&self) -> u32 {
        self.spent
    }

    /// The tick at which the next charge comes back, if any is spent.
    pub fn recharges_at(&self) -> Option<u64> {
        (self.spent > 0).then_some(self.recharges_at)
    }

    /// The tick that it started at, if it is running.
    pub fn running_since(&self) -> Option<u64> {
        self.running.as_ref().map(|running| running.started)
    }
}
