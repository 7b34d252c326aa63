//! The events that a server sends, each with what a client may lack of its subject.

use retake::coding::ValueCoder;
use retake::{Audience, EntityInfo, Event};

use super::entity::{info, maybe};
use super::numbering::Wire;
use super::{bounded, slot};
use crate::Result;

/// The most entities that one call describes.
pub(crate) const MAX_DESCRIBED: usize = 16;

pub(crate) struct Call {
    pub event: Event,
    /// The subject and its nearest ancestors, unless the client is known to hold them.
    ///
    /// Filters on the client's recording judge the event by these.
    pub described: Vec<EntityInfo>,
}

/// Codes at most `most` calls of one tick.
pub(super) fn code(
    packet: &mut ValueCoder,
    wire: &Wire,
    tick: u64,
    given: &[Call],
    most: usize,
) -> Result<Vec<Call>> {
    let mut out: Vec<Call> = Vec::new();
    for index in 0..bounded(packet, slot::HEAD, given.len() as u64, most as u64)? as usize {
        let (last, given) = (out.last().map(|call| &call.event), given.get(index));
        let event =
            wire.code_event(packet, slot::EVENT, tick, last, given.map(|call| &call.event))?;
        out.push(describe_subject(packet, given, event)?);
    }
    Ok(out)
}

fn describe_subject(packet: &mut ValueCoder, given: Option<&Call>, event: Event) -> Result<Call> {
    const AUDIENCES: [Audience; 4] =
        [Audience::All, Audience::Team, Audience::Owner, Audience::Server];
    let mut call = Call { event, described: Vec::new() };
    let mut next = call.event.subject();
    while let Some(entity) = next.filter(|_| call.described.len() < MAX_DESCRIBED) {
        let given = given.and_then(|given| given.described.get(call.described.len()));
        if !packet.flag(slot::DESCRIBED, given.is_some()) {
            break;
        }
        let described = info(packet, entity, given)?;
        next = described.parent;
        call.described.push(described);
    }
    if !call.described.is_empty() {
        let given = given.map(|given| &given.event);
        let audience = given.map_or(0, |event| event.subject_audience() as u64);
        let audience = AUDIENCES[bounded(packet, slot::DESCRIBED, audience, 3)? as usize];
        let owner = maybe(packet, given.and_then(Event::subject_owner))?;
        call.event = call.event.with_subject_audience(audience, owner);
    }
    Ok(call)
}
