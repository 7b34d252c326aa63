//! What the server sends: state packets, and reliable calls.

use std::sync::Arc;

use retake::coding::ValueCoder;
use retake::{Entity, EntitySnapshot};

use super::calls::{self, Call};
use super::entries::{Entries, Entry, Outgoing};
use super::numbering::Wire;
use super::patches::Patches;
use super::{counter, kind, message, slot};
use crate::{Error, Result};

/// Room kept for the mark after the last entry, and for what the coder still holds.
const CLOSING_BYTES: usize = 20;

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
    /// With this many of the first parts, the client has its own entities as of this tick. 0 if not.
    pub owned: u8,
    /// With this many, it has everything as of this tick. 0 if not.
    pub whole: u8,
}

impl Part {
    pub const BYTES: usize = 3;

    pub fn mark(self, message: &mut [u8]) {
        message[..Self::BYTES].copy_from_slice(&[self.index, self.owned, self.whole]);
    }
}

impl Head {
    fn code(self, packet: &mut ValueCoder) -> Result<Self> {
        let (sequence, tick) = (counter(packet, self.sequence)?, counter(packet, self.tick)?);
        let received = counter(packet, self.received)?;
        let next_input = packet.near(slot::HEAD, tick, self.next_input)?;
        let slack = packet
            .flag(slot::HEAD, self.slack.is_some())
            .then(|| packet.near(slot::HEAD, 0, self.slack.unwrap_or(0) as u64));
        Ok(Self {
            sequence,
            tick,
            received,
            next_input,
            slack: slack.transpose()?.map(|slack| slack as i64),
        })
    }
}

pub(crate) struct Written {
    pub bytes: Vec<u8>,
    /// How many of the entries it holds.
    pub entries: usize,
    pub bits_by_component: Vec<usize>,
}

/// Writes state packets, for all clients in turn.
pub(crate) struct PacketWriter<'a> {
    pub wire: &'a Wire,
    pub patches: &'a mut Patches,
}

impl PacketWriter<'_> {
    /// Writes the `calls`, and then as many entries as fit in `room` bytes.
    pub fn write<'a>(
        &mut self,
        head: Head,
        calls: &[Call],
        given: impl Iterator<Item = Outgoing<'a>> + Clone,
        room: usize,
    ) -> Result<Written> {
        let (mut most, mut limit) = (usize::MAX, room.saturating_sub(Part::BYTES + CLOSING_BYTES));
        'afresh: loop {
            let mut packet = ValueCoder::writer(self.wire.schema(), *self.wire.schema().limits());
            head.code(&mut packet)?;
            calls::code(&mut packet, self.wire, head.tick, calls, calls.len())?;
            let mut entries = Entries::new(&mut packet, self.wire, head.tick);
            let mut bits_by_component = vec![0; self.wire.schema().components().len()];
            let (mut count, mut largest) = (0, 0);
            for entry in given.clone().take(most) {
                // Stopping while one more of the largest would fit mostly saves writing it all twice.
                let before = entries.written();
                if before + largest > limit {
                    break;
                }
                entries.write(entry, self.patches, |at, bits| bits_by_component[at] += bits)?;
                if entries.written() > limit {
                    most = count;
                    limit = usize::MAX;
                    continue 'afresh;
                }
                count += 1;
                largest = largest.max(entries.written() - before);
            }
            entries.end();
            let mut bytes = vec![0; Part::BYTES];
            packet.finish(&mut bytes);
            return Ok(Written { bytes, entries: count, bits_by_component });
        }
    }
}

/// A state packet whose head has been read.
pub(crate) struct Incoming {
    pub part: Part,
    pub head: Head,
    pub calls: Vec<Call>,
    packet: ValueCoder,
}

impl Incoming {
    pub fn open(wire: &Wire, bytes: &[u8]) -> Result<Self> {
        let (&[index, owned, whole], rest) =
            bytes.split_first_chunk().ok_or_else(|| Error::invalid("a packet is too short"))?;
        let limits = wire.schema().limits();
        let mut packet = ValueCoder::reader(wire.schema(), *limits, rest)?;
        let head = Head::default().code(&mut packet)?;
        let calls = calls::code(&mut packet, wire, head.tick, &[], limits.events)?;
        Ok(Self { part: Part { index, owned, whole }, head, calls, packet })
    }

    pub fn entries(
        &mut self,
        wire: &Wire,
        held: impl Fn(Entity, u64) -> Option<Arc<EntitySnapshot>>,
    ) -> Result<Vec<(Entity, Entry)>> {
        let mut entries = Entries::new(&mut self.packet, wire, self.head.tick);
        let (mut out, mut seen) = (Vec::new(), foldhash::HashSet::default());
        while let Some(entry) = entries.read(&held)? {
            // Each entry copies its baseline, so a few bits could otherwise take any memory.
            if !seen.insert(entry.0) {
                return Err(Error::invalid(format_args!("a packet has entity {} twice", entry.0)));
            }
            if out.len() >= wire.schema().limits().entities {
                return Err(Error::invalid("a packet has more entities than the limit"));
            }
            out.push(entry);
        }
        Ok(out)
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
            let given =
                ids.map(|id| (Entity::from_id(id).unwrap(), Entry::Removal { by_view: true }));
            let mut writer = PacketWriter { wire: &wire, patches: &mut Patches::default() };
            let written = writer.write(Head::default(), &[], given.into_iter(), 1000).unwrap();
            Incoming::open(&wire, &written.bytes).unwrap().entries(&wire, |_, _| None)
        };
        assert_eq!(read([1, 2, 3]).unwrap().len(), 3);
        assert!(read([1, 2, 1]).err().unwrap().to_string().contains("entity 1 twice"));
    }
}
