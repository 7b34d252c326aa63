//! Writes a clip, frame by frame.

use std::fmt;
use std::io::Write;
use std::ops::RangeInclusive;

use super::Clip;
use crate::diff::delta::{Moment, Step};
use crate::meta::omissions::Omissions;
use crate::play::position::Target;
use crate::play::reader::Reader;
use crate::play::seek::Seek;
use crate::record::pipeline::Pipeline;
use crate::record::segment::Pacing;
use crate::{Error, ErrorKind, Meta, Result};

/// Writes a clip a frame at a time, for a game that spreads the work over its ticks.
///
/// [`Clip::writer`] makes one. After an error, what it has written is of no use.
pub struct ClipWriter<W> {
    clip: Clip,
    reader: Reader,
    out: Pipeline<W>,
    first_tick: u64,
    progress: Progress,
    /// The damage that was skipped.
    lost: Vec<Error>,
}

#[derive(Clone, Copy, PartialEq)]
enum Progress {
    /// The reader is at the first frame, which has yet to be written.
    Landed,
    Copying,
    Done,
}

impl<W: Write> ClipWriter<W> {
    pub(super) fn new(clip: &Clip, sink: W) -> Result<Self> {
        let replay = &clip.replay;
        clip.filter.check(replay.schema())?;
        clip.to.map(|to| replay.segment_of(to)).transpose()?;
        let (mut reader, mut lost) = (Reader::new(replay), Vec::new());
        if let Some(from) = clip.from {
            let on_damage = |damage| clip.skip(damage, &mut lost);
            if !Seek::new(from).run(&mut reader, &mut { u64::MAX }, on_damage)? {
                return Err(replay.blame(Error::damaged("no frame can be read")));
            }
            if let (Target::Time(_), Some(landed)) = (from, reader.at) {
                let first = Target::Tick(replay.first_tick_at_time_of(landed)?);
                reader.seek(first, &mut { u64::MAX })?;
            }
            if !clip.includes(&reader) {
                return Err(Error::invalid("the clip would end before it starts"));
            }
        }
        let landed = reader.at.map(|at| at.tick);
        let mut meta = replay.meta_before(landed.unwrap_or(0))?;
        // In the header, since the frame that carried them may be lost.
        Omissions::of(replay.meta()).add_to(&mut meta);
        let (schema, filter) = (replay.schema(), clip.filter.clone());
        let mut out = Pipeline::new(sink, schema, &meta, Pacing::default(), filter, None)?;
        let attachments = replay.attachments();
        for mut attachment in attachments.filter(|it| !clip.filter.hides(it.audience(), it.owner()))
        {
            match attachment.to_vec() {
                Ok(bytes) => out.attach(&attachment.label(), &bytes)?,
                Err(error) => clip.skip(error, &mut lost)?,
            }
        }
        let first_tick = landed.or(replay.first_tick()).unwrap_or(0);
        let progress = if landed.is_some() { Progress::Landed } else { Progress::Copying };
        Ok(Self { clip: clip.clone(), reader, out, first_tick, progress, lost })
    }

    /// The ticks that the clip lies within, unless its replay has no frames.
    ///
    /// If it ends at a time, they run to the replay's last, as only decoding finds that time's tick.
    pub fn ticks(&self) -> Option<RangeInclusive<u64>> {
        let last = self.clip.replay.last_tick()?;
        Some(match self.clip.to {
            Some(Target::Tick(tick)) => self.first_tick..=tick,
            _ => self.first_tick..=last,
        })
    }

    /// Decodes and codes the next frame. It is false once there is none left.
    pub fn write_frame(&mut self) -> Result<bool> {
        if self.progress == Progress::Landed {
            let Step { moment, delta } = &*self.reader.current;
            let moment = Moment { gap: false, ..moment.clone() };
            self.out.whole(&self.reader.state, moment, &delta.by_view())?;
            self.progress = Progress::Copying;
        } else if self.progress == Progress::Copying && self.read_frame()? {
            self.out.frame(&self.reader.current)?;
        } else {
            self.progress = Progress::Done;
        }
        Ok(self.progress != Progress::Done)
    }

    /// Writes the frames that are left and the index, and gives the sink back.
    pub fn finish(self) -> Result<W> {
        self.finish_with_losses().map(|(sink, _)| sink)
    }

    pub(super) fn finish_with_losses(mut self) -> Result<(W, Vec<Error>)> {
        while self.write_frame()? {}
        // What was set after the last frame belongs to a clip that reaches it.
        let index = self.clip.replay.index();
        let reaches_end = self.clip.to.is_none_or(|to| to.admits(index.last));
        self.out.flush(&if reaches_end { index.meta.clone() } else { Meta::default() })?;
        self.out.writer.finish()?;
        Ok((self.out.writer.sink, self.lost))
    }

    /// Moves the reader to the clip's next frame, if it has one.
    fn read_frame(&mut self) -> Result<bool> {
        let Self { clip, reader, lost, .. } = self;
        while clip.to.zip(reader.at).is_none_or(|(to, at)| to != Target::Tick(at.tick)) {
            match reader.advance() {
                Ok(found) => return Ok(found && clip.includes(reader)),
                Err(_) if reader.at.is_some_and(|at| clip.to == Some(Target::Time(at.time))) => {
                    break;
                }
                Err(error) => clip.skip(error, lost)?,
            }
        }
        Ok(false)
    }
}

impl Clip {
    fn includes(&self, reader: &Reader) -> bool {
        self.to.zip(reader.at).is_none_or(|(to, at)| to.admits(at))
    }

    /// Notes damage that this clip leaves out. Any other error is given back.
    fn skip(&self, error: Error, lost: &mut Vec<Error>) -> Result<()> {
        if !self.skips_damage || error.kind() != ErrorKind::Damaged {
            return Err(error);
        }
        lost.push(error);
        Ok(())
    }
}

impl<W> fmt::Debug for ClipWriter<W> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let tick = self.reader.at.map(|at| at.tick);
        f.debug_struct("ClipWriter").field("clip", &self.clip).field("tick", &tick).finish()
    }
}
