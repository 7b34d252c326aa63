//! What the server sends: state packets, and reliable calls.
//!
//! A state packet has its [`Part`], the length of its coded section, that section, and then plain
//! bits. The coded section has calls, inputs and the states that are not patches, and most packets
//! have none. The plain bits have the [`Head`], and each entry with its patch.

use std::sync::Arc;

use retake::coding::ValueCoder;
use retake::{Entity, EntitySnapshot};
use smallvec::{SmallVec, smallvec};

use super::bits::{BitReader, BitWriter, unzigzag, zigzag};
use super::calls::{self, Call};
use super::entity::EntityCodec;
use super::entries::{Entry, Form, Heading, Telling, Update};
use super::guesses::Guesses;
use super::numbering::Wire;
use super::patch::PatchReader;
use super::relay::{self, Relayed};
use super::store::{Patch, StateId, StateStore};
use super::{MAX_COUNTER, MAX_MESSAGE_BYTES, counter, kind, message};
use crate::{Error, Result};

/// The most that finishing a value coder adds, with a second byte for the section's length.
const CLOSING_BYTES: usize = 17;

/// What a state packet says besides its entities.
#[derive(Clone, Copy, Default)]
pub(crate) struct Head {
    pub sequence: u64,
    pub tick: u64,
    /// How much of the client's stream has arrived.
    pub received: u64,
    /// The first tick whose input the server still wants.
    pub next_input: u64,
    /// How many ticks past this one the client's inputs reached, when it ran.
    pub slack: Option<i64>,
}

/// Which part of its tick a packet is. It is known only once all are written, so it is not coded.
#[derive(Clone, Copy, Default)]
pub(crate) struct Part {
    pub index: u8,
    /// With this many of the first parts, the client has all that it predicts as of this tick,
    /// and the inputs that are relayed with it. 0 if none of that is sent in this tick,
    /// and [`Self::NEVER`] if only some is.
    pub owned: u8,
    /// With this many, it has everything as of this tick. 0 if not.
    pub whole: u8,
}

impl Part {
    pub const BYTES: usize = 3;
    /// More parts than any tick has.
    pub const NEVER: u8 = u8::MAX;

    pub fn mark(self, message: &mut [u8]) {
        message[..Self::BYTES].copy_from_slice(&[self.index, self.owned, self.whole]);
    }
}

impl Head {
    fn write(self, bits: &mut BitWriter) {
        let next_input = zigzag(self.next_input.wrapping_sub(self.tick) as i64);
        let slack = self.slack.map_or(0, |slack| zigzag(slack).saturating_add(1));
        for number in [self.sequence, self.tick, self.received, next_input, slack] {
            bits.number(number);
        }
    }

    fn read(bits: &mut BitReader) -> Result<Self> {
        let (sequence, tick, received) = (bits.number()?, bits.number()?, bits.number()?);
        if sequence.max(tick).max(received) > MAX_COUNTER {
            return Err(Error::invalid(format_args!("a packet counts past {MAX_COUNTER}")));
        }
        let next_input = tick.wrapping_add_signed(unzigzag(bits.number()?));
        let slack = bits.number()?.checked_sub(1).map(unzigzag);
        Ok(Self { sequence, tick, received, next_input, slack })
    }
}

/// The bits that each component took, by its place in the schema.
pub(crate) type ComponentBits = SmallVec<[u64; 8]>;

/// Whether an entry went into a packet.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Fit {
    Added,
    /// The packet is as it was.
    Refused,
    /// The value coder cannot take it back, so the packet must be written again.
    Spoiled,
}

/// A state packet that is being written.
pub(crate) struct Outgoing<'a> {
    wire: &'a Wire,
    tick: u64,
    plain: BitWriter,
    coded: Option<ValueCoder>,
    /// All but the plain bits, at the most.
    other_bytes: usize,
    last: Heading,
    /// The most bytes that a coded state has taken.
    largest: usize,
    pub bits_by_component: ComponentBits,
}

