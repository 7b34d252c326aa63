//! All the work of recording, wherever it runs: shaping, then writing.

use std::io::Write;

use super::Filter;
use super::frame_filter::FrameFilter;
use super::late::Late;
use super::segment::Pacing;
use super::writer::Writer;
use crate::diff::delta::{Moment, Step};
use crate::file::piece::Label;
use crate::meta::omissions::Omissions;
use crate::world::ids::UsedIds;
use crate::world::state::State;
use crate::{Entity, Meta, Result, Schema};

pub(crate) struct Pipeline<W> {
    pub writer: Writer<W>,
    frame_filter: Option<FrameFilter>,
    /// As of the last frame.
    used_ids: UsedIds,
}

impl<W: Write> Pipeline<W> {
    pub fn new(
        sink: W,
        schema: &Schema,
        meta: &Meta,
        pacing: Pacing,
        filter: Filter,
        rate: Option<f64>,
    ) -> Result<Self> {
        let mut omissions = Omissions::of(meta);
        if !filter.keeps_all() {
            omissions.add(Omissions::FILTER);
        }
        if rate.is_some_and(|rate| rate < schema.tick_rate()) {
            omissions.add(Omissions::RATE);
        }
        let mut header = filter.meta(meta, schema);
        omissions.add_to(&mut header);
        let writer = Writer::new(sink, schema, &header, pacing)?;
        let frame_filter = (rate.is_some() || !filter.keeps_all())
            .then(|| FrameFilter::new(State::new(schema), filter, rate));
        Ok(Self { writer, frame_filter, used_ids: UsedIds::default() })
    }

    pub fn extend(&mut self, schema: &Schema) -> Result<()> {
        if let Some(frame_filter) = &mut self.frame_filter {
            frame_filter.source.extend(schema);
        }
        self.writer.extend(schema)
    }

    /// Takes a frame that follows on from the last.
    pub fn frame(&mut self, step: &Step) -> Result<()> {
        self.used_ids = step.moment.used_ids;
        if step.moment.gap {
            self.catch_up()?;
        }
        let frame_filter = self.frame_filter.as_mut();
        let before = frame_filter
            .and_then(|frame_filter| frame_filter.release_before(step, &self.writer.state));
        before.map_or(Ok(()), |before| self.writer.frame(&before))?;
        let shaped = self
            .frame_filter
            .as_mut()
            .map(|frame_filter| frame_filter.apply(step, &self.writer.state))
            .transpose();
        let written = shaped.and_then(|shaped| match shaped {
            None => self.writer.frame(step),
            Some(shaped) => shaped.map_or(Ok(()), |step| self.writer.frame(&step)),
        });
        written.map_err(|e| e.at(format_args!("tick {}", step.moment.stamp.tick)))
    }

    /// Takes a frame as a whole world, and records the net change.
    pub fn whole(&mut self, state: &State, moment: Moment, by_view: &[Entity]) -> Result<()> {
        let mut step = Step { moment, ..Step::default() };
        self.source().diff(state, &mut step.delta);
        step.delta.mark_by_view(|entity| by_view.binary_search(&entity).is_ok());
        self.frame(&step)
    }

    /// The world at the last frame, before any filter.
    fn source(&self) -> &State {
        self.frame_filter.as_ref().map_or(&self.writer.state, |frame_filter| &frame_filter.source)
    }

    /// Stores an attachment, unless the filter hides it.
    pub fn attach(&mut self, label: &Label, bytes: &[u8]) -> Result<()> {
        match &self.frame_filter {
            Some(frame_filter)
                if frame_filter.filter.hides(label.reach.audience, label.reach.owner) =>
            {
                Ok(())
            }
            _ => self.writer.attach(label, bytes),
        }
    }

    /// Writes out everything so far, with all that no frame has carried yet.
    pub fn flush_late(&mut self, Late { meta, skipped, held }: Late) -> Result<()> {
        if let Some(mut moment) = held.into_moment() {
            // The world of that tick is lost, so nothing in this frame counts as sampled.
            moment.stale = self.source().infos().map(|info| info.id).collect();
            moment.stale.sort_unstable();
            moment.used_ids = self.used_ids.blurred();
            self.frame(&Step { moment, ..Step::default() })?;
        }
        self.writer.skipped(skipped);
        self.flush(&meta)
    }

    /// Writes the last tick taken, even if the recording rate passed over it.
    pub fn catch_up(&mut self) -> Result<()> {
        let step = self
            .frame_filter
            .as_mut()
            .and_then(|frame_filter| frame_filter.catch_up(&self.writer.state));
        step.map_or(Ok(()), |step| self.writer.frame(&step))
    }

    /// Writes out everything so far, with the metadata that no frame has carried yet.
    pub fn flush(&mut self, late: &Meta) -> Result<()> {
        self.catch_up()?;
        match &self.frame_filter {
            Some(frame_filter) => self
                .writer
                .late_meta(&frame_filter.filter.meta(late, &frame_filter.source.schema))?,
            None => self.writer.late_meta(late)?,
        }
        self.writer.flush()
    }
}
