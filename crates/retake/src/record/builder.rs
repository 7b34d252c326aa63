use std::fs::File;
use std::io::Write;
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde::Serialize;

use super::guard::Guard;
use super::output::{Disk, Output};
use super::pipeline::Pipeline;
use super::queue::{Job, Shared, Worker};
use super::recorder::Waiting;
use super::segment::Pacing;
use super::tentative::Tentative;
use super::{Filter, Mode, Recorder};
use crate::file::create::{Existing, create};
use crate::{Error, Meta, Result, Schema, time};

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
    stall_timeout: Duration,
    existing: Existing,
}

impl Recorder {
    /// Starts on a recorder with other settings.
    pub fn builder(schema: &Schema) -> RecorderBuilder {
        RecorderBuilder::new(schema)
    }

    /// Starts recording to a new file. One that is at the path moves to a free name, such as
    /// `match.1.retake`.
    pub fn create(path: impl AsRef<Path>, schema: &Schema) -> Result<Self> {
        Self::builder(schema).create(path)
    }
}

impl<W: Write + Send + 'static> Recorder<W> {
    /// Starts recording to any sink.
    pub fn new(sink: W, schema: &Schema) -> Result<Self> {
        Recorder::builder(schema).start(sink)
    }
}

impl RecorderBuilder {
    fn new(schema: &Schema) -> Self {
        Self {
            schema: schema.clone(),
            meta: Ok(Meta::default()),
            mode: Mode::default(),
            queue_bytes: None,
            pacing: Pacing::default(),
            filter: Filter::new(),
            rate: None,
            stall_timeout: Duration::from_secs(30),
            existing: Existing::default(),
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

    /// Sets how long dropping the recorder waits for a sink that takes nothing. The default is 30 s.
    pub fn stall_timeout(self, timeout: Duration) -> Self {
        Self { stall_timeout: timeout, ..self }
    }

    /// Has [`create`](Self::create) delete a file that is at its path, and not move it aside.
    pub fn replace_existing(self) -> Self {
        Self { existing: Existing::Replace, ..self }
    }

    /// Starts recording to a new file, which is synced to the disk every few seconds.
    ///
    /// A file that is at the path moves to the first free name, such as `match.1.retake`.
    pub fn create(self, path: impl AsRef<Path>) -> Result<Recorder> {
        let path = path.as_ref();
        self.check()?;
        let file: File = create(path, self.existing)?;
        let folder = path.canonicalize().ok().and_then(|path| Some(path.parent()?.to_owned()));
        self.launch(file, Some(Disk::new(folder)), Some(path.display().to_string()))
    }

    /// Starts recording to any sink. It gets one write and one flush for each block.
    pub fn start<W: Write + Send + 'static>(self, sink: W) -> Result<Recorder<W>> {
        self.check()?;
        self.launch(sink, None, None)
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
        disk: Option<Disk<W>>,
        name: Option<String>,
    ) -> Result<Recorder<W>> {
        let Self { schema, meta, mode, queue_bytes, pacing, filter, rate, stall_timeout, .. } =
            self;
        let meta = meta?;
        let guard = Guard::new(&schema, &meta)?;
        let start = move |sink, schema: &Schema| {
            Pipeline::new(sink, schema, &meta, pacing, filter.clone(), rate)
        };
        let pipeline = start(sink, &schema)?;
        let writes = pipeline.writer.writes.clone();
        let pipeline = Mutex::new(Some(pipeline));
        let output = Arc::new(Output { pipeline, disk: disk.map(Mutex::new), name });
        let worker: Arc<dyn Worker> = match schema.is_tick_rate_tentative() {
            true => Arc::new(Tentative::new(output.clone(), Box::new(start))),
            false => output.clone(),
        };
        let idle = time::duration(pacing.block_micros.max(time::SECOND));
        let (shared, default_bytes) = match mode {
            // Flushing when idle keeps a game that hangs from losing the open block.
            Mode::Background | Mode::Dropping => {
                (Shared::threaded(worker, idle, Job::flush), 64 << 20)
            }
            Mode::Blocking => (Shared::threaded(worker, idle, |_| Job::Idle), 1 << 20),
            Mode::Inline => (Shared::inline(worker), usize::MAX),
        };
        // Sends the header, so that the file opens from the start.
        shared.push_with(Job::flush);
        let queue_bytes = queue_bytes.unwrap_or(default_bytes).max(1);
        let waiting = Waiting { mode, queue_bytes, stall_timeout, writes };
        Ok(Recorder::over(shared, output, schema, guard, waiting))
    }
}

impl std::fmt::Debug for RecorderBuilder {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("RecorderBuilder")
            .field("mode", &self.mode)
            .field("rate", &self.rate)
            .field("filter", &self.filter)
            .field("existing", &self.existing)
            .finish_non_exhaustive()
    }
}