impl<'a> Outgoing<'a> {
    pub fn new(wire: &'a Wire, head: Head, calls: &[Call], inputs: &[Relayed]) -> Result<Self> {
        let mut packet = Self {
            wire,
            tick: head.tick,
            plain: BitWriter::with_capacity(MAX_MESSAGE_BYTES),
            coded: None,
            other_bytes: Part::BYTES + 1,
            last: Heading::first(),
            largest: 0,
            bits_by_component: smallvec![0; wire.schema().components().len()],
        };
        head.write(&mut packet.plain);
        if !calls.is_empty() || !inputs.is_empty() {
            let coded = packet.start_coded(calls, inputs)?;
            packet.keep_coded(coded);
        }
        Ok(packet)
    }

    /// Its length if it ended here, at the most.
    #[inline]
    pub fn bytes(&self) -> usize {
        self.bytes_with(0)
    }

    #[inline]
    fn bytes_with(&self, bits: usize) -> usize {
        self.other_bytes + (self.plain.len() + bits + Heading::END_BITS).div_ceil(8)
    }

    /// Adds an entry, if the packet then has no more than `room` bytes.
    #[inline(always)]
    pub fn add(
        &mut self,
        entity: Entity,
        entry: Entry<StateId>,
        store: &mut StateStore,
        room: usize,
    ) -> Result<Fit> {
        let update = match entry {
            Entry::Update(update) => update,
            Entry::Removal { by_view } => {
                let form = Form::plain(if by_view { Telling::Left } else { Telling::Despawned });
                return Ok(self.add_plain(entity, form, Patch::default(), room));
            }
        };
        let form = Form::of(&update, self.tick);
        if let Some((_, old)) = update.baseline
            && let Some(patch) = store.patch([old, update.state], form.moving(self.tick))
        {
            return Ok(self.add_plain(
                entity,
                Form { telling: Telling::Patched, ..form },
                patch,
                room,
            ));
        }
        self.add_coded(Heading { entity, form }, update, store, room)
    }

    #[inline(always)]
    fn add_plain(&mut self, entity: Entity, form: Form, patch: Patch<'_>, room: usize) -> Fit {
        if self.last.leads_to(entity, &form) && self.bytes_with(1 + patch.length) <= room {
            self.last.write_like(&mut self.plain, entity);
        } else if !self.add_heading(Heading { entity, form }, patch.length, room) {
            return Fit::Refused;
        }
        self.plain.append(patch.blocks, patch.length);
        for share in patch.shares {
            self.bits_by_component[share.component as usize] += u64::from(share.bits);
        }
        Fit::Added
    }

    /// False if that would leave no room for so many more bits.
    #[inline(never)]
    fn add_heading(&mut self, heading: Heading, bits: usize, room: usize) -> bool {
        let (length, last) = (self.plain.len(), self.last);
        self.last.write_next(&mut self.plain, heading);
        let fits = self.bytes_with(bits) <= room;
        if !fits {
            self.plain.truncate(length);
            self.last = last;
        }
        fits
    }

    #[inline(never)]
    fn add_coded(
        &mut self,
        heading: Heading,
        update: Update<StateId>,
        store: &StateStore,
        room: usize,
    ) -> Result<Fit> {
        // Stopping while one more of the largest would fit mostly saves writing it all twice.
        let before = self.bytes();
        if before + self.largest > room {
            return Ok(Fit::Refused);
        }
        self.last.write_next(&mut self.plain, heading);
        let mut coded = self.coded.take().map_or_else(|| self.start_coded(&[], &[]), Ok)?;
        let old = update.baseline.map(|(_, old)| &**store.get(old));
        let mut spent = |at: usize, bits: usize| self.bits_by_component[at] += bits as u64;
        let mut codec = EntityCodec { packet: &mut coded, wire: self.wire };
        codec.state(heading.entity, old, Some(store.get(update.state)), &mut spent)?;
        self.keep_coded(coded);
        self.largest = self.largest.max(self.bytes() - before);
        Ok(if self.bytes() > room { Fit::Spoiled } else { Fit::Added })
    }

