use std::collections::BTreeMap;
use std::mem::swap;

use retake::{Audience, Entity, Replicate, World};

use super::details::SlotDetails;
use super::names::KnownNames;
use super::parts::parted;
use super::{DetailsOfSlots, Parted, level_in};
use crate::Rejection;

/// Starts the names of the times that are kept among a running ability's values. No name has a space.
const TAKEN: &str = "taken ";

/// The abilities that an actor has. Only its owner sees them.
///
/// As a component it lacks those with the audience `server`. [`of`](Self::of) gives those too.
#[derive(Clone, Debug, Default, PartialEq, Replicate)]
#[retake(name = "abilities:Abilities", audience = "owner")]
pub struct Abilities {
    /// A slot outlasts its grants while it cools down, so that granting it again gains nothing.
    pub(crate) slots: BTreeMap<String, Slot>,
    #[retake(skip)]
    names: KnownNames,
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
    #[retake(skip)]
    pub(crate) details: SlotDetails,
}

#[derive(Clone, Debug, Default, PartialEq, Replicate)]
pub(crate) struct Activation {
    pub started: u64,
    pub winding_up: bool,
    /// The owner cannot predict this, so it is kept from them.
    #[retake(audience = "server")]
    pub shortened_by: u64,
    pub step: u32,
    /// The tick that the step began at, or the next if a `repeat` waits for that.
    pub since: u64,
    pub repeats: u32,
    #[retake(role = "in_view")]
    pub instigator: Option<Entity>,
    #[retake(role = "in_view")]
    pub targets: Vec<Entity>,
    pub spawned: Option<Entity>,
    #[retake(blend = "step")]
    pub values: BTreeMap<String, f64>,
    /// The cues that end with it, each with the entity that it is on.
    #[retake(role = "in_view")]
    pub cues: Vec<(Entity, u32)>,
    /// The entities that it holds effects on.
    #[retake(role = "in_view")]
    pub affected: Vec<Entity>,
    #[retake(audience = "server")]
    pub secret: Secret,
}

/// Where a `server_only` ability stores the fields of the same names, which its owner may not see.
///
/// Another stores here only the cues and effects that it holds and its owner's client does not.
#[derive(Clone, Debug, Default, PartialEq, Replicate)]
pub(crate) struct Secret {
    instigator: Option<Entity>,
    targets: Vec<Entity>,
    spawned: Option<Entity>,
    #[retake(blend = "step")]
    values: BTreeMap<String, f64>,
    pub cues: Vec<(Entity, u32)>,
    pub affected: Vec<Entity>,
}

/// Says which ability spawned an entity.
#[derive(Clone, Debug, Default, PartialEq, Replicate)]
#[retake(name = "abilities:Origin")]
#[non_exhaustive]
pub struct Origin {
    /// The actor. It is [`Entity::PLACEHOLDER`] for a viewer who does not see them.
    #[retake(role = "in_view")]
    pub source: Entity,
    /// The ability's name. It is empty for those outside the ability's audience.
    #[retake(role = "audience_in:abilities:Audiences")]
    pub ability: String,
    /// Its values at the time, such as `charge`. Only the owner sees them, and only within that audience.
    #[retake(audience = "owner", blend = "step", role = "audience_in:abilities:Audiences")]
    pub values: BTreeMap<String, f64>,
}

parted!(Abilities {
    Server => #[retake(name = "abilities:Abilities:server", audience = "server")] ServerAbilities,
}, details: DetailsOfSlots);

impl Parted for Abilities {
    fn merge(&mut self, part: Self) {
        self.slots.extend(part.slots);
    }
}

impl Abilities {
    /// All of an actor's abilities that this world holds, whatever their audience.
    ///
    /// Asking the result about an ability that the rulebook lacks panics in a debug build.
    pub fn of(world: &World, actor: Entity) -> Self {
        Self { names: KnownNames::of(world), ..Self::seen_by(world, actor, Audience::Server) }
    }

    /// One ability, if it is granted.
    #[track_caller]
    pub fn get(&self, ability: &str) -> Option<&Slot> {
        self.names.expect("ability", ability);
        self.slots.get(ability).filter(|slot| slot.grants > 0)
    }

    /// Each that is granted, in order of name.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &Slot)> {
        self.slots.iter().filter(|(_, slot)| slot.grants > 0).map(|(name, slot)| (&**name, slot))
    }
}

impl Origin {
    /// The level that the ability ran at. Passing its `values` to an effect passes this on.
    pub fn level(&self) -> u32 {
        level_in(&self.values)
    }
}

impl Activation {
    pub fn all_cues(&self) -> impl Iterator<Item = (Entity, u32)> {
        self.cues.iter().chain(&self.secret.cues).copied()
    }

    pub fn all_affected(&self) -> impl Iterator<Item = Entity> {
        self.affected.iter().chain(&self.secret.affected).copied()
    }

    pub fn next_step(&mut self, now: u64) {
        self.step += 1;
        self.since = now;
        self.forget_times();
    }

    /// A time of the wind-up or of this step, as it was when it was first asked for.
    pub fn take_time(&mut self, key: &str, seconds: f64) -> f64 {
        *self.values.entry([TAKEN, key].concat()).or_insert(seconds)
    }

    pub fn forget_times(&mut self) {
        self.values.retain(|name, _| !name.starts_with(TAKEN));
    }
}

impl Slot {
    pub(crate) fn is_needed(&self) -> bool {
        self.grants > 0 || self.spent > 0 || self.running.is_some()
    }

    /// Gives back the charges that are due. Each takes `cooldown` ticks.
    pub(crate) fn recharge(&mut self, now: u64, cooldown: u64) {
        while self.spent > 0 && self.recharges_at <= now {
            self.spent -= 1;
            self.recharges_at = self.recharges_at.saturating_add(cooldown);
        }
    }

    /// Hides what a running ability knows from its owner, or brings it back.
    pub(crate) fn swap_secret(&mut self) {
        let Some(running) = &mut self.running else { return };
        swap(&mut running.instigator, &mut running.secret.instigator);
        swap(&mut running.targets, &mut running.secret.targets);
        swap(&mut running.spawned, &mut running.secret.spawned);
        swap(&mut running.values, &mut running.secret.values);
        swap(&mut running.cues, &mut running.secret.cues);
        swap(&mut running.affected, &mut running.secret.affected);
    }

    /// Its level, from 1.
    pub fn level(&self) -> u32 {
        let lent = self.details.loans.iter().map(|loan| loan.level);
        lent.fold(self.details.raised.saturating_add(1), u32::max)
    }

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
