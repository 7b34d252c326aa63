//! New replays cut from old ones.

mod writer;

use std::io::Write;
use std::path::Path;
use std::time::Duration;

pub use writer::ClipWriter;

use crate::file::create::{Existing, create_whole};
use crate::play::position::Target;
use crate::{Error, ErrorKind, Event, Filter, Replay, Result};

/// A part of a replay, ready to be written as a replay of its own with the same ticks and ids.
///
/// It keeps the attachments that its filter allows, and the metadata that was set up to its end.
/// Writing decodes and codes every frame on the calling thread, so a game does that on another, or
/// spreads it over its ticks with a [`writer`](Self::writer).
#[derive(Clone)]
#[must_use]
pub struct Clip {
    replay: Replay,
    from: Option<Target>,
    to: Option<Target>,
    filter: Filter,
    skips_damage: bool,
    existing: Existing,
}

impl Replay {
    /// Starts a clip of all of it.
    pub fn clip(&self) -> Clip {
        Clip {
            replay: self.clone(),
            from: None,
            to: None,
            filter: Filter::new(),
            skips_damage: false,
            existing: Existing::default(),
        }
    }

    /// A clip around each `wanted` event, from `before` it to `after` it. Those that overlap are one.
    ///
    /// The clips [skip damage](Clip::skip_damage). Events within it are lost, as [`Self::events`] reports.
    pub fn highlights(
        &self,
        before: Duration,
        after: Duration,
        mut wanted: impl FnMut(&Event) -> bool,
    ) -> Result<Vec<Clip>> {
        let mut spans: Vec<(Duration, Duration)> = Vec::new();
        for event in self.events() {
            let event = match event {
                Err(error) if error.kind() == ErrorKind::Damaged => continue,
                event => event?,
            };
            if wanted(&event) {
                let at = event.time().saturating_sub(self.start_time());
                let (from, to) =
                    (at.saturating_sub(before), at.saturating_add(after).min(self.duration()));
                match spans.last_mut() {
                    Some((_, end)) if from <= *end => *end = to,
                    _ => spans.push((from, to)),
                }
            }
        }
        Ok(spans
            .into_iter()
            .map(|(from, to)| self.clip().from(from).to(to).skip_damage())
            .collect())
    }

    /// Writes all that is readable as a finished replay. Returns the sink, and what was lost.
    pub fn repair<W: Write>(&self, sink: W) -> Result<(W, Vec<Error>)> {
        let (replay, mut lost) = match self.without_stale_index()? {
            Some((replay, notice)) => (replay, vec![notice]),
            None => (self.clone(), self.damage().to_vec()),
        };
        let (sink, skipped) = replay.clip().skip_damage().writer(sink)?.finish_with_losses()?;
        lost.extend(skipped);
        Ok((sink, lost))
    }
}

impl Clip {
    /// Starts at the last frame at or before `elapsed` from the replay's first, together with the
    /// frames before it that have the same time.
    pub fn from(self, elapsed: Duration) -> Self {
        Self { from: Some(self.replay.after(elapsed)), ..self }
    }

    /// Ends with the last frame at or before `elapsed` from the replay's first.
    pub fn to(self, elapsed: Duration) -> Self {
        Self { to: Some(self.replay.after(elapsed)), ..self }
    }

    /// Starts at the last frame at or before a tick.
    pub fn from_tick(self, tick: u64) -> Self {
        Self { from: Some(Target::Tick(tick)), ..self }
    }

    /// Ends with the last frame at or before a tick.
    pub fn to_tick(self, tick: u64) -> Self {
        Self { to: Some(Target::Tick(tick)), ..self }
    }

    /// Starts `duration` before the replay's end, or at its start if it is shorter.
    pub fn last(self, duration: Duration) -> Self {
        let start = self.replay.duration().checked_sub(duration);
        Self { from: start.map(|start| self.replay.after(start)), ..self }
    }

    /// Narrows what is kept: some entities for a ghost, or what an audience may see.
    pub fn filter(self, filter: Filter) -> Self {
        Self { filter: self.filter.and(filter), ..self }
    }

    /// Leaves out what is damaged, with a gap in its place. By default, that is an error.
    pub fn skip_damage(self) -> Self {
        Self { skips_damage: true, ..self }
    }

    /// Writes it to a sink, and gives that back.
    pub fn write<W: Write>(&self, sink: W) -> Result<W> {
        self.writer(sink)?.finish()
    }

    /// Seeks to its start and writes its attachments, and leaves the frames to the caller's pace.
    pub fn writer<W: Write>(&self, sink: W) -> Result<ClipWriter<W>> {
        ClipWriter::new(self, sink)
    }

    /// Has [`save`](Self::save) delete a file that is at its path, and not move it aside.
    pub fn replace_existing(self) -> Self {
        Self { existing: Existing::Replace, ..self }
    }

    /// Writes it to a new file, which takes the path only once the clip is whole.
    ///
    /// A file that is there moves to the first free name, such as `goal.1.retake`.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        create_whole(path.as_ref(), self.existing, |file| self.write(file).map(drop))
    }
}

impl std::fmt::Debug for Clip {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Clip")
            .field("replay", &self.replay)
            .field("from", &self.from)
            .field("to", &self.to)
            .field("filter", &self.filter)
            .finish_non_exhaustive()
    }
}