    fn start_coded(&self, calls: &[Call], inputs: &[Relayed]) -> Result<ValueCoder> {
        let mut coded = ValueCoder::writer(self.wire.schema(), *self.wire.schema().limits());
        calls::code(&mut coded, self.wire, self.tick, calls, calls.len())?;
        relay::code(&mut coded, self.wire, self.tick, inputs)?;
        Ok(coded)
    }

    fn keep_coded(&mut self, coded: ValueCoder) {
        self.other_bytes = Part::BYTES + 1 + CLOSING_BYTES + coded.written();
        self.coded = Some(coded);
    }

    /// Its bytes, which have yet to be [marked](Part::mark). Only a restart may follow.
    pub fn finish(&mut self) -> Vec<u8> {
        let (mut bytes, mut coded) = (Vec::with_capacity(self.bytes()), Vec::new());
        if let Some(coder) = self.coded.take() {
            coder.finish(&mut coded);
        }
        bytes.extend([0; Part::BYTES]);
        write_length(coded.len(), &mut bytes);
        bytes.extend(coded);
        Heading::write_end(&mut self.plain);
        self.plain.append_to(&mut bytes);
        bytes
    }

    /// Begins the tick's next packet in the same memory.
    pub fn restart(&mut self, head: Head) {
        self.plain.truncate(0);
        head.write(&mut self.plain);
        (self.other_bytes, self.last, self.largest) = (Part::BYTES + 1, Heading::first(), 0);
        self.bits_by_component.fill(0);
    }
}

/// Seven bits to a byte, lowest first. The high bit says that more follow.
fn write_length(mut length: usize, out: &mut Vec<u8>) {
    while length >= 0x80 {
        out.push(length as u8 | 0x80);
        length >>= 7;
    }
    out.push(length as u8);
}

/// The coded section and the plain bits.
fn split_sections(bytes: &[u8]) -> Option<(&[u8], &[u8])> {
    let last = bytes.iter().take(5).position(|byte| byte & 0x80 == 0)?;
    let length = bytes[..=last].iter().rfold(0, |above, byte| above << 7 | u64::from(byte & 0x7f));
    bytes[last + 1..].split_at_checked(length.try_into().ok()?)
}

/// A state packet whose head has been read.
pub(crate) struct Incoming {
    pub part: Part,
    pub head: Head,
    pub calls: Vec<Call>,
    pub inputs: Vec<Relayed>,
    plain: BitReader,
    coded: Option<ValueCoder>,
}

impl Incoming {
    pub fn open(wire: &Wire, bytes: &[u8]) -> Result<Self> {
        let too_short = || Error::invalid("a packet is too short");
        let (&[index, owned, whole], rest) = bytes.split_first_chunk().ok_or_else(too_short)?;
        let (section, plain) = split_sections(rest).ok_or_else(too_short)?;
        let mut plain = BitReader::new(plain);
        let (part, head) = (Part { index, owned, whole }, Head::read(&mut plain)?);
        let (mut calls, mut inputs, mut coded) = (Vec::new(), Vec::new(), None);
        if !section.is_empty() {
            let limits = wire.schema().limits();
            let coded = coded.insert(ValueCoder::reader(wire.schema(), *limits, section)?);
            calls = calls::code(coded, wire, head.tick, &[], limits.events)?;
            inputs = relay::code(coded, wire, head.tick, &[])?;
        }
        Ok(Self { part, head, calls, inputs, plain, coded })
    }

