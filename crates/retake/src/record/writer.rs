//! Turns frames into the records of a file. It keeps its own copy of the world.

use std::io::{self, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use super::guard::RECORD_OVERHEAD;
use super::segment::{Handover, Pacing, SegmentCoder, most_bytes_of_step, most_bytes_of_world};
use crate::diff::delta::{Crossing, Step};
use crate::file::bytes::put_json;
use crate::file::index::{Attached, Index};
use crate::file::past::PastWriter;
use crate::file::piece::{Label, PIECE_BYTES, Piece, put_audience};
use crate::file::record::{kind, put_header, put_meta, put_record, put_skipped, segment_payload};
use crate::file::segments::Segment;
use crate::meta::omissions::Omissions;
use crate::world::ids::UsedIds;
use crate::world::state::State;
use crate::{Meta, Result, Schema};

pub(crate) struct Writer<W> {
    pub sink: W,
    pub state: State,
    header: Schema,
    pacing: Pacing,
    index: Index,
    segment: Option<SegmentCoder>,
    /// The segment that ended with the last frame.
    ended: Option<SegmentCoder>,
    chain: u32,
    /// Records that wait for their block, so that the sink gets one write a block.
    pending: Vec<u8>,
    past: PastWriter,
    /// What a reader has worked out so far.
    used_ids: UsedIds,
    /// What the file has said so far that it leaves out.
    omissions: Omissions,
    pub written: u64,
    /// Counts the writes that the sink has taken, for other threads to see that it gets on.
    pub writes: Arc<AtomicU64>,
    /// Set while the sink is called, so it stays set if that fails or panics.
    pub sink_failed: bool,
}

impl<W: Write> Writer<W> {
    /// Nothing reaches the sink before the first flush.
    pub fn new(sink: W, schema: &Schema, meta: &Meta, pacing: Pacing) -> Result<Self> {
        let mut pending = Vec::new();
        put_header(schema, meta, &mut pending)?;
        let (state, header, index) = (State::new(schema), schema.clone(), Index::new(schema));
        Ok(Self {
            sink,
            state,
            header,
            pacing,
            index,
            segment: None,
            ended: None,
            chain: 0,
            pending,
            past: PastWriter::default(),
            used_ids: UsedIds::UNKNOWN,
            omissions: Omissions::of(meta),
            written: 0,
            writes: Arc::default(),
            sink_failed: false,
        })
    }

    fn offset(&self) -> u64 {
        self.written + self.pending.len() as u64
    }

    pub fn extend(&mut self, schema: &Schema) -> Result<()> {
        self.state.extend(schema);
        self.index.schema = schema.clone();
        if self.segment.is_some() { self.put_additions() } else { Ok(()) }
    }

    pub fn frame(&mut self, step: &Step) -> Result<()> {
        self.make_room(step)?;
        match &mut self.segment {
            Some(segment) => {
                let is_way_in = segment.is_at_waypoint();
                segment.push(&self.state, step)?;
                self.put_past(step, is_way_in);
                self.state.apply(&step.delta, &mut ())?;
            }
            None => {
                let handover = self.hand_over(step)?;
                self.state.apply(&step.delta, &mut ())?;
                self.start_segment(handover, step)?;
                self.put_past(step, true);
            }
        }
        if !step.moment.meta.is_empty() {
            let meta = self.keep_omissions(&step.moment.meta);
            self.put_meta(Some(step.moment.stamp.tick), &meta)?;
        }
        if self.segment.as_ref().is_some_and(|segment| segment.block_is_due(&self.pacing)) {
            self.flush()?;
        }
        Ok(())
    }

    /// Notes what a reader cannot work out from the frame and from those before it, which one that
    /// starts here does without.
    fn put_past(&mut self, Step { moment, delta }: &Step, is_way_in: bool) {
        let (tick, limits) = (moment.stamp.tick, self.header.limits());
        if is_way_in {
            self.used_ids = UsedIds::UNKNOWN;
        } else {
            delta
                .arrivals
                .iter()
                .for_each(|Crossing { entity: info, .. }| self.used_ids.note(info.id));
        }
        if self.used_ids != moment.used_ids {
            self.used_ids = moment.used_ids;
            self.past.push_ids(tick, moment.used_ids);
            self.past.end_record_if_full(limits, &mut self.pending);
        }
        for info in &moment.gone {
            let is_implied = delta.departs(info.id) && self.state.info(info.id) == Some(info);
            if is_way_in || !is_implied {
                self.past.push_gone(tick, info, limits, &mut self.pending);
            }
        }
    }

    /// Ends the block if the frame might take it past the limit, and the segment if it alone might.
    fn make_room(&mut self, step: &Step) -> Result<()> {
        let Some(segment) = &self.segment else { return Ok(()) };
        let most = most_bytes_of_step(&step.moment, &step.delta) + RECORD_OVERHEAD;
        let limit = self.header.limits().record_bytes as u64;
        if segment.most_block_bytes() + most > limit {
            self.flush()?;
            self.segment.take_if(|segment| segment.most_block_bytes() + most > limit);
        }
        Ok(())
    }

    /// Nothing is handed over if a preface might take the next block past the limit.
    fn hand_over(&mut self, step: &Step) -> Result<Handover> {
        let most = most_bytes_of_world(&self.state, &step.moment)
            + 2 * most_bytes_of_step(&step.moment, &step.delta)
            + 8 * self.state.schema.components().len() as u64
            + 2 * RECORD_OVERHEAD;
        match self.ended.take().filter(|_| most <= self.header.limits().record_bytes as u64) {
            Some(ended) => ended.hand_over((&self.state, step), self.chain, &self.pacing),
            None => Ok(Handover::default()),
        }
    }

    fn start_segment(&mut self, handover: Handover, step: &Step) -> Result<()> {
        let (first, by_view) = (step.moment.stamp, step.delta.by_view());
        let segment = SegmentCoder::start(handover, &self.state, &step.moment, &by_view)?;
        let payload = segment_payload(segment.codec_number(), first);
        self.segment = Some(segment);
        self.index.segments.push(Segment { bytes: self.offset()..self.offset(), first });
        self.chain = put_record(kind::SEGMENT, &payload, 0, &mut self.pending);
        self.put_additions()
    }

    /// Each segment repeats them, so that it decodes with the header alone.
    fn put_additions(&mut self) -> Result<()> {
        let count = |schema: &Schema| schema.components().len() + schema.events().len();
        if count(&self.state.schema) > count(&self.header) {
            let mut payload = Vec::new();
            put_json(
                &self.state.schema.additions(&self.header),
                self.header.limits(),
                &mut payload,
            )?;
            put_record(kind::SCHEMA, &payload, 0, &mut self.pending);
        }
        Ok(())
    }

    /// A later value of that key adds to the earlier ones, since what was left out stays out.
    fn keep_omissions(&mut self, meta: &Meta) -> Meta {
        let mut meta = meta.clone();
        if meta.get(Meta::OMISSIONS).is_some() {
            self.omissions.add_to(&mut meta);
            self.omissions = Omissions::of(&meta);
        }
        meta
    }

    fn put_meta(&mut self, tick: Option<u64>, meta: &Meta) -> Result<()> {
        self.index.meta.merge(meta);
        put_meta(tick, meta, self.header.limits(), &mut self.pending)
    }

    /// Stores metadata that no frame has carried yet.
    pub fn late_meta(&mut self, meta: &Meta) -> Result<()> {
        let meta = self.keep_omissions(meta);
        match meta.iter().all(|(key, value)| self.index.meta.get(key) == Some(value)) {
            true => Ok(()),
            false => self.put_meta(None, &meta),
        }
    }

    /// Names the ticks after the last frame that the recorder had to skip, if there are any.
    pub fn skipped(&mut self, ticks: Option<[u64; 2]>) {
        if let Some(ticks) = ticks.filter(|_| ticks != self.index.skipped) {
            put_skipped(ticks, &mut self.pending);
            self.index.skipped = Some(ticks);
        }
    }

    /// Ends the segment first, so that no seek reads an attachment.
    pub fn attach(&mut self, Label { name, reach }: &Label, bytes: &[u8]) -> Result<()> {
        self.flush()?;
        self.segment = None;
        let size = bytes.len() as u64;
        put_audience(*reach, &mut self.pending);
        let offset = self.offset();
        self.index.attachments.push(Attached { name: name.clone(), offset, size, reach: *reach });
        for start in (0..bytes.len().max(1)).step_by(PIECE_BYTES) {
            let bytes = &bytes[start..bytes.len().min(start + PIECE_BYTES)];
            Piece { name, size, start: start as u64, bytes }.put(&mut self.pending);
            self.flush()?;
        }
        Ok(())
    }

    /// Ends the block, and hands the sink everything so far.
    pub fn flush(&mut self) -> Result<()> {
        if let Some((payload, block)) = self.segment.as_mut().and_then(SegmentCoder::take_block) {
            self.header.limits().check_record_bytes(payload.len() as u64 + 16)?;
            self.past.end_record(&mut self.pending);
            self.chain = put_record(kind::BLOCK, &payload, self.chain, &mut self.pending);
            self.index.frames += block.frames;
            self.index.last = block.last;
            let end = self.offset();
            if let Some(segment) = self.index.segments.last_mut() {
                segment.bytes.end = end;
            }
            if let Some(segment) = &mut self.segment
                && !segment.goes_on(&self.state, &self.pacing)?
            {
                self.ended = self.segment.take();
            }
        }
        if !self.pending.is_empty() {
            self.sink_failed = true;
            Counted { sink: &mut self.sink, writes: &self.writes }.write_all(&self.pending)?;
            self.sink.flush()?;
            self.sink_failed = false;
            self.written = self.offset();
            self.pending.clear();
        }
        Ok(())
    }

    pub fn finish(&mut self) -> Result<()> {
        self.flush()?;
        if self.index.put(&self.header, self.written, &mut self.pending).is_err() {
            // An index that is past the limits is left out, and readers rebuild it.
            put_record(kind::END, &[0; 8], 0, &mut self.pending);
        }
        self.flush()
    }
}

struct Counted<'a, W> {
    sink: &'a mut W,
    writes: &'a AtomicU64,
}

impl<W: Write> Write for Counted<'_, W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.sink.write(bytes).inspect(|_| _ = self.writes.fetch_add(1, Ordering::Relaxed))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.sink.flush()
    }
}
