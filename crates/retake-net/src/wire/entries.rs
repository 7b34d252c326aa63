//! The entities of a state packet. Each is a patch if only its numbers changed, and else coded in full.

use std::sync::Arc;

use retake::coding::ValueCoder;
use retake::{Entity, EntitySnapshot};

use super::entity::{EntityCodec, entity_with, maybe};
use super::numbering::Wire;
use super::patch::Patch;
use super::patches::Patches;
use super::{bounded, slot};
use crate::{Error, Result};

/// Ages are counted up to this many ticks, which is further back than anything blends.
const MAX_AGE: u64 = 255;

/// A writer borrows its states, and a reader owns them.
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
    /// The last tick at which it stood still.
    pub still_until: u64,
    /// The ticks since a teleport that the client may have missed.
    pub teleport_age: Option<u64>,
}

pub(crate) type Outgoing<'a> = (Entity, Entry<&'a Arc<EntitySnapshot>>);

pub(crate) struct Entries<'a> {
    packet: &'a mut ValueCoder,
    wire: &'a Wire,
    tick: u64,
    last: Entity,
}

impl<'a> Entries<'a> {
    pub fn new(packet: &'a mut ValueCoder, wire: &'a Wire, tick: u64) -> Self {
        Self { packet, wire, tick, last: Entity::PLACEHOLDER }
    }

    pub fn written(&self) -> usize {
        self.packet.written()
    }

    /// `spent` is given a component's place in the schema and the bits that it took.
    pub fn write(
        &mut self,
        (entity, entry): Outgoing<'_>,
        patches: &mut Patches,
        mut spent: impl FnMut(usize, usize),
    ) -> Result<()> {
        self.packet.flag(slot::MORE, true);
        self.id(entity)?;
        let update = match entry {
            Entry::Update(update) => update,
            Entry::Removal { by_view } => {
                self.packet.number(slot::KIND, EntryKind::Removal.number())?;
                self.packet.flag(slot::VIEW, by_view);
                return Ok(());
            }
        };
        let (since, old) = update.baseline.unzip();
        let patch = old.and_then(|old| patches.between([old, update.state]));
        let kind = match since {
            Some(since) => EntryKind::Change { age: self.tick - since, patched: patch.is_some() },
            None => EntryKind::Whole,
        };
        self.packet.number(slot::KIND, kind.number())?;
        if since.is_none() {
            self.packet.flag(slot::VIEW, update.entered);
        }
        self.timing(since, update.still_until, update.teleport_age)?;
        if let Some(patch) = patch {
            patch.write(self.packet, spent);
            return Ok(());
        }
        let mut codec = EntityCodec { packet: self.packet, wire: self.wire };
        codec.state(entity, old.map(|old| &**old), Some(update.state), &mut spent).map(drop)
    }

    pub fn end(&mut self) {
        self.packet.flag(slot::MORE, false);
    }

    /// The next entry, if there is one. `held` gives an entity's state as of a tick.
    pub fn read(
        &mut self,
        held: impl Fn(Entity, u64) -> Option<Arc<EntitySnapshot>>,
    ) -> Result<Option<(Entity, Entry)>> {
        if !self.packet.flag(slot::MORE, false) {
            return Ok(None);
        }
        let entity = self.id(Entity::PLACEHOLDER)?;
        let (baseline, patched) = match EntryKind::of(self.packet.number(slot::KIND, 0)?) {
            EntryKind::Removal => {
                let by_view = self.packet.flag(slot::VIEW, false);
                return Ok(Some((entity, Entry::Removal { by_view })));
            }
            EntryKind::Whole => (None, false),
            EntryKind::Change { age, patched } => {
                let found = self.tick.checked_sub(age).and_then(|at| Some((at, held(entity, at)?)));
                let missing =
                    || Error::invalid(format_args!("entity {entity} has no such baseline"));
                (Some(found.ok_or_else(missing)?), patched)
            }
        };
        let entered = baseline.is_some() || self.packet.flag(slot::VIEW, false);
        let (since, old) = baseline.as_ref().map(|(at, old)| (*at, &**old)).unzip();
        let (still_until, teleport_age) = self.timing(since, 0, None)?;
        let state = match old.filter(|_| patched) {
            Some(old) => {
                let rows = Patch::read(self.packet, &old.rows, self.wire.schema().limits())?;
                EntitySnapshot { rows, info: old.info.clone(), gone_keys: old.gone_keys.clone() }
            }
            None => {
                let mut codec = EntityCodec { packet: self.packet, wire: self.wire };
                codec.state(entity, old, None, &mut |_, _| {})?
            }
        };
        let update = Update { state: state.into(), baseline, entered, still_until, teleport_age };
        Ok(Some((entity, Entry::Update(update))))
    }

    #[inline]
    fn id(&mut self, entity: Entity) -> Result<Entity> {
        let id = self.packet.near(slot::ID, self.last.id(), entity.id())?;
        self.last = if id == 0 { Entity::PLACEHOLDER } else { entity_with(id)? };
        Ok(self.last)
    }

    /// A rest that ended by the baseline's tick changes no blend, so it is given as that tick.
    #[inline]
    fn timing(
        &mut self,
        since: Option<u64>,
        still_until: u64,
        teleport_age: Option<u64>,
    ) -> Result<(u64, Option<u64>)> {
        let earliest = since.unwrap_or(0).max(self.tick.saturating_sub(MAX_AGE));
        if self.packet.flag(slot::STEADY, still_until <= earliest && teleport_age.is_none()) {
            return Ok((earliest, None));
        }
        let moving_for = self.tick - still_until.max(earliest);
        let moving_for = bounded(self.packet, slot::MOVING, moving_for, self.tick - earliest)?;
        Ok((self.tick - moving_for, maybe(self.packet, teleport_age)?))
    }
}

/// How an entry is told. Nearly all in a packet are alike, so this is one number.
#[derive(Clone, Copy)]
enum EntryKind {
    Removal,
    Whole,
    /// Against the state of so many ticks before, which is at least one.
    Change {
        age: u64,
        patched: bool,
    },
}

impl EntryKind {
    fn number(self) -> u64 {
        match self {
            Self::Removal => 0,
            Self::Whole => 1,
            Self::Change { age, patched } => 2 * age + u64::from(patched),
        }
    }

    fn of(number: u64) -> Self {
        match number {
            0 => Self::Removal,
            1 => Self::Whole,
            _ => Self::Change { age: number / 2, patched: number % 2 == 1 },
        }
    }
}
