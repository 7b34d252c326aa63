use std::collections::VecDeque;
use std::io::{self, Write};
use std::sync::{Arc, Mutex, OnceLock, Weak};
use std::time::Duration;

use super::queue::{Job, Shared, lock};
use super::{Recorder, RecorderBuilder};
use crate::file::record::{
    Block, MAGIC, Record, kind, parse_header, parse_meta, parse_segment, put_header, put_meta,
    put_record, record_length,
};
use crate::time::{self, Stamp};
use crate::{Error, Limits, Meta, Replay, Result, Schema};

/// A ring is cut into about this many segments, which is how closely it keeps to its bounds.
const SEGMENTS: u64 = 4;

/// The last stretch of a recording, in memory. Clones share it.
///
/// ```
/// # use std::time::Duration;
/// # use retake::{Recorder, Ring, Schema, World};
/// # let schema = Schema::builder().build()?;
/// # let mut world = World::new(&schema);
/// let ring = Ring::new(Duration::from_secs(30), 16 << 20);
/// let mut recorder = Recorder::builder(&schema).ring(&ring)?;
/// recorder.record(world.end_tick())?;
///
/// let snapshot = ring.snapshot();
/// // Each tick, until it is there:
/// if let Some(replay) = snapshot.poll()? {
///     assert_eq!(replay.last_tick(), Some(0));
/// }
/// # Ok::<(), retake::Error>(())
/// ```
#[derive(Clone)]
pub struct Ring {
    micros: u64,
    bytes: usize,
    recording: Arc<Mutex<Recording>>,
}

/// Each recorder has contents of its own, so one that is still finishing cannot touch the next's.
#[derive(Clone, Default)]
struct Recording {
    contents: Arc<Mutex<RingContents>>,
    writer: Weak<Shared>,
}

/// The sink of a [`Recorder`] that records to a [`Ring`].
pub struct RingSink {
    micros: u64,
    bytes: usize,
    contents: Arc<Mutex<RingContents>>,
}

/// A copy of a [`Ring`] that its recorder's thread is making.
#[derive(Clone)]
#[must_use]
pub struct Snapshot {
    replay: Arc<OnceLock<Result<Replay>>>,
}

impl Snapshot {
    /// The replay, once it is made. It never waits.
    pub fn poll(&self) -> Result<Option<Replay>> {
        self.replay.get().cloned().transpose()
    }

    /// Waits for the replay. This is for a thread other than the game's, such as one that saves it.
    pub fn wait(&self) -> Result<Replay> {
        self.replay.wait().clone()
    }
}

#[derive(Default)]
struct RingContents {
    limits: Limits,
    /// The start of a record that has not all come.
    partial: Vec<u8>,
    /// Its metadata takes in what the dropped segments set.
    header: Option<(Schema, Meta)>,
    segments: VecDeque<RingSegment>,
    /// The last value of every key, which outlasts the segment that set it.
    meta: Meta,
    chain: u32,
    last: Option<Stamp>,
}

struct RingSegment {
    first: Stamp,
    /// The end of its last block so far.
    last: Stamp,
    bytes: Vec<u8>,
    /// What its frames set.
    meta: Meta,
}

impl Ring {
    /// Keeps at least the last `duration`, unless that takes more than `bytes`.
    ///
    /// It drops whole segments, and never the latest, so `bytes` must hold a few checkpoints.
    pub fn new(duration: Duration, bytes: usize) -> Self {
        Self { micros: time::micros(duration), bytes, recording: Arc::default() }
    }

    /// Asks for a copy that ends with the tick just recorded, and does not wait for it.
    ///
    /// It is ready once the writer has coded that tick, whatever is recorded meanwhile.
    pub fn snapshot(&self) -> Snapshot {
        let Recording { contents, writer } = lock(&self.recording).clone();
        let replay = Arc::new(OnceLock::new());
        let theirs = replay.clone();
        let copy = move |flushed: Result<()>| {
            theirs.get_or_init(|| flushed.and_then(|()| replay_of(&contents)));
        };
        match writer.upgrade() {
            Some(writer) => {
                writer.request_flush();
                writer.push(Job::Then(Box::new(copy)));
            }
            None => copy(Ok(())),
        }
        Snapshot { replay }
    }

    /// A copy of what it holds now, which may lack the last second. See [`Self::snapshot`].
    ///
    /// Save it with [`Replay::clip`]. Attachments are not kept.
    pub fn replay_so_far(&self) -> Result<Replay> {
        replay_of(&self.contents())
    }

    /// The last tick that it holds.
    pub fn last_tick(&self) -> Option<u64> {
        lock(&self.contents()).last.map(|stamp| stamp.tick)
    }

    /// The bytes of the frames that it holds.
    pub fn bytes(&self) -> usize {
        lock(&self.contents()).bytes()
    }

