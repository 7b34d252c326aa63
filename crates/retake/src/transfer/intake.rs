//! Checks a replay as it arrives.

use std::io::Cursor;

use super::hidden;
use super::tail::Tail;
use crate::file::bytes::Bytes;
use crate::file::index::Index;
use crate::file::record::{Record, kind, put_meta, record_length};
use crate::file::replay::{read_header, read_outline};
use crate::file::scan::Scan;
use crate::file::source::{Source, Window};
use crate::play::reader::Reader;
use crate::{Error, ErrorKind, Event, Limits, Meta, Replay, Result, Schema};

/// Takes a replay part by part, and decodes all of it, so that what it accepts is known to play.
///
/// Unlike a player, it passes over no damage. It holds one world, and none of the earlier parts.
pub struct Intake {
    /// The start of the file, up to the end of its header.
    head: Vec<u8>,
    header: Schema,
    scan: Scan,
    index: Index,
    outline: (u64, Vec<u8>),
    /// Where the last record began, if it was an index.
    index_at: Option<u64>,
    /// The text of the metadata since the last block, which a player holds all at once.
    waiting_text: u64,
    /// The first byte that the reader may still ask for.
    needed: u64,
    in_segment: bool,
    has_hidden_data: bool,
    tail: Tail,
    reader: Reader,
}

impl Intake {
    /// Takes the header from a replay's first part. The rest, from [`bytes`](Self::bytes) on, is
    /// for [`take`](Self::take).
    pub fn start(first_part: &[u8], limits: Limits) -> Result<Self> {
        let source = Source::new(Cursor::new(first_part.to_vec()));
        let mut window = Window::new(&source, limits, 0);
        let (schema, _, body) = read_header(&mut window, first_part.len() as u64, limits)?;
        let mut outline = first_part[..body as usize].to_vec();
        Index::new(&schema).put(&schema, body, &mut outline)?;
        Self::resume(&outline, limits)
    }

    /// Goes on from an [`outline`](Self::outline). It wants the replay from
    /// [`bytes`](Self::bytes) on.
    pub fn resume(outline: &[u8], limits: Limits) -> Result<Self> {
        let (header, _, body, index, offset) = read_outline(outline, limits)?;
        let tail = Tail::new(offset);
        let replay = Replay::builder().limits(limits).from_outline(outline, tail.clone())?;
        let mut reader = Reader::new(&replay);
        reader.rewind(replay.segments());
        Ok(Self {
            head: outline[..body as usize].to_vec(),
            scan: Scan::new(&header, offset),
            header,
            index,
            outline: (offset, outline.to_vec()),
            index_at: None,
            waiting_text: 0,
            needed: offset,
            in_segment: false,
            has_hidden_data: hidden::in_meta(&replay),
            tail,
            reader,
        })
    }

    /// Takes the next part. After an error, [`resume`](Self::resume) from an outline.
    ///
    /// `observe` is called for each record and each frame, with its events and the bytes that it
    /// took once decoded. It returns false to give up, which is a [`Limit`](ErrorKind::Limit) error.
    pub fn take(
        mut self,
        part: &[u8],
        mut observe: impl FnMut(&[Event], usize) -> bool,
    ) -> Result<Self> {
        let mut observe = |events: &[Event], bytes| match observe(events, bytes) {
            true => Ok(()),
            false => Err(Error::new(ErrorKind::Limit, "it takes too much work to decode")),
        };
        let segments = records(part).enumerate().filter(|(_, bytes)| bytes[0] == kind::SEGMENT);
        let last_segment = segments.last().map(|(number, _)| number);
        let end = self.bytes() + part.len() as u64;
        for (number, bytes) in records(part).enumerate() {
            let offset = self.bytes();
            let checked = self.check(bytes, last_segment == Some(number));
            observe(&[], checked.map_err(|e| e.at(format_args!("byte {offset}")))?)?;
        }
        if self.bytes() < end {
            let cut = Error::damaged("a record is cut short");
            return Err(cut.at(format_args!("byte {}", self.bytes())));
        }
        self.tail.push(part);
        self.reader.refresh()?;
        self.has_hidden_data |= hidden::in_meta(&self.reader.replay);
        while self.reader.advance()? {
            let Reader { current, state, .. } = &self.reader;
            self.has_hidden_data = self.has_hidden_data || hidden::in_frame(current, state);
            observe(&current.moment.events, current.bytes())?;
        }
        let limits = self.header.limits();
        limits.check_record_bytes(end - self.needed + self.waiting_text)?;
        // An ending must always fit, and it holds the metadata.
        let text = serde_json::to_vec(&self.index.meta).map_err(Error::invalid)?;
        limits.check_value_bytes(text.len() as u64 + 32).map_err(|e| e.at("metadata"))?;
        self.tail.forget_before(self.needed);
        Ok(self)
    }