    /// `held` gives an entity's state as of a tick.
    pub fn entries(
        &mut self,
        wire: &Wire,
        held: impl Fn(Entity, u64) -> Option<Arc<EntitySnapshot>>,
    ) -> Result<Vec<(Entity, Entry)>> {
        let (mut heading, mut guesses) = (Heading::first(), Guesses::new(wire.schema()));
        let (mut out, mut seen) = (Vec::new(), foldhash::HashSet::default());
        while heading.read_next(&mut self.plain)? {
            let Heading { entity, form } = heading;
            // Each entry copies its baseline, so a few bits could otherwise take any memory.
            if !seen.insert(entity) {
                return Err(Error::invalid(format_args!("a packet has entity {entity} twice")));
            }
            let most = wire.schema().limits().entities;
            if out.len() / 2 >= most {
                return Err(Error::invalid(format_args!(
                    "a packet has more than the limit of {most} entities"
                )));
            }
            let entry = match form.telling {
                Telling::Left => Entry::Removal { by_view: true },
                Telling::Despawned => Entry::Removal { by_view: false },
                _ => Entry::Update(self.update(wire, heading, &mut guesses, &held)?),
            };
            out.push((entity, entry));
        }
        Ok(out)
    }

    fn update(
        &mut self,
        wire: &Wire,
        Heading { entity, form }: Heading,
        guesses: &mut Guesses,
        held: impl Fn(Entity, u64) -> Option<Arc<EntitySnapshot>>,
    ) -> Result<Update<Arc<EntitySnapshot>>> {
        let tick = self.head.tick;
        let baseline = (form.age > 0).then(|| {
            let found = tick.checked_sub(form.age).and_then(|at| Some((at, held(entity, at)?)));
            found
                .ok_or_else(|| Error::invalid(format_args!("entity {entity} has no such baseline")))
        });
        let (baseline, ticks) = (baseline.transpose()?, form.moving(tick));
        let state = match (baseline.as_ref().map(|(_, old)| &**old), &mut self.coded) {
            (Some(old), _) if form.telling == Telling::Patched => {
                let mut reader = PatchReader { bits: &mut self.plain, ticks };
                let mut rows = Vec::with_capacity(old.rows.len());
                for row in &old.rows {
                    let guess = guesses.of(row.row().index());
                    rows.push(reader.row(row, guess, wire.schema().limits())?);
                }
                EntitySnapshot { rows, info: old.info.clone(), gone_keys: old.gone_keys.clone() }
            }
            (old, Some(packet)) => {
                EntityCodec { packet, wire }.state(entity, old, None, &mut |_, _| {})?
            }
            (_, None) => return Err(Error::invalid(format_args!("entity {entity} has no state"))),
        };
        Ok(Update {
            state: state.into(),
            baseline,
            entered: form.telling != Telling::Spawned,
            shared: form.shared,
            still_until: tick - u64::from(ticks),
            teleport_age: form.teleport.checked_sub(1),
        })
    }
}

pub(crate) fn write_calls(wire: &Wire, tick: u64, calls: &[Call]) -> Result<Vec<u8>> {
    let mut packet = ValueCoder::writer(wire.schema(), *wire.schema().limits());
    counter(&mut packet, tick)?;
    calls::code(&mut packet, wire, tick, calls, calls.len())?;
    Ok(message(kind::CALLS, packet))
}

pub(crate) fn read_calls(wire: &Wire, bytes: &[u8]) -> Result<Vec<Call>> {
    let mut packet = ValueCoder::reader(wire.schema(), *wire.schema().limits(), bytes)?;
    let tick = counter(&mut packet, 0)?;
    calls::code(&mut packet, wire, tick, &[], wire.schema().limits().events)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_entity_may_come_only_once_in_a_packet() {
        let wire = Wire::new(&retake::Schema::builder().build().unwrap());
        let read = |ids: [u64; 3]| {
            let mut store = StateStore::new(wire.schema());
            let mut packet = Outgoing::new(&wire, Head::default(), &[], &[]).unwrap();
            for entity in ids.map(|id| Entity::from_id(id).unwrap()) {
                packet.add(entity, Entry::Removal { by_view: true }, &mut store, 1000).unwrap();
            }
            Incoming::open(&wire, &packet.finish()).unwrap().entries(&wire, |_, _| None)
        };
        assert_eq!(read([1, 2, 3]).unwrap().len(), 3);
        assert!(read([1, 2, 1]).err().unwrap().to_string().contains("entity 1 twice"));
    }
}
