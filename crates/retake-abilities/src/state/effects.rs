use retake::{Audience, Entity, Replicate, World};

use super::names::KnownNames;
use super::parts::parted;
use super::{DetailsOfEffects, EffectDetails, Parted};

/// The lasting effects on an entity.
///
/// As a component it holds those with the audience `all`. [`of`](Self::of) gives the others too.
#[derive(Clone, Debug, Default, PartialEq, Replicate)]
#[retake(name = "abilities:Effects")]
pub struct Effects {
    pub(crate) active: Vec<ActiveEffect>,
    #[retake(skip)]
    names: KnownNames,
}

/// One lasting effect, or one stack of it.
#[derive(Clone, Debug, Default, PartialEq, Replicate)]
#[non_exhaustive]
pub struct ActiveEffect {
    /// Its name.
    pub name: String,
    /// Who applied it last. A viewer who does not see them is not told.
    #[retake(role = "in_view")]
    pub source: Option<Entity>,
    /// The tick that it started at.
    pub started: u64,
    /// The tick that its time is up at, unless it is endless.
    pub ends: Option<u64>,
    /// How many it is.
    pub stacks: u32,
    pub(crate) next_period: Option<u64>,
    /// One for each modifier, and then its hit's. They may tell of attributes that others do not see.
    #[retake(audience = "owner", blend = "step")]
    pub(crate) magnitudes: Vec<f64>,
    pub(crate) cues: Vec<u32>,
    /// Whose its stacks are. It is empty unless a running ability holds some.
    #[retake(audience = "owner", role = "in_view")]
    pub(crate) shares: Vec<Share>,
    #[retake(skip)]
    pub(crate) details: EffectDetails,
}

/// Stacks that end with one ability, or with none.
#[derive(Clone, Debug, Default, PartialEq, Replicate)]
pub(crate) struct Share {
    holder: Option<Holder>,
    stacks: u32,
}

/// A running ability that an effect ends with.
#[derive(Clone, Debug, Default, PartialEq, Replicate)]
pub(crate) struct Holder {
    pub actor: Entity,
    #[retake(role = "audience_in:abilities:Audiences")]
    pub ability: String,
}

impl ActiveEffect {
    /// What its shield can still absorb. Only [`Effects::of`] reads it.
    pub fn shield(&self) -> f64 {
        self.details.shield
    }

    pub(crate) fn add_stack(&mut self, holder: Option<Holder>, limit: u32) {
        if holder.is_some() && self.shares.is_empty() && self.stacks > 0 {
            self.shares.push(Share { holder: None, stacks: self.stacks });
        }
        if holder.is_some() || !self.shares.is_empty() {
            match self.shares.iter_mut().find(|share| share.holder == holder) {
                Some(share) => share.stacks = share.stacks.saturating_add(1).min(limit),
                None => self.shares.push(Share { holder, stacks: 1 }),
            }
        }
        self.stacks = self.stacks.saturating_add(1).min(limit);
    }

    /// Drops the stacks that only these holders kept, and says whether it had any such holder.
    pub(crate) fn let_go(&mut self, ended: impl Fn(&Holder) -> bool) -> bool {
        let before = self.shares.len();
        self.shares.retain(|share| !share.holder.as_ref().is_some_and(&ended));
        if self.shares.len() == before {
            return false;
        }
        let kept = self.shares.iter().fold(0_u32, |sum, share| sum.saturating_add(share.stacks));
        self.stacks = self.stacks.min(kept);
        if self.shares.iter().all(|share| share.holder.is_none()) {
            self.shares.clear();
        }
        true
    }
}

parted!(Effects {
    Team => #[retake(name = "abilities:Effects:team", audience = "team")] TeamEffects,
    Owner => #[retake(name = "abilities:Effects:owner", audience = "owner")] OwnerEffects,
    Server => #[retake(name = "abilities:Effects:server", audience = "server")] ServerEffects,
}, details: DetailsOfEffects);

impl Parted for Effects {
    /// Of two that started in one tick, that with the narrower audience counts as the later.
    fn merge(&mut self, part: Self) {
        self.active.extend(part.active);
        self.active.sort_by_key(|active| active.started);
    }
}

impl Effects {
    /// All of an entity's lasting effects that this world holds, whatever their audience.
    ///
    /// Asking the result about an effect that the rulebook lacks panics in a debug build.
    pub fn of(world: &World, entity: Entity) -> Self {
        Self { names: KnownNames::of(world), ..Self::seen_by(world, entity, Audience::Server) }
    }

    /// Each, in the order that they started.
    pub fn iter(&self) -> impl Iterator<Item = &ActiveEffect> {
        self.active.iter()
    }

    /// What all their shields can still absorb.
    pub fn shield(&self) -> f64 {
        self.iter().fold(0.0, |sum, active| sum + active.shield())
    }

    /// How many of an effect there are, over all sources.
    #[track_caller]
    pub fn stacks(&self, effect: &str) -> u32 {
        self.names.expect("effect", effect);
        self.iter()
            .filter(|each| each.name == effect)
            .fold(0, |sum, each| sum.saturating_add(each.stacks))
    }
}