    /// How much of the replay it has taken.
    pub fn bytes(&self) -> u64 {
        self.scan.offset
    }

    /// Whether it has met a field, entity, event, metadata value or attachment that is not for all.
    ///
    /// After [`resume`](Self::resume), that says nothing of the parts before the outline's offset.
    pub fn has_hidden_data(&self) -> bool {
        self.has_hidden_data
    }

    /// The replay so far, for its metadata, schema and length. It cannot be played.
    pub fn replay(&self) -> &Replay {
        &self.reader.replay
    }

    /// The offset of the latest checkpoint, and an outline of all that is before it.
    pub fn outline(&self) -> (u64, &[u8]) {
        (self.outline.0, &self.outline.1)
    }

    /// The part that finishes a replay whose recorder never will. It sets [`Meta::CUT_SHORT`].
    pub fn ending(&self) -> Result<Vec<u8>> {
        let (mut meta, mut index, mut part) = (Meta::default(), self.index.clone(), Vec::new());
        meta.set(Meta::CUT_SHORT, true, self.header.limits())?;
        index.meta.merge(&meta);
        put_meta(None, &meta, self.header.limits(), &mut part)?;
        index.put(&self.header, self.bytes() + part.len() as u64, &mut part)?;
        Ok(part)
    }

    /// Checks one record, and returns how much it holds.
    fn check(&mut self, bytes: &[u8], outlines: bool) -> Result<usize> {
        let (offset, limits) = (self.bytes(), *self.header.limits());
        if self.scan.ended {
            return Err(Error::damaged("bytes follow the end"));
        }
        limits.check_record_bytes(bytes.len() as u64)?;
        let record = Record::parse(bytes, self.scan.chain)?;
        let (index_at, mut text) = (self.index_at.take(), 0);
        match record.kind {
            kind::SEGMENT => {
                if outlines {
                    self.outline = (offset, self.head.clone());
                    self.index.put(&self.header, offset, &mut self.outline.1)?;
                }
                (self.needed, self.in_segment) = (offset, true);
            }
            kind::BLOCK => (self.needed, self.waiting_text) = (offset + record.length, 0),
            kind::META => {
                let mut payload = Bytes(record.payload);
                text = payload.varint().and_then(|_| payload.varint())?;
                self.waiting_text = self.waiting_text.saturating_add(text);
                limits.check_record_bytes(self.waiting_text)?;
            }
            kind::ATTACHMENT => self.in_segment = false,
            kind::INDEX => {
                if !agree(&Index::parse(record.payload, &self.header, offset)?, &self.index) {
                    return Err(Error::damaged("the index does not fit the file"));
                }
                self.index_at = Some(offset);
            }
            kind::END if record.payload != index_at.unwrap_or(0).to_le_bytes() => {
                return Err(Error::damaged("the end does not point at the index"));
            }
            _ => {}
        }
        self.scan.take(&record, &mut self.index)?;
        self.has_hidden_data |= hidden::in_record(&record, &self.scan, &self.index)?;
        if !self.in_segment {
            self.needed = self.bytes();
        }
        Ok(bytes.len() + text as usize)
    }
}

/// The whole records that `part` starts with, unchecked.
fn records(mut part: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        let length = usize::try_from(record_length(part)?).ok()?;
        part.split_off(..length)
    })
}

/// Whether an index says what the records did. Its schema may have grown after the last frame.
fn agree(stated: &Index, found: &Index) -> bool {
    let places = |index: &Index| {
        let segments = index.segments.iter().map(|each| (each.bytes, each.first));
        (index.frames, index.last, segments.collect::<Vec<_>>())
    };
    places(stated) == places(found)
        && stated.attachments == found.attachments
        && stated.meta == found.meta
        && stated.skipped_at_end() == found.skipped_at_end()
        && stated.schema.extends(&found.schema)
}
