//! The framing of records, and the payloads of the small ones.

use super::bytes::{Bytes, put_json, put_varint};
use crate::time::Stamp;
use crate::{Error, ErrorKind, Limits, Meta, Result, Schema, Value};

pub(crate) const MAGIC: [u8; 8] = *b"\x89RETAKE\n";
pub(crate) const VERSION: u8 = 1;
/// Opens a segment's payload, so that a reader can find its way again after damage.
pub(crate) const MARKER: [u8; 8] = *b"\xa7\x1eSEG\xd3\x5c\xf0";
/// A record's kind and the longest length.
pub(crate) const MAX_HEAD: usize = 10;

pub(crate) mod kind {
    pub const HEADER: u8 = 0x01;
    pub const SEGMENT: u8 = 0x02;
    pub const BLOCK: u8 = 0x03;
    pub const SCHEMA: u8 = 0x04;
    /// Set in the kinds that a reader which does not know them may skip.
    pub const SKIPPABLE: u8 = 0x80;
    pub const META: u8 = 0x81;
    pub const ATTACHMENT: u8 = 0x82;
    pub const INDEX: u8 = 0x83;
    pub const END: u8 = 0x84;
    pub const SKIPPED: u8 = 0x85;
    pub const PAST: u8 = 0x86;
    pub const AUDIENCE: u8 = 0x87;

    pub fn is_known(kind: u8) -> bool {
        matches!(kind, HEADER..=SCHEMA | META..=AUDIENCE)
    }
}

/// A whole record whose checksum holds.
pub(crate) struct Record<'a> {
    pub kind: u8,
    pub payload: &'a [u8],
    pub checksum: u32,
    /// Its length with the framing.
    pub length: u64,
}

/// Blocks continue the checksum before them, so that none can be dropped or moved unnoticed.
fn checksum(bytes: &[u8], chain: u32) -> u32 {
    let mut hasher =
        crc32fast::Hasher::new_with_initial(if bytes[0] == kind::BLOCK { chain } else { 0 });
    hasher.update(bytes);
    hasher.finalize()
}

/// Appends a record, and returns its checksum.
pub(crate) fn put_record(kind: u8, payload: &[u8], chain: u32, out: &mut Vec<u8>) -> u32 {
    let start = out.len();
    out.push(kind);
    put_varint(payload.len() as u64, out);
    out.extend(payload);
    let sum = checksum(&out[start..], chain);
    out.extend(sum.to_le_bytes());
    sum
}

/// The whole length of the record that `head` begins, or `None` if `head` is too short to say.
pub(crate) fn record_length(head: &[u8]) -> Option<u64> {
    let mut rest = Bytes(head.get(1..)?);
    let payload = rest.varint().ok()?;
    Some((head.len() - rest.0.len()) as u64 + payload + 4)
}

impl<'a> Record<'a> {
    /// Checks the bytes of exactly one record.
    pub fn parse(bytes: &'a [u8], chain: u32) -> Result<Self> {
        let mismatch = || Error::damaged("a checksum does not match");
        let (body, stored) =
            bytes.split_last_chunk().filter(|(body, _)| !body.is_empty()).ok_or_else(mismatch)?;
        let checksum = checksum(body, chain);
        if checksum != u32::from_le_bytes(*stored) {
            return Err(mismatch());
        }
        Ok(Self {
            kind: body[0],
            payload: Bytes(&body[1..]).sized()?,
            checksum,
            length: bytes.len() as u64,
        })
    }

    /// Passes over a record that is of no use here, if its kind allows that.
    pub fn skip(&self) -> Result<()> {
        match self.kind {
            kind::HEADER..=kind::SCHEMA => Err(Error::damaged("a record is out of place")),
            kind if kind & kind::SKIPPABLE == 0 => {
                Err(needs_newer(format_args!("records of kind {kind}")))
            }
            _ => Ok(()),
        }
    }
}

pub(crate) fn needs_newer(what: impl std::fmt::Display) -> Error {
    Error::new(
        ErrorKind::Unsupported,
        format_args!("this replay uses {what}, and needs a newer Retake"),
    )
}

/// The start of a file, up to the end of its header.
pub(crate) fn put_header(schema: &Schema, meta: &Meta, out: &mut Vec<u8>) -> Result<()> {
    let mut payload = Vec::new();
    put_json(schema, schema.limits(), &mut payload)?;
    put_json(meta, schema.limits(), &mut payload)?;
    schema.limits().check_record_bytes(payload.len() as u64 + MAX_HEAD as u64 + 4)?;
    out.extend(MAGIC);
    out.push(VERSION);
    put_record(kind::HEADER, &payload, 0, out);
    Ok(())
}

