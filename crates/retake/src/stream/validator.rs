//! Checks a replay as it arrives.

use std::fmt;
use std::io::Cursor;

use super::entities::{Departed, Entities};
use super::hidden;
use super::tail::Tail;
use crate::file::bytes::Bytes;
use crate::file::index::Index;
use crate::file::record::{Record, kind, put_meta, record_length};
use crate::file::replay::{read_header, read_outline};
use crate::file::scan::Scan;
use crate::file::source::{Source, Window};
use crate::play::reader::Reader;
use crate::{Error, Event, Limits, Meta, Replay, Result, Schema};

/// Takes a replay part by part, and decodes all of it, so that what it accepts is known to play.
///
/// Unlike a player, it passes over no damage. It holds one world, and none of the earlier parts.
pub struct UploadValidator {
    /// The start of the file, up to the end of its header.
    head: Vec<u8>,
    header: Schema,
    scan: Scan,
    index: Index,
    outline: Vec<u8>,
    outline_offset: u64,
    /// Where the last record began, if it was an index.
    index_at: Option<u64>,
    /// The text of the metadata since the last block, which a player holds all at once.
    waiting_text: u64,
    /// The first byte that the reader may still ask for.
    needed: u64,
    in_segment: bool,
    has_hidden_data: bool,
    /// As of the latest frame. The replay's own is as of the latest record.
    meta: Meta,
    tail: Tail,
    reader: Reader,
}

/// What a reader needs of a replay before its latest checkpoint: the header, and an index.
///
/// See [`ReplayBuilder::from_outline`](crate::ReplayBuilder::from_outline).
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Outline<'a> {
    /// Where that checkpoint is in the replay.
    pub offset: u64,
    /// The outline itself, to be stored or sent.
    pub bytes: &'a [u8],
}

/// A record or a frame that an [`UploadValidator`] has just decoded.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Decoded<'a> {
    /// The frame's events. A record has none.
    pub events: &'a [Event],
    /// The entities that those may refer to.
    pub entities: Entities<'a>,
    /// The metadata as of the latest frame.
    pub meta: &'a Meta,
    /// Whether this frame set any of it.
    pub sets_meta: bool,
    /// The memory that it took once decoded.
    pub bytes: usize,
}

impl UploadValidator {
    /// Takes a replay's first part, which has its header.
    pub fn start(first_part: &[u8], limits: Limits) -> Result<Self> {
        Self::start_with(first_part, limits, |_| Ok(()))
    }

    /// Like [`start`](Self::start), with an observer as in [`take_with`](Self::take_with).
    pub fn start_with(
        first_part: &[u8],
        limits: Limits,
        observe: impl FnMut(Decoded<'_>) -> Result<()>,
    ) -> Result<Self> {
        let source = Source::new(Cursor::new(first_part.to_vec()));
        let mut window = Window::new(&source, limits, 0);
        let (schema, _, body) = read_header(&mut window, first_part.len() as u64, limits)?;
        let (head, rest) = first_part.split_at(body as usize);
        let mut outline = head.to_vec();
        Index::new(&schema).put(&schema, body, &mut outline)?;
        Self::resume(&outline, limits)?.take_with(rest, observe)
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
            outline: outline.to_vec(),
            outline_offset: offset,
            index_at: None,
            waiting_text: 0,
            needed: offset,
            in_segment: false,
            has_hidden_data: hidden::in_meta(&replay),
            meta: replay.meta().clone(),
            tail,
            reader,
        })
    }

    /// Takes the next part. After an error, [`resume`](Self::resume) from an outline.
    pub fn take(self, part: &[u8]) -> Result<Self> {
        self.take_with(part, |_| Ok(()))
    }

    /// Like [`take`](Self::take), and calls `observe` for each record and each frame.
    ///
    /// That is the place to index events, and to bound the work: a small part can decode to a
    /// great deal. An error from `observe` ends the call, and is returned as it is.
    pub fn take_with(
        mut self,
        part: &[u8],
        mut observe: impl FnMut(Decoded<'_>) -> Result<()>,
    ) -> Result<Self> {
        let segments = records(part).enumerate().filter(|(_, bytes)| bytes[0] == kind::SEGMENT);
        let last_segment = segments.last().map(|(number, _)| number);
        let end = self.bytes() + part.len() as u64;
        for (number, bytes) in records(part).enumerate() {
            let offset = self.bytes();
            let checked = self.check(bytes, last_segment == Some(number));
            let bytes = checked.map_err(|e| e.at(format_args!("byte {offset}")))?;
            let entities = Entities { state: &self.reader.state, departed: &Departed::default() };
            observe(Decoded { events: &[], entities, meta: &self.meta, sets_meta: false, bytes })?;
        }
        if self.bytes() < end {
            let cut = Error::damaged("a record is cut short");
            return Err(cut.at(format_args!("byte {}", self.bytes())));
        }
        self.tail.push(part);
        self.reader.refresh()?;
        self.has_hidden_data |= hidden::in_meta(&self.reader.replay);
        while let Some((step, state)) = self.reader.upcoming_step()? {
            let departed = Departed::before(step, state);
            self.reader.advance()?;
            let Reader { current, state, .. } = &self.reader;
            self.has_hidden_data = self.has_hidden_data || hidden::in_frame(current, state);
            self.meta.merge(&current.moment.meta);
            observe(Decoded {
                events: &current.moment.events,
                entities: Entities { state, departed: &departed },
                meta: &self.meta,
                sets_meta: !current.moment.meta.is_empty(),
                bytes: current.bytes(),
            })?;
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

    /// The outline at the latest checkpoint.
    pub fn outline(&self) -> Outline<'_> {
        Outline { offset: self.outline_offset, bytes: &self.outline }
    }

    /// The part that finishes a replay whose recorder never will. It sets [`Meta::CUT_SHORT`].
    pub fn ending(&self) -> Result<Vec<u8>> {
        let mut meta = Meta::default();
        let mut index = self.index.clone();
        let mut part = Vec::new();
        meta.set(Meta::CUT_SHORT, true, self.header.limits())?;
        index.meta.merge(&meta);
        put_meta(None, &meta, self.header.limits(), &mut part)?;
        index.put(&self.header, self.bytes() + part.len() as u64, &mut part)?;
        Ok(part)
    }

    /// Checks one record, and returns how much it holds.
    fn check(&mut self, bytes: &[u8], outlines: bool) -> Result<usize> {
        let offset = self.bytes();
        let limits = *self.header.limits();
        if self.scan.ended {
            return Err(Error::damaged("bytes follow the end"));
        }
        limits.check_record_bytes(bytes.len() as u64)?;
        let record = Record::parse(bytes, self.scan.chain)?;
        let index_at = self.index_at.take();
        let mut text = 0;
        match record.kind {
            kind::SEGMENT => {
                if outlines {
                    self.outline_offset = offset;
                    self.outline.clone_from(&self.head);
                    self.index.put(&self.header, offset, &mut self.outline)?;
                }
                self.needed = offset;
                self.in_segment = true;
            }
            kind::BLOCK => {
                self.needed = offset + record.length;
                self.waiting_text = 0;
            }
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

impl fmt::Debug for UploadValidator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("UploadValidator")
            .field("bytes", &self.bytes())
            .field("frames", &self.replay().frames())
            .field("has_hidden_data", &self.has_hidden_data)
            .finish_non_exhaustive()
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
