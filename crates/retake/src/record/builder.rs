use std::fs::File;
use std::io::{self, Write};
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde::Serialize;

use super::guard::Guard;
use super::pipeline::Pipeline;
use super::queue::{Job, Late, Output, Shared};
use super::segment::Pacing;
use super::{Filter, Recorder};
use crate::{Error, Meta, Result, Schema, time};

/// Where a [`Recorder`] does its work, and what happens when that falls behind.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Mode {
    /// On a thread of its own. If the queue fills, ticks are skipped and marked as a gap.
    #[default]
    Background,
    /// On a thread of its own. If the queue fills, `record` waits. For tools that must drop nothing.
    Blocking,
    /// Within `record`. The other modes fall back to this where there are no threads.
    Inline,
}

/// Settings for a [`Recorder`].
#[must_use]
pub struct RecorderBuilder {
    pub(super) schema: Schema,
    meta: Result<Meta>,
    mode: Mode,
    queue_bytes: Option<usize>,
    pub(super) pacing: Pacing,
    filter: Filter,
    rate: Option<f64>,
}

impl RecorderBuilder {
    pub(super) fn new(schema: &Schema) -> Self {
        let (mode, queue_bytes, pacing, filter, rate) = Default::default();
        Self {
            schema: schema.clone(),
            meta: Ok(Meta::default()),
            mode,
            queue_bytes,
            pacing,
            filter,
            rate,
        }
    }

    /// Puts a metadata key in the header. [`Meta`] lists the keys that have a fixed meaning.
    pub fn meta(mut self, key: &str, value: impl Serialize) -> Self {
        self.meta = self
            .meta
            .and_then(|mut meta| meta.set(key, value, self.schema.limits()).map(|()| meta));
        self
    }

    /// Sets where the work is done.
    pub fn mode(self, mode: Mode) -> Self {
        Self { mode, ..self }
    }

    /// Sets the memory that frames may take while they wait for the writer. One always fits.
    ///
    /// The default is 64 MiB, or 1 MiB when blocking, where a longer queue gains nothing.
    pub fn queue_bytes(self, bytes: usize) -> Self {
        Self { queue_bytes: Some(bytes), ..self }
    }

    /// Sets the game time between flushes, which is what a crash can lose. The default is 1 s.
    pub fn block_duration(mut self, duration: Duration) -> Self {
        self.pacing.block_micros = time::micros(duration);
        self
    }

    /// Sets the longest game time between checkpoints. The default is 5 minutes.
    ///
    /// Checkpoints come sooner when the changes outweigh them, so this matters for still worlds.
    pub fn max_segment_duration(mut self, duration: Duration) -> Self {
        self.pacing.segment_micros = time::micros(duration);
        self
    }

    /// Narrows what is kept.
    pub fn filter(self, filter: Filter) -> Self {
        Self { filter: self.filter.and(filter), ..self }
    }

    /// Samples changed values only this many times a second.
    ///
    /// Events, spawns, despawns, teleports and added or removed components keep their own ticks.
    pub fn rate(self, samples_per_second: impl Into<f64>) -> Self {
        Self { rate: Some(samples_per_second.into()), ..self }
    }

    /// Starts recording to a file, replacing any that is there.
    pub fn create(self, path: impl AsRef<Path>) -> Result<Recorder> {
        let name = path.as_ref().display().to_string();
        // Devices and pipes cannot be synced, and need not be.
        let sync =
            |file: &mut File| if file.metadata()?.is_file() { file.sync_data() } else { Ok(()) };
        self.check()?;
        let file = File::create(path).map_err(|e| Error::from(e).at(&name))?;
        self.launch(file, sync, Some(name))
    }

    /// Starts recording to any sink. It gets one write and one flush for each block.
    pub fn start<W: Write + Send + 'static>(self, sink: W) -> Result<Recorder<W>> {
        self.check()?;
        self.launch(sink, |_| Ok(()), None)
    }

    fn check(&self) -> Result<()> {
        if let Some(rate) = self.rate.filter(|rate| !(rate.is_finite() && *rate > 0.0)) {
            return Err(Error::invalid(format_args!(
                "the recording rate must be above 0, not {rate}"
            )));
        }
        self.filter.check(&self.schema)?;
        Guard::new(&self.schema, self.meta.as_ref().map_err(Error::clone)?).map(drop)
    }

    fn launch<W: Write + Send + 'static>(
        self,
        sink: W,
        sync: fn(&mut W) -> io::Result<()>,
        name: Option<String>,
    ) -> Result<Recorder<W>> {
        let Self { schema, meta, mode, queue_bytes, pacing, filter, rate } = self;
        let meta = meta?;
        let guard = Guard::new(&schema, &meta)?;
        let pipeline = Pipeline::new(sink, &schema, &meta, pacing, filter, rate)?;
        let output = Arc::new(Output { pipeline: Mutex::new(Some(pipeline)), sync, name });
        let idle = time::duration(pacing.block_micros.max(time::SECOND));
        let (shared, default_bytes) = match mode {
            Mode::Background => (Shared::threaded(output.clone(), Some(idle)), 64 << 20),
            Mode::Blocking => (Shared::threaded(output.clone(), None), 1 << 20),
            Mode::Inline => (Shared::inline(output.clone()), usize::MAX),
        };
        // Sends the header, so that the file opens from the start.
        shared.push(Job::Flush { late: Late::default(), durable: false });
        Ok(Recorder::over(
            shared,
            output,
            schema,
            guard,
            mode,
            queue_bytes.unwrap_or(default_bytes).max(1),
        ))
    }
}
