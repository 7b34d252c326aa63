//! Walks the records of one segment.

use std::collections::VecDeque;

use super::position::Target;
use crate::codec::{Codec, Decoder, EventCoder, Meter};
use crate::file::bytes::Bytes;
use crate::file::past::{PastEntry, parse_past};
use crate::file::preface::{Preface, Waypoint, bytes_of};
use crate::file::record::{Block, kind, needs_newer, parse_meta, parse_segment};
use crate::file::segments::Segment;
use crate::file::source::Window;
use crate::time::Stamp;
use crate::{Error, ErrorKind, Event, LostTicks, Meta, Replay, Result, Schema};

const READ_AHEAD: u64 = 16 << 10;

pub(super) struct Blocks {
    pub segment: usize,
    /// Known once it has had a block.
    pub codec: Codec,
    has_preface: bool,
    pub preface: Preface,
    /// Whether it has a bridge, and a checkpoint that is quick to go back to.
    pub may_have_waypoints: bool,
    /// That of the latest block, until it is taken.
    pub waypoint: Option<Waypoint>,
    /// How many it has had so far.
    waypoints: u64,
    /// Where the models last started: at the segment, or just before a waypoint's block.
    pub entered: Stamp,
    /// What the index says of it, and where the next starts.
    pub entry: Segment,
    next: Option<Stamp>,
    window: Window,
    /// Where the latest record began, and where the next does.
    record: u64,
    offset: u64,
    pub chain: u32,
    /// Whether it has had a block.
    started: bool,
    /// The end of the latest block, or the start of the segment.
    pub last: Stamp,
    pub frames_left: u64,
    pub state: Decoder,
    /// Metadata for the frames of the latest block, by tick.
    pub meta: VecDeque<(u64, Meta)>,
    /// Likewise, what their worlds do not show.
    pub past: VecDeque<(u64, PastEntry)>,
    /// Made at the segment's first event.
    events: Option<Box<EventCoder>>,
    event_bits: Decoder,
    eventful_left: u64,
    pub meter: Option<Meter>,
}

impl Blocks {
    pub fn new(replay: &Replay, segment: usize) -> Self {
        let entry = replay.index().segments.get(segment).unwrap_or_default();
        Self {
            segment,
            codec: Codec::default(),
            has_preface: false,
            preface: Preface::default(),
            may_have_waypoints: false,
            waypoint: None,
            waypoints: 0,
            entered: entry.first,
            window: replay.window(READ_AHEAD),
            record: entry.bytes.start,
            offset: entry.bytes.start,
            chain: 0,
            started: false,
            last: entry.first,
            frames_left: 0,
            state: Decoder::default(),
            meta: VecDeque::new(),
            past: VecDeque::new(),
            events: None,
            event_bits: Decoder::default(),
            eventful_left: 0,
            meter: None,
            entry,
            next: None,
        }
    }

