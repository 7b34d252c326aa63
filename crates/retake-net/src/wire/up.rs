//! What a client sends: acknowledgements, inputs and calls.

use retake::coding::ValueCoder;
use retake::{Event, Limits};

use super::numbering::Wire;
use super::{bounded, counter, events, kind, message, slot};
use crate::Result;

/// The most inputs in one packet.
pub(crate) const MAX_INPUTS: usize = 32;
/// The most unreliable calls in one packet.
pub(crate) const MAX_CALLS: usize = 16;
/// The most that the values of one message may decode to.
pub(crate) const MAX_VALUE_BYTES: usize = 16 << 10;

/// Which of the last 128 packets have come. Bit 0 is the newest.
#[derive(Clone, Copy, Default)]
pub(crate) struct AckWindow {
    pub newest: u64,
    pub bits: u128,
}

impl AckWindow {
    pub const SPAN: u64 = u128::BITS as u64;

    pub fn has(&self, sequence: u64) -> bool {
        self.newest
            .checked_sub(sequence)
            .is_some_and(|age| age < Self::SPAN && self.bits >> age & 1 == 1)
    }

    /// False for a repeat, or one too old to tell.
    pub fn insert(&mut self, sequence: u64) -> bool {
        if sequence > self.newest {
            self.bits =
                self.bits.checked_shl((sequence - self.newest).min(Self::SPAN) as u32).unwrap_or(0);
            self.newest = sequence;
        }
        let fresh = self.newest - sequence < Self::SPAN && !self.has(sequence);
        self.bits |= if fresh { 1 << (self.newest - sequence) } else { 0 };
        fresh
    }
}

#[derive(Clone)]
pub(crate) struct Command {
    pub input: Event,
    /// The tick that the player was looking at, in 256ths.
    pub view: u64,
}

#[derive(Default)]
pub(crate) struct Report {
    pub sequence: u64,
    /// The state packets that were applied.
    pub applied: AckWindow,
    /// How many have arrived at all, late ones too. The rest of `applied.newest` were lost.
    pub arrived: u64,
    /// The milliseconds that the newest waited for this report.
    pub held_millis: u64,
    /// How much of the server's stream has arrived.
    pub received: u64,
    /// The tick of the first command. The others follow it.
    pub first_tick: u64,
    pub commands: Vec<Command>,
    pub calls: Vec<Event>,
}

fn limits(wire: &Wire) -> Limits {
    let mut limits = *wire.schema().limits();
    limits.value_bytes = MAX_VALUE_BYTES;
    limits.world_bytes = 4 * MAX_VALUE_BYTES;
    limits
}

impl Report {
    pub fn write(&self, wire: &Wire) -> Result<Vec<u8>> {
        let (mut packet, mut bytes) = (ValueCoder::writer(wire.schema(), limits(wire)), Vec::new());
        self.code(&mut packet, wire)?;
        packet.finish(&mut bytes);
        Ok(bytes)
    }

    pub fn read(wire: &Wire, bytes: &[u8]) -> Result<Self> {
        Self::default().code(&mut ValueCoder::reader(wire.schema(), limits(wire), bytes)?, wire)
    }

    fn code(&self, packet: &mut ValueCoder, wire: &Wire) -> Result<Self> {
        let sequence = counter(packet, self.sequence)?;
        let newest = counter(packet, self.applied.newest)?;
        let bit = |bits, age| {
            bits | u128::from(packet.flag(slot::MORE, self.applied.bits >> age & 1 == 1)) << age
        };
        let applied = AckWindow { newest, bits: (0..AckWindow::SPAN.min(newest)).fold(0, bit) };
        let (arrived, held_millis) =
            (counter(packet, self.arrived)?, counter(packet, self.held_millis)?);
        let (received, first_tick) =
            (counter(packet, self.received)?, counter(packet, self.first_tick)?);
        let mut commands: Vec<Command> = Vec::new();
        for index in
            0..bounded(packet, slot::HEAD, self.commands.len() as u64, MAX_INPUTS as u64)? as usize
        {
            let (given, last) = (self.commands.get(index), commands.last());
            let expected = last.map_or(first_tick << 8, |last| last.view.wrapping_add(256));
            let view = packet.near(slot::VIEW, expected, given.map_or(0, |given| given.view))?;
            let (old, new) = (last.map(|last| &last.input), given.map(|given| &given.input));
            commands.push(Command {
                input: wire.code_event(packet, slot::EVENT, first_tick + index as u64, old, new)?,
                view,
            });
        }
        let calls = events(packet, wire, first_tick, &self.calls, MAX_CALLS)?;
        Ok(Self { sequence, applied, arrived, held_millis, received, first_tick, commands, calls })
    }
}

pub(crate) fn write_call(wire: &Wire, call: &Event) -> Result<Vec<u8>> {
    let mut packet = ValueCoder::writer(wire.schema(), limits(wire));
    events(&mut packet, wire, 0, std::slice::from_ref(call), 1)?;
    Ok(message(kind::CALLS, packet))
}

pub(crate) fn read_call(wire: &Wire, tick: u64, bytes: &[u8]) -> Result<Vec<Event>> {
    events(&mut ValueCoder::reader(wire.schema(), limits(wire), bytes)?, wire, tick, &[], 1)
}
