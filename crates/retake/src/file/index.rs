//! Where everything is. It ends a finished file, and can be rebuilt by a scan.

use serde_json::{Value as Json, from_value, json};

use super::bytes::{Bytes, put_json, put_varint};
use super::piece::audience_numbered;
use super::record::{MAX_HEAD, kind, parse_additions, parse_skipped, put_record};
use super::segments::{Segment, Segments};
use crate::time::Stamp;
use crate::world::reach::Reach;
use crate::{Error, Meta, Result, Schema};

/// The length of the record that ends a file and points at its index.
pub(crate) const END_LENGTH: u64 = 14;

#[derive(Clone)]
pub(crate) struct Index {
    /// The header's, with all that was added.
    pub schema: Schema,
    /// The last value of each key that was set after the header.
    pub meta: Meta,
    pub segments: Segments,
    pub attachments: Vec<Attached>,
    pub frames: u64,
    pub last: Stamp,
    /// The latest ticks that the recorder said it had skipped.
    pub skipped: Option<[u64; 2]>,
}

#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Attached {
    pub name: String,
    /// Where its first piece is.
    pub offset: u64,
    pub size: u64,
    pub reach: Reach,
}

impl Attached {
    fn to_json(&self) -> Json {
        let Self { name, offset, size, reach } = self;
        match *reach {
            Reach::NOBODY => json!([name, offset, size]),
            Reach { audience, owner } => json!([name, offset, size, audience as u8, owner]),
        }
    }

    fn from_json(entry: Json) -> Result<Self> {
        if entry.get(3).is_none() {
            let (name, offset, size) = from_value(entry).map_err(Error::damaged)?;
            return Ok(Self { name, offset, size, reach: Reach::NOBODY });
        }
        let (name, offset, size, audience, owner) = from_value(entry).map_err(Error::damaged)?;
        let reach = Reach { audience: audience_numbered(audience)?, owner };
        Ok(Self { name, offset, size, reach })
    }
}

impl Index {
    pub fn new(schema: &Schema) -> Self {
        Self {
            schema: schema.clone(),
            meta: Meta::default(),
            segments: Segments::default(),
            attachments: Vec::new(),
            frames: 0,
            last: Stamp::default(),
            skipped: None,
        }
    }

    /// The ticks that were skipped with no frame after them to mark a gap.
    pub fn skipped_at_end(&self) -> Option<[u64; 2]> {
        // The last of them may have a frame that only carries their events.
        self.skipped.filter(|[_, last]| self.segments.is_empty() || *last >= self.last.tick)
    }

    /// Appends the index and the end of the file. The index will lie at `offset`.
    pub fn put(&self, header: &Schema, offset: u64, out: &mut Vec<u8>) -> Result<()> {
        put_record(kind::INDEX, &self.payload(header)?, 0, out);
        put_record(kind::END, &offset.to_le_bytes(), 0, out);
        Ok(())
    }

    fn payload(&self, header: &Schema) -> Result<Vec<u8>> {
        let mut payload = Vec::new();
        for value in [self.frames, self.last.tick, self.last.time, self.segments.len() as u64] {
            put_varint(value, &mut payload);
        }
        Segment::put_all(self.segments.iter(), &mut payload);
        let attachments: Vec<_> = self.attachments.iter().map(Attached::to_json).collect();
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
        let (mut segments, mut before) = (Segments::default(), Segment::default());
        for _ in 0..bytes.varint()? {
            let segment = before.read_next(&mut bytes)?;
            let Segment { bytes: place, first } = &segment;
            let rises = segments.is_empty() || first.tick > before.first.tick;
            if !rises
                || place.is_empty()
                || place.end > offset.min(i64::MAX as u64)
                || first.tick > last.tick
                || first.time > last.time
            {
                return Err(inconsistent());
            }
            segments.push(segment.clone());
            before = segment;
        }
        let schema = parse_additions(&mut bytes, header)?;
        let meta = Meta(bytes.json(header.limits())?);
        let entries: Vec<Json> = bytes.json(header.limits())?;
        let attachments: Vec<_> =
            entries.into_iter().map(Attached::from_json).collect::<Result<_>>()?;
        if attachments.iter().any(|each| each.offset.saturating_add(each.size) > offset) {
            return Err(inconsistent());
        }
        let skipped = (!bytes.0.is_empty()).then(|| parse_skipped(&mut bytes)).transpose()?;
        Ok(Self { schema, meta, segments, attachments, frames, last, skipped })
    }
}