    fn contents(&self) -> Arc<Mutex<RingContents>> {
        lock(&self.recording).contents.clone()
    }
}

fn replay_of(contents: &Mutex<RingContents>) -> Result<Replay> {
    let contents = lock(contents);
    let Some((schema, meta)) = &contents.header else {
        return Err(Error::invalid("nothing has been recorded to the ring"));
    };
    let (mut bytes, limits) = (Vec::new(), contents.limits);
    put_header(schema, meta, &mut bytes)?;
    contents.segments.iter().for_each(|segment| bytes.extend(&segment.bytes));
    put_meta(None, &contents.meta, &limits, &mut bytes)?;
    drop(contents);
    // An end that points at no index has the reader rebuild it.
    put_record(kind::END, &[0; 8], 0, &mut bytes);
    Replay::builder().limits(limits).from_bytes(bytes)
}

impl RecorderBuilder {
    /// Starts recording to a ring, replacing what it holds. An earlier recorder no longer reaches it.
    pub fn ring(mut self, ring: &Ring) -> Result<Recorder<RingSink>> {
        let Ring { micros, bytes, .. } = *ring;
        self.pacing.segment_micros = self.pacing.segment_micros.min(micros / SEGMENTS);
        self.pacing.segment_bytes = bytes as u64 / SEGMENTS / 2;
        let limits = *self.schema.limits();
        let contents = Arc::new(Mutex::new(RingContents { limits, ..RingContents::default() }));
        let recorder = self.start(RingSink { micros, bytes, contents: contents.clone() })?;
        *lock(&ring.recording) = Recording { contents, writer: Arc::downgrade(&recorder.shared) };
        Ok(recorder)
    }
}

impl Write for RingSink {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let mut contents = lock(&self.contents);
        contents.take(bytes).map_err(io::Error::other)?;
        contents.trim(self.micros, self.bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl RingContents {
    fn bytes(&self) -> usize {
        self.segments.iter().map(|segment| segment.bytes.len()).sum()
    }

    fn take(&mut self, bytes: &[u8]) -> Result<()> {
        let mut pending = std::mem::take(&mut self.partial);
        pending.extend(bytes);
        let mut rest = &pending[..];
        loop {
            let preamble = if self.header.is_none() { MAGIC.len() + 1 } else { 0 };
            let length = rest
                .get(preamble..)
                .and_then(record_length)
                .and_then(|length| usize::try_from(length).ok());
            let Some(whole) =
                length.and_then(|length| rest.split_off(..preamble.saturating_add(length)))
            else {
                break;
            };
            self.take_record(&Record::parse(&whole[preamble..], self.chain)?, whole)?;
        }
        self.partial = rest.to_vec();
        Ok(())
    }

    fn take_record(&mut self, record: &Record, whole: &[u8]) -> Result<()> {
        match (record.kind, self.segments.back_mut()) {
            (kind::HEADER, _) => self.header = Some(parse_header(record.payload, self.limits)?),
            (kind::SEGMENT, _) => {
                let (_, first) = parse_segment(record.payload)?;
                let (bytes, meta) = (whole.to_vec(), Meta::default());
                self.segments.push_back(RingSegment { first, last: first, bytes, meta });
                self.chain = record.checksum;
            }
            (kind::BLOCK, Some(segment)) => {
                segment.last = Block::parse(record.payload, segment.last)?.last;
                segment.bytes.extend(whole);
                self.chain = record.checksum;
                self.last = Some(segment.last);
            }
            (kind::SCHEMA | kind::PAST, Some(segment)) => segment.bytes.extend(whole),
            (kind::META, segment) => {
                let (tick, meta) = parse_meta(record.payload, &self.limits)?;
                self.meta.merge(&meta);
                if let Some(segment) = segment.filter(|_| tick.is_some()) {
                    segment.bytes.extend(whole);
                    segment.meta.merge(&meta);
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn trim(&mut self, micros: u64, bytes: usize) {
        let now = self.last.unwrap_or_default().time;
        while self.segments.get(1).is_some_and(|next| {
            now.saturating_sub(next.first.time) >= micros || self.bytes() > bytes
        }) {
            if let (Some(dropped), Some((_, meta))) = (self.segments.pop_front(), &mut self.header)
            {
                meta.merge(&dropped.meta);
            }
        }
    }
}

impl std::fmt::Debug for Ring {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Ring")
            .field("length", &Duration::from_micros(self.micros))
            .field("bytes", &self.bytes)
            .finish_non_exhaustive()
    }
}

impl std::fmt::Debug for RingSink {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("RingSink")
            .field("length", &Duration::from_micros(self.micros))
            .field("bytes", &self.bytes)
            .finish_non_exhaustive()
    }
}

impl std::fmt::Debug for Snapshot {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Snapshot").field(&self.replay.get()).finish()
    }
}
