//! What a state packet says of each entity before its state.
//!
//! Most entries are like the one before and of the next id, which takes one bit.

use std::sync::Arc;

use retake::{Entity, EntitySnapshot};

use super::bits::{BitReader, BitWriter, unzigzag, zigzag};
use super::entity::entity_with;
use crate::{Error, Result};

/// Movement is counted up to this many ticks, which is further back than anything blends.
const MAX_MOVING: u64 = u8::MAX as u64;

/// A writer names its states by id, and a reader owns them.
#[derive(Clone, Copy)]
pub(crate) enum Entry<S = Arc<EntitySnapshot>> {
    Removal { by_view: bool },
    Update(Update<S>),
}

#[derive(Clone, Copy)]
pub(crate) struct Update<S> {
    pub state: S,
    /// A state that the client has acknowledged, with the tick at which it was sent.
    pub baseline: Option<(u64, S)>,
    /// Whether it existed before the client could see it.
    pub entered: bool,
    /// Whether all who see it predict it.
    pub shared: bool,
    /// The last tick at which it stood still.
    pub still_until: u64,
    /// The ticks since a teleport that the client may have missed.
    pub teleport_age: Option<u64>,
}

/// How an entry's state is told.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Telling {
    /// By a patch, among the plain bits.
    Patched,
    /// By the packet's value coder, against the baseline.
    Edited,
    /// By the value coder, from nothing.
    Spawned,
    Entered,
    /// Not at all.
    Despawned,
    Left,
}

impl Telling {
    const ALL: [Self; 6] =
        [Self::Patched, Self::Edited, Self::Spawned, Self::Entered, Self::Despawned, Self::Left];
}

/// All of an entry but its id and its state. Each number is 0 if it does not apply.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Form {
    pub telling: Telling,
    pub shared: bool,
    /// The ticks since the baseline.
    pub age: u64,
    /// One more than the ticks that it has moved for, if it stood still after the baseline.
    pub restart: u64,
    /// One more than the ticks since a teleport.
    pub teleport: u64,
}

impl Form {
    pub fn plain(telling: Telling) -> Self {
        Self { telling, shared: false, age: 0, restart: 0, teleport: 0 }
    }

    /// That of an update at `tick`, if it is not patched.
    #[inline]
    pub fn of<S: Copy>(update: &Update<S>, tick: u64) -> Self {
        let (telling, age) = match update.baseline {
            Some((since, _)) => (Telling::Edited, tick - since),
            None if update.entered => (Telling::Entered, 0),
            None => (Telling::Spawned, 0),
        };
        let teleport = update.teleport_age.map_or(0, |age| age + 1);
        let form = Self { telling, shared: update.shared, age, restart: 0, teleport };
        // A rest that ended by the baseline's tick changes no blend.
        let moving = tick - update.still_until;
        Self { restart: if moving < form.moving(tick).into() { moving + 1 } else { 0 }, ..form }
    }

    /// The ticks that it has moved for since the baseline.
    #[inline]
    pub fn moving(self, tick: u64) -> u8 {
        let most = if self.age == 0 { tick } else { self.age };
        self.restart.wrapping_sub(1).min(most).min(MAX_MOVING) as u8
    }

    fn numbers(self) -> [u64; 4] {
        [self.age, self.restart, 2 * self.telling as u64 + u64::from(self.shared), self.teleport]
    }

    fn from_numbers([age, restart, kind, teleport]: [u64; 4]) -> Result<Self> {
        let telling = usize::try_from(kind / 2).ok().and_then(|at| Telling::ALL.get(at));
        let telling = *telling.ok_or_else(|| Error::invalid("an entry is of no known kind"))?;
        if (age > 0) != matches!(telling, Telling::Patched | Telling::Edited) {
            return Err(Error::invalid("an entry's baseline does not fit its kind"));
        }
        Ok(Self { telling, shared: kind % 2 == 1, age, restart, teleport })
    }
}

/// The entry before, which the next is told against.
#[derive(Clone, Copy)]
pub(super) struct Heading {
    pub entity: Entity,
    pub form: Form,
}

impl Heading {
    /// What [`Self::write_end`] takes.
    pub const END_BITS: usize = 2;

    pub fn first() -> Self {
        Self { entity: Entity::PLACEHOLDER, form: Form { age: 1, ..Form::plain(Telling::Patched) } }
    }

    #[inline(always)]
    pub fn leads_to(&self, entity: Entity, form: &Form) -> bool {
        entity.id() == self.entity.id() + 1 && *form == self.form
    }

    /// Writes an entry that this one [leads to](Self::leads_to).
    #[inline(always)]
    pub fn write_like(&mut self, bits: &mut BitWriter, entity: Entity) {
        bits.flag(true);
        self.entity = entity;
    }

    pub fn write_next(&mut self, bits: &mut BitWriter, next: Self) {
        if self.leads_to(next.entity, &next.form) {
            return self.write_like(bits, next.entity);
        }
        bits.flag(false);
        self.write_difference(bits, next);
        *self = next;
    }

    fn write_difference(self, bits: &mut BitWriter, next: Self) {
        bits.number(1 + zigzag(next.entity.id().wrapping_sub(self.entity.id() + 1) as i64));
        bits.flag(next.form == self.form);
        if next.form != self.form {
            for (old, new) in self.form.numbers().into_iter().zip(next.form.numbers()) {
                bits.flag(old == new);
                if old != new {
                    bits.number(new);
                }
            }
        }
    }

    pub fn write_end(bits: &mut BitWriter) {
        bits.flag(false);
        bits.number(0);
    }

    /// Moves on to the next entry. False if there is none.
    pub fn read_next(&mut self, bits: &mut BitReader) -> Result<bool> {
        let mut id = self.entity.id() + 1;
        if !bits.flag() {
            let Some(gap) = bits.number()?.checked_sub(1) else { return Ok(false) };
            id = id.wrapping_add_signed(unzigzag(gap));
            if !bits.flag() {
                let mut numbers = self.form.numbers();
                for number in &mut numbers {
                    if !bits.flag() {
                        *number = bits.number()?;
                    }
                }
                self.form = Form::from_numbers(numbers)?;
            }
        }
        self.entity = if id == 0 { Entity::PLACEHOLDER } else { entity_with(id)? };
        Ok(true)
    }
}
