//! The record of what a frame's world does not show: the ids used so far, and gone subjects.

use std::collections::VecDeque;
use std::sync::Arc;

use super::bytes::{Bytes, put_varint};
use super::record::{kind, put_record};
use crate::world::ids::{BEFORE_HIDDEN, UsedIds};
use crate::{Audience, Entity, EntityInfo, Error, Key, Limits, Result};

/// A record ends once it has this much, or a sixteenth of the limit.
const RECORD_BYTES: usize = 1 << 16;

/// What an entry starts with. An entity's has its audience in the low two bits.
mod head {
    pub const AUDIENCE: u64 = 0x03;
    pub const IDS: u64 = 0x04;
    pub const TEMPLATE: u64 = 0x08;
    pub const PARENT: u64 = 0x10;
    pub const OWNER: u64 = 0x20;
    pub const KEY: u64 = 0x40;
}

pub(crate) enum PastEntry {
    Ids(UsedIds),
    Gone(EntityInfo),
}

/// Gathers the entries for one block.
#[derive(Default)]
pub(crate) struct PastWriter {
    payload: Vec<u8>,
    tick: u64,
    template: Arc<str>,
}

impl PastWriter {
    pub fn push_ids(&mut self, tick: u64, ids: UsedIds) {
        self.start_entry(tick, head::IDS);
        put_varint(ids.public, &mut self.payload);
        put_varint(ids.hidden - BEFORE_HIDDEN, &mut self.payload);
    }

    pub fn push_gone(&mut self, tick: u64, info: &EntityInfo, limits: &Limits, out: &mut Vec<u8>) {
        // Names may be too long for any record. Then a reader knows the entity by its id alone.
        if info.words() * 8 > limits.record_bytes / 2 {
            return;
        }
        let parts = [
            (head::TEMPLATE, info.template != self.template),
            (head::PARENT, info.parent.is_some()),
            (head::OWNER, info.owner.is_some()),
            (head::KEY, info.key.is_some()),
        ];
        let present: u64 = parts.iter().filter(|(_, is_there)| *is_there).map(|(bit, _)| bit).sum();
        self.start_entry(tick, present | info.audience as u64);
        put_varint(info.id.id(), &mut self.payload);
        if info.template != self.template {
            put_text(&info.template, &mut self.payload);
            self.template = info.template.clone();
        }
        if let Some(parent) = info.parent {
            put_varint(parent.id(), &mut self.payload);
        }
        if let Some(owner) = info.owner {
            self.payload.extend(owner.to_le_bytes());
        }
        if let Some(key) = &info.key {
            put_text(&key.name, &mut self.payload);
            put_varint(key.home.map_or(0, Entity::id), &mut self.payload);
        }
        self.end_record_if_full(limits, out);
    }

    pub fn end_record_if_full(&mut self, limits: &Limits, out: &mut Vec<u8>) {
        if self.payload.len() >= RECORD_BYTES.min(limits.record_bytes / 16) {
            self.end_record(out);
        }
    }

    /// Appends the entries so far as a record, if there are any.
    pub fn end_record(&mut self, out: &mut Vec<u8>) {
        if !self.payload.is_empty() {
            put_record(kind::PAST, &self.payload, 0, out);
            self.payload.clear();
            self.tick = 0;
            self.template = Arc::default();
        }
    }

    fn start_entry(&mut self, tick: u64, head: u64) {
        put_varint(tick - std::mem::replace(&mut self.tick, tick), &mut self.payload);
        put_varint(head, &mut self.payload);
    }
}

fn put_text(text: &str, out: &mut Vec<u8>) {
    put_varint(text.len() as u64, out);
    out.extend(text.as_bytes());
}

/// Appends a record's entries, each with its tick.
pub(crate) fn parse_past(
    payload: &[u8],
    limits: &Limits,
    out: &mut VecDeque<(u64, PastEntry)>,
) -> Result<()> {
    let (mut bytes, mut tick, mut template) = (Bytes(payload), 0_u64, Arc::default());
    while !bytes.0.is_empty() {
        tick = tick.saturating_add(bytes.varint()?);
        let entry = match bytes.varint()? {
            head::IDS => PastEntry::Ids(parse_ids(&mut bytes)?),
            head => PastEntry::Gone(parse_info(head, &mut template, &mut bytes, limits)?),
        };
        limits.check_world_words(((out.len() + 1) * size_of::<PastEntry>() / 8) as u64)?;
        out.push_back((tick, entry));
    }
    Ok(())
}

fn parse_ids(bytes: &mut Bytes) -> Result<UsedIds> {
    let ids = UsedIds { public: bytes.varint()?, hidden: bytes.varint()? + BEFORE_HIDDEN };
    if ids.is_sound() { Ok(ids) } else { Err(Error::damaged("the used ids are out of range")) }
}

fn parse_info(
    head: u64,
    template: &mut Arc<str>,
    bytes: &mut Bytes,
    limits: &Limits,
) -> Result<EntityInfo> {
    let entity = |id| Entity::from_id(id).ok_or_else(|| Error::damaged("an id is out of range"));
    let text = |bytes: &mut Bytes| {
        let text = bytes.sized()?;
        limits.check_value_bytes(text.len() as u64)?;
        str::from_utf8(text).map(Arc::<str>::from).map_err(Error::damaged)
    };
    let id = entity(bytes.varint()?)?;
    if head & head::TEMPLATE != 0 {
        *template = text(bytes)?;
    }
    let mut info = EntityInfo::new(id, template.clone());
    info.audience = Audience::EACH[(head & head::AUDIENCE) as usize];
    if head & head::PARENT != 0 {
        info.parent = Some(entity(bytes.varint()?)?);
    }
    if head & head::OWNER != 0 {
        info.owner = Some(bytes.fixed()?);
    }
    if head & head::KEY != 0 {
        info.key = Some(Key::new(text(bytes)?, Entity::from_id(bytes.varint()?)));
    }
    Ok(info)
}