    /// Moves to the next block. False at the end of the segment. After an I/O error, try again.
    pub fn advance(&mut self, replay: &Replay) -> Result<bool> {
        let index = replay.index();
        // A segment that has no next one may have grown.
        if self.next.is_none() {
            self.entry = index.segments.get(self.segment).unwrap_or_default();
            self.next = index.segments.start(self.segment + 1);
        }
        let (entry, next) = (&self.entry, self.next);
        while self.offset < entry.bytes.end {
            self.record = self.offset;
            let record = self.window.whole_record(self.offset, entry.bytes.end, self.chain)?;
            let opens = self.offset == entry.bytes.start;
            self.offset += record.length;
            match record.kind {
                kind::SEGMENT if opens => {
                    let (codec, first) = parse_segment(record.payload)?;
                    let unknown = || needs_newer(format_args!("codec {codec}"));
                    (self.codec, self.has_preface) = Codec::numbered(codec).ok_or_else(unknown)?;
                    if first != entry.first {
                        return Err(Error::damaged("a segment is not where the index says"));
                    }
                    self.chain = record.checksum;
                }
                _ if opens => return Err(Error::damaged("a segment is not where the index says")),
                kind::BLOCK => {
                    let mut block = Block::parse(record.payload, self.last)?;
                    let (mut plain, mut shortcut) = (Bytes(block.state[1]), None);
                    if self.has_preface && !self.started {
                        self.preface = Preface::parse(&mut plain, index.schema.components().len())?;
                        shortcut = self.preface.bridge.as_ref().map(|bridge| &bridge.changes);
                        self.may_have_waypoints = shortcut.is_some() && record.length <= READ_AHEAD;
                    } else if self.preface.bridge.is_some()
                        && let Some(waypoint) = Waypoint::parse(&mut plain, self.last)?
                    {
                        self.waypoints += 1;
                        Waypoint::check_count(self.waypoints)?;
                        shortcut = Some(&self.waypoint.insert(waypoint).changes);
                        self.entered = self.last;
                        self.events = None;
                        self.state.forget_tables();
                        self.event_bits.forget_tables();
                    }
                    if let Some((meter, shortcut)) = self.meter.as_ref().zip(shortcut) {
                        meter.add_shortcut(bytes_of(shortcut));
                    }
                    block.state[1] = plain.0;
                    let bound =
                        next.map_or(index.last, |next| Stamp { tick: next.tick - 1, ..next });
                    if block.last.tick > bound.tick || block.last.time > bound.time {
                        return Err(Error::damaged("a block runs past its segment"));
                    }
                    self.chain = record.checksum;
                    self.last = block.last;
                    self.started = true;
                    self.frames_left = block.frames;
                    self.eventful_left = block.eventful;
                    self.state.restart(block.state, self.meter.clone());
                    self.event_bits.restart(block.events, self.meter.clone());
                    return Ok(true);
                }
                kind::META => {
                    let (tick, meta) = parse_meta(record.payload, index.schema.limits())?;
                    self.meta.extend(tick.map(|tick| (tick, meta)));
                }
                kind::PAST => parse_past(record.payload, index.schema.limits(), &mut self.past)?,
                // The replay's schema has these additions already.
                kind::SCHEMA => {}
                kind::SEGMENT => {
                    return Err(Error::damaged("the next segment has no readable block"));
                }
                _ => record.skip()?,
            }
        }
        if !self.started || next.is_none() && self.last != index.last {
            return Err(Error::damaged("a segment ends too soon"));
        }
        Ok(false)
    }

    /// Whether every frame of every block has been read.
    pub fn has_ended(&self) -> bool {
        self.frames_left == 0 && self.offset == self.entry.bytes.end
    }

    /// Passes over all before the last waypoint whose first frame is not past `target`, if there
    /// is one ahead. The next block is then that waypoint's.
    pub fn skip_to_waypoint(&mut self, target: Target) -> Result<bool> {
        let (mut after_block, mut found) = ((self.offset, self.chain, self.last), None);
        let (mut offset, end, mut passed) = (self.offset, self.entry.bytes.end, self.waypoints);
        while offset < end && target.admits(after_block.2) {
            let (_, chain, last) = after_block;
            let record = self.window.whole_record(offset, end, chain)?;
            offset += record.length;
            match record.kind {
                kind::BLOCK => {
                    let block = Block::parse(record.payload, last)?;
                    let first = Waypoint::parse_first(&mut Bytes(block.state[1]), last)?;
                    if first.is_some_and(|first| target.admits(first)) {
                        found = Some((after_block, passed));
                        passed += 1;
                    }
                    after_block = (offset, record.checksum, block.last);
                }
                kind::SCHEMA => {}
                _ => record.skip()?,
            }
        }
        let Some(found) = found else { return Ok(false) };
        ((self.offset, self.chain, self.last), self.waypoints) = found;
        self.frames_left = 0;
        self.meta.clear();
        self.past.clear();
        Ok(true)
    }

    /// Appends the events of the block's next frame that has any. False if there is none.
    #[inline]
    pub fn read_events(&mut self, schema: &Schema, out: &mut Vec<Event>) -> Result<bool> {
        if self.eventful_left == 0 {
            return Ok(false);
        }
        self.eventful_left -= 1;
        let events =
            self.events.get_or_insert_with(|| EventCoder::new(self.codec, self.entered).into());
        events.code(&mut self.event_bits, schema, &[], out).map(|()| true)
    }

    /// Names the place of an error, and what it costs if the last good tick was `reached`.
    pub fn blame(&self, replay: &Replay, error: Error, reached: Option<u64>) -> Error {
        let index = replay.index();
        let error = match error.kind() {
            ErrorKind::Io | ErrorKind::Unsupported | ErrorKind::Limit => error,
            _ => {
                let [start, next] = [0, 1].map(|ahead| index.segments.start(self.segment + ahead));
                let first = reached.map_or(0, |tick| tick + 1).max(start.unwrap_or_default().tick);
                let last = next.map_or(index.last.tick, |next| next.tick - 1);
                error
                    .with_kind(ErrorKind::Damaged)
                    .losing((first <= last).then_some(LostTicks { first, last: Some(last) }))
            }
        };
        replay.blame(error.at(format_args!("byte {}", self.record)))
    }
}