pub(crate) fn parse_header(payload: &[u8], limits: Limits) -> Result<(Schema, Meta)> {
    let mut bytes = Bytes(payload);
    let schema = Schema::builder().limits(limits).define(&bytes.json(&limits)?).build()?;
    Ok((schema, Meta(bytes.json(&limits)?)))
}

/// The header's schema with what was added to it.
pub(crate) fn parse_additions(bytes: &mut Bytes, header: &Schema) -> Result<Schema> {
    let additions: Value = bytes.json(header.limits())?;
    additions.expect_keys(&["components", "events"])?;
    header.extend().define(&additions).build()
}

pub(crate) fn segment_payload(codec: u64, start: Stamp) -> Vec<u8> {
    let mut payload = MARKER.to_vec();
    [codec, start.tick, start.time].into_iter().for_each(|value| put_varint(value, &mut payload));
    payload
}

/// A segment's codec and first stamp.
pub(crate) fn parse_segment(payload: &[u8]) -> Result<(u64, Stamp)> {
    let mut bytes = Bytes(payload);
    bytes.take(MARKER.len() as u64)?;
    Ok((bytes.varint()?, Stamp::default().plus(bytes.varint()?, bytes.varint()?)?))
}

/// Metadata with no tick was set after the last frame so far.
pub(crate) fn put_meta(
    tick: Option<u64>,
    meta: &Meta,
    limits: &Limits,
    out: &mut Vec<u8>,
) -> Result<()> {
    let mut payload = Vec::new();
    put_varint(tick.map_or(0, |tick| tick + 1), &mut payload);
    put_json(meta, limits, &mut payload)?;
    put_record(kind::META, &payload, 0, out);
    Ok(())
}

pub(crate) fn parse_meta(payload: &[u8], limits: &Limits) -> Result<(Option<u64>, Meta)> {
    let mut bytes = Bytes(payload);
    Ok((bytes.varint()?.checked_sub(1), Meta(bytes.json(limits)?)))
}

/// The first and last of the ticks that a recorder skipped after its last frame so far.
pub(crate) fn put_skipped(ticks: [u64; 2], out: &mut Vec<u8>) {
    let mut payload = Vec::new();
    ticks.into_iter().for_each(|tick| put_varint(tick, &mut payload));
    put_record(kind::SKIPPED, &payload, 0, out);
}

pub(crate) fn parse_skipped(bytes: &mut Bytes) -> Result<[u64; 2]> {
    let ticks = [bytes.varint()?, bytes.varint()?];
    if ticks.is_sorted() { Ok(ticks) } else { Err(Error::damaged("skipped ticks run backwards")) }
}

/// About a second of frames.
pub(crate) struct Block<'a> {
    pub frames: u64,
    pub last: Stamp,
    /// How many of the frames have events.
    pub eventful: u64,
    /// Each is the range coder's bytes, then the plain ones.
    pub events: [&'a [u8]; 2],
    pub state: [&'a [u8]; 2],
}

impl<'a> Block<'a> {
    pub const MAX_FRAMES: u64 = 4096;

    /// `before` is the last stamp of the block before, or the first of the segment.
    pub fn payload(&self, before: Stamp) -> Vec<u8> {
        let mut out = Vec::new();
        for value in
            [self.frames, self.last.tick - before.tick, self.last.time - before.time, self.eventful]
        {
            put_varint(value, &mut out);
        }
        let events = if self.eventful > 0 { &self.events[..] } else { &[] };
        for part in events.iter().chain(&self.state[..1]) {
            put_varint(part.len() as u64, &mut out);
            out.extend(*part);
        }
        out.extend(self.state[1]);
        out
    }

    pub fn parse(payload: &'a [u8], before: Stamp) -> Result<Self> {
        let mut bytes = Bytes(payload);
        let frames = bytes.varint()?;
        let last = before.plus(bytes.varint()?, bytes.varint()?)?;
        let eventful = bytes.varint()?;
        if !(1..=Self::MAX_FRAMES).contains(&frames) || eventful > frames {
            return Err(Error::damaged(format_args!("a block claims {frames} frames")));
        }
        let events = if eventful > 0 { [bytes.sized()?, bytes.sized()?] } else { [&[][..]; 2] };
        Ok(Self { frames, last, eventful, events, state: [bytes.sized()?, bytes.0] })
    }
}
