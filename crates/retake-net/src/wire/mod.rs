//! The messages, each described once for both its writer and its reader.

mod bits;
pub(crate) mod calls;
mod differences;
pub(crate) mod down;
mod entity;
pub(crate) mod entries;
mod guesses;
pub(crate) mod handshake;
pub(crate) mod numbering;
mod patch;
mod patch_plan;
pub(crate) mod relay;
pub(crate) mod store;
pub(crate) mod stream;
pub(crate) mod up;

use retake::Event;
use retake::coding::ValueCoder;

use crate::{Error, Result};
use numbering::Wire;

/// No message is longer, so a transport never has to split one.
pub const MAX_MESSAGE_BYTES: usize = 1150;

/// The states of an entity that a client keeps, and so how old a baseline may be.
pub(crate) const BASELINES: usize = 64;

/// View ticks are sent in 256ths.
pub(crate) const FRACTION: f64 = 256.0;

/// Far above any real tick, and far below any overflow.
const MAX_COUNTER: u64 = 1 << 44;

/// What a transport must provide.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Channel {
    /// Messages may be lost, repeated or reordered.
    Unreliable,
    /// Every message arrives once, in order.
    Reliable,
}

/// The first byte of a message on the reliable stream.
pub(crate) mod kind {
    pub const HELLO: u8 = 0;
    pub const WELCOME: u8 = 1;
    pub const STATE: u8 = 2;
    pub const CALLS: u8 = 3;
    pub const KILL_CAM: u8 = 4;
}

/// The models of a packet. Flags and numbers are counted apart.
pub(crate) mod slot {
    pub const HEAD: u8 = 0;
    pub const MORE: u8 = 1;
    pub const ID: u8 = 2;
    pub const KIND: u8 = 3;
    pub const RARE: u8 = 6;
    pub const COMPONENT: u8 = 7;
    pub const SAME: u8 = 8;
    pub const VIEW: u8 = 9;
    /// Takes two.
    pub const EVENT: u8 = 10;
    pub const DESCRIBED: u8 = 12;
}

/// Codes a tick, a sequence number or an offset.
pub(crate) fn counter(packet: &mut ValueCoder, value: u64) -> Result<u64> {
    bounded(packet, slot::HEAD, value, MAX_COUNTER)
}

pub(crate) fn bounded(packet: &mut ValueCoder, slot: u8, value: u64, most: u64) -> Result<u64> {
    match packet.number(slot, value)? {
        value if value <= most => Ok(value),
        value => Err(Error::invalid(format_args!("{value} is more than the {most} allowed"))),
    }
}

/// Codes at most `most` events of one tick.
pub(crate) fn events(
    packet: &mut ValueCoder,
    wire: &Wire,
    tick: u64,
    given: &[Event],
    most: usize,
) -> Result<Vec<Event>> {
    let mut out: Vec<Event> = Vec::new();
    for index in 0..bounded(packet, slot::HEAD, given.len() as u64, most as u64)? as usize {
        out.push(wire.code_event(packet, slot::EVENT, tick, out.last(), given.get(index))?);
    }
    Ok(out)
}

/// A message of this kind, for the reliable stream.
pub(crate) fn message(kind: u8, packet: ValueCoder) -> Vec<u8> {
    let mut bytes = vec![kind];
    packet.finish(&mut bytes);
    bytes
}
