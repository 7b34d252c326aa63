//! Other players' inputs, for a client that predicts their entities.

use retake::Event;
use retake::coding::ValueCoder;

use super::entity::maybe;
use super::numbering::Wire;
use super::{bounded, slot};
use crate::predict::turn::Seat;
use crate::{Error, Result};

/// The most inputs that are relayed ahead of their tick.
pub(crate) const MAX_AHEAD: usize = 8;

/// One player's inputs, from a packet's tick on.
#[derive(Clone)]
pub(crate) struct Relayed {
    pub owner: u64,
    /// A bot or an absent player has none.
    pub seat: Option<Seat>,
    pub absent: bool,
    /// What their turn ran with, unless that was the default.
    pub used: Option<Event>,
    /// Those that the server holds for the next ticks.
    pub ahead: Vec<Event>,
}

pub(super) fn code(
    packet: &mut ValueCoder,
    wire: &Wire,
    tick: u64,
    given: &[Relayed],
) -> Result<Vec<Relayed>> {
    let (mut out, most) = (Vec::<Relayed>::new(), wire.schema().limits().entities as u64);
    for index in 0..bounded(packet, slot::HEAD, given.len() as u64, most)? as usize {
        let given = given.get(index);
        let before = out.last().map_or(0, |last| last.owner);
        let owner = packet.near(slot::ID, before, given.map_or(0, |given| given.owner))?;
        let seat = maybe(packet, given.and_then(|given| Some(given.seat?.number().into())))?;
        let seat = seat.map(|number| {
            let seat = number.try_into().ok().and_then(Seat::new);
            seat.ok_or_else(|| Error::invalid(format_args!("{number} is not a seat")))
        });
        let absent = packet.flag(slot::KIND, given.is_some_and(|given| given.absent));
        let used = given.and_then(|given| given.used.as_ref());
        let used = packet.flag(slot::MORE, used.is_some()).then(|| {
            let old = out.last().and_then(|last| last.used.as_ref());
            wire.code_event(packet, slot::EVENT, tick, old, used)
        });
        let (used, mut ahead) = (used.transpose()?, Vec::new());
        let given = given.map_or(&[][..], |given| &given.ahead);
        for nth in 0..bounded(packet, slot::KIND, given.len() as u64, MAX_AHEAD as u64)? {
            let (old, new) = (ahead.last().or(used.as_ref()), given.get(nth as usize));
            ahead.push(wire.code_event(packet, slot::EVENT, tick + 1 + nth, old, new)?);
        }
        out.push(Relayed { owner, seat: seat.transpose()?, absent, used, ahead });
    }
    Ok(out)
}
