//! Where everything is. It ends a finished file, and can be rebuilt by a scan.

use std::ops::Range;

use super::bytes::{Bytes, put_json, put_varint};
use super::record::{MAX_HEAD, kind, parse_additions, parse_skipped, put_record};
use crate::time::Stamp;
use crate::{Error, Meta, Result, Schema};

/// The length of the record that ends a file and points at its index.
pub(crate) const END_LENGTH: u64 = 14;

#[derive(Clone)]
pub(crate) struct Index {
    /// The header's, with all that was added.
    pub schema: Schema,
    /// The last value of each key that was set after the header.
    pub meta: Meta,
    pub segments: Vec<Segment>,
    pub attachments: Vec<Attached>,
    pub frames: u64,
    pub last: Stamp,
    /// The latest ticks that the recorder said it had skipped.
    pub skipped: Option<[u64; 2]>,
}

#[derive(Clone)]
pub(crate) struct Segment {
    pub bytes: Range<u64>,
    pub first: Stamp,
}

#[derive(Clone)]
pub(crate) struct Attached {
    pub name: String,
    /// Where its first piece is.
    pub offset: u64,
    pub size: u64,
}

impl Index {
    pub fn new(schema: &Schema) -> Self {
        let (meta, segments, attachments, frames, last) = Default::default();
        Self { schema: schema.clone(), meta, segments, attachments, frames, last, skipped: None }
    }

    /// The ticks that were skipped with no frame after them to mark a gap.
    pub fn skipped_at_end(&self) -> Option<[u64; 2]> {
        self.skipped.filter(|[first, _]| self.segments.is_empty() || *first > self.last.tick)
    }

    /// Appends the index and the end of the file. The index will lie at `offset`.
    pub fn put(&self, header: &Schema, offset: u64, out: &mut Vec<u8>) -> Result<()> {
        put_record(kind::INDEX, &self.payload(header)?, 0, out);
        put_record(kind::END, &offset.to_le_bytes(), 0, out);
        Ok(())
    }

    fn payload(&self, header: &Schema) -> Result<Vec<u8>> {
        let mut payload = Vec::new();
        let mut put =
            |values: &[u64]| values.iter().for_each(|&value| put_varint(value, &mut payload));
        put(&[self.frames, self.last.tick, self.last.time, self.segments.len() as u64]);
        let (mut end, mut before) = (0, Stamp::default());
        for Segment { bytes, first } in &self.segments {
            put(&[
                bytes.start - end,
                bytes.end - bytes.start,
                first.tick - before.tick,
                first.time - before.time,
            ]);
            (end, before) = (bytes.end, *first);
        }
        let attachments: Vec<_> =
            self.attachments.iter().map(|each| (&each.name, each.offset, each.size)).collect();
        put_json(&self.schema.additions(header), header.limits(), &mut payload)?;
        put_json(&self.meta, header.limits(), &mut payload)?;
        put_json(&attachments, header.limits(), &mut payload)?;
        self.skipped_at_end().into_iter().flatten().for_each(|tick| put_varint(tick, &mut payload));
        header.limits().check_record_bytes((payload.len() + MAX_HEAD + 4) as u64)?;
        Ok(payload)
    }

    /// Reads the index that lies at `offset`.
    pub fn parse(payload: &[u8], header: &Schema, offset: u64) -> Result<Self> {
        let mut bytes = Bytes(payload);
        let frames = bytes.varint()?;
        let last = Stamp::default().plus(bytes.varint()?, bytes.varint()?)?;
        let inconsistent = || Error::damaged("the index does not fit the file");
        let mut segments = Vec::new();
        let (mut end, mut before) = (0_u64, Stamp::default());
        for _ in 0..bytes.varint()? {
            let start = end.saturating_add(bytes.varint()?);
            end = start.saturating_add(bytes.varint()?);
            let first = before.plus(bytes.varint()?, bytes.varint()?)?;
            let rises = segments.is_empty() || first.tick > before.tick;
            if !rises
                || start == end
                || end > offset
                || first.tick > last.tick
                || first.time > last.time
            {
                return Err(inconsistent());
            }
            segments.push(Segment { bytes: start..end, first });
            before = first;
        }
        let schema = parse_additions(&mut bytes, header)?;
        let meta = Meta(bytes.json(header.limits())?);
        let attachments: Vec<(String, u64, u64)> = bytes.json(header.limits())?;
        if attachments.iter().any(|(_, start, size)| start.saturating_add(*size) > offset) {
            return Err(inconsistent());
        }
        let attachments =
            attachments.into_iter().map(|(name, offset, size)| Attached { name, offset, size });
        let skipped = (!bytes.0.is_empty()).then(|| parse_skipped(&mut bytes)).transpose()?;
        Ok(Self {
            schema,
            meta,
            segments,
            attachments: attachments.collect(),
            frames,
            last,
            skipped,
        })
    }
}
