use std::collections::BTreeSet;
use std::fs::File;
use std::io::Write;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use foldhash::HashMap;
use serde::Serialize;

use super::guard::Guard;
use super::queue::{Job, Output, Shared, lock};
use super::{Mode, RecorderBuilder};
use crate::time::Stamp;
use crate::world::delta::Step;
use crate::world::frame::check_order;
use crate::{Change, Entity, Error, Frame, Meta, Result, Schema};

/// Enough for a sound disk, so that a program which just returns leaves a finished file.
const DROP_PATIENCE: Duration = Duration::from_millis(100);

/// Writes the frames of one world to a replay.
///
/// `record` copies what changed to a bounded queue, and another thread codes and writes it. The
/// first frame, and the first after a gap, copy the whole world instead.
///
/// Dropping a recorder finishes the replay, but reports no errors. In the background mode it waits
/// for up to 100 ms, or not at all after [`finish_within`](Self::finish_within), and the writer goes on.
pub struct Recorder<W = File> {
    pub(super) shared: Arc<Shared>,
    output: Arc<Output<W>>,
    schema: Schema,
    guard: Guard,
    mode: Mode,
    queue_bytes: usize,
    last: Option<Recorded>,
    /// Those who came or went in frames that were not recorded, and whether by view.
    passages: HashMap<Entity, bool>,
    paused: bool,
    overflowing: bool,
    skipped: u64,
    attached: BTreeSet<String>,
}

struct Recorded {
    world: Arc<()>,
    serial: u64,
    stamp: Stamp,
}

/// Flushes a [`Recorder`] from anywhere, such as a panic hook.
#[derive(Clone)]
pub struct Flusher(Arc<Shared>);

impl Flusher {
    /// Does what [`Recorder::flush`] does.
    pub fn flush(&self, timeout: Duration) -> Result<()> {
        self.0.flush(timeout)
    }
}

impl Recorder {
    /// Starts on a recorder with other settings.
    pub fn builder(schema: &Schema) -> RecorderBuilder {
        RecorderBuilder::new(schema)
    }

    /// Starts recording to a file, replacing any that is there.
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

impl<W> Recorder<W> {
    pub(super) fn over(
        shared: Arc<Shared>,
        output: Arc<Output<W>>,
        schema: Schema,
        guard: Guard,
        mode: Mode,
        queue_bytes: usize,
    ) -> Self {
        let (last, passages, paused, overflowing, skipped, attached) = Default::default();
        Self {
            shared,
            output,
            schema,
            guard,
            mode,
            queue_bytes,
            last,
            passages,
            paused,
            overflowing,
            skipped,
            attached,
        }
    }

    /// Records a frame. If frames of its world were left out before it, that is marked as a gap.
    ///
    /// A frame that is past the [`Limits`](crate::Limits) is refused, and the recording goes on.
    /// Once the sink has failed, every call returns that error, and what was written still plays.
    pub fn record(&mut self, frame: Frame<'_>) -> Result<()> {
        self.check_open()?;
        let (world, stamp) = (frame.world(), frame.moment().stamp);
        if self.last.as_ref().is_some_and(|last| !Arc::ptr_eq(&last.world, &world.identity)) {
            return Err(Error::invalid(
                "a recorder takes the frames of one world, and this is another",
            ));
        }
        check_order(self.last.as_ref().map(|last| last.stamp), stamp)?;
        let queued = self.queue_frame(frame);
        if matches!(queued, Ok(true)) {
            self.last =
                Some(Recorded { world: world.identity.clone(), serial: world.serial, stamp });
        } else {
            self.note_passages(frame);
        }
        queued.map_err(|e| e.at(format_args!("tick {}", stamp.tick)))?;
        self.shared.queue().check()
    }

    /// Sets a metadata key, as of the next frame. It is kept even if none follows.
    ///
    /// A value that takes all the metadata past the limit is refused, and the recording goes on.
    pub fn set_meta(&mut self, key: &str, value: impl Serialize) -> Result<()> {
        self.check_open()?;
        // Serialising runs the caller's code, which must not hold up the writer or a panic hook.
        let mut meta = Meta::default();
        meta.set(key, value, self.schema.limits())?;
        self.add_meta(&meta)
    }

    /// Stores a named file, such as a soundtrack or a thumbnail. A checkpoint follows it.
    pub fn attach(&mut self, name: &str, bytes: impl Into<Vec<u8>>) -> Result<()> {
        self.check_open()?;
        if !(1..=255).contains(&name.len()) {
            return Err(Error::invalid("an attachment's name must be from 1 to 255 bytes long"));
        }
        let bytes = bytes.into();
        self.guard.check_attachment(name, bytes.len())?;
        if !self.attached.insert(name.to_owned()) {
            return Err(Error::invalid(format_args!("the attachment `{name}` is already stored")));
        }
        self.shared.push(Job::Attach(name.to_owned(), bytes));
        self.shared.queue().check()
    }

    /// Ignores frames until [`resume`](Self::resume). They become a gap.
    pub fn pause(&mut self) {
        self.paused = true;
    }

    /// Records again, starting with the net change since the pause.
    pub fn resume(&mut self) {
        self.paused = false;
    }

    /// Whether frames are being ignored.
    pub fn is_paused(&self) -> bool {
        self.paused
    }

    /// How many frames were left out because the writer had fallen behind.
    pub fn skipped_ticks(&self) -> u64 {
        self.skipped
    }

    /// Makes all that is recorded durable, waiting for up to `timeout`.
    ///
    /// After a [`TimedOut`](crate::ErrorKind::TimedOut) error the flush still goes on. After
    /// [`Skipped`](crate::ErrorKind::Skipped), all is stored but the latest ticks, which it names.
    pub fn flush(&self, timeout: Duration) -> Result<()> {
        self.shared.flush(timeout)
    }

    /// Starts a [`flush`](Self::flush), and does not wait for it. Later calls report any failure.
    pub fn request_flush(&self) {
        self.shared.request_flush();
    }

    /// A handle that flushes this recorder from any thread.
    pub fn flusher(&self) -> Flusher {
        Flusher(self.shared.clone())
    }

    /// Writes the rest and the index, waits for as long as that takes, and gives the sink back.
    ///
    /// If the last ticks were skipped, the replay is finished and names them, and the error is
    /// [`Skipped`](crate::ErrorKind::Skipped). [`into_sink`](Self::into_sink) keeps the sink through an error.
    pub fn finish(self) -> Result<W> {
        self.close(None)?;
        self.take_sink().ok_or_else(ended)
    }

    /// Ends the recording as [`finish`](Self::finish) does, but waits only for up to `timeout`.
    ///
    /// After a [`TimedOut`](crate::ErrorKind::TimedOut) error the writer goes on. Call again to
    /// learn how it ended, or drop the recorder, which no longer waits.
    pub fn finish_within(&mut self, timeout: Duration) -> Result<()> {
        self.close(Some(timeout))
    }

    /// The sink, if [`finish_within`](Self::finish_within) has come to an end, even with an error.
    pub fn into_sink(self) -> Option<W> {
        let stopped = self.shared.queue().has_stopped();
        stopped.then(|| self.take_sink())?
    }

    fn take_sink(&self) -> Option<W> {
        lock(&self.output.pipeline).take().map(|pipeline| pipeline.writer.sink)
    }

    fn check_open(&self) -> Result<()> {
        let queue = self.shared.queue();
        queue.check()?;
        if queue.closed { Err(ended()) } else { Ok(()) }
    }

    fn close(&self, timeout: Option<Duration>) -> Result<()> {
        self.shared.store(Job::Finish, timeout)
    }

    fn add_meta(&mut self, meta: &Meta) -> Result<()> {
        if !meta.is_empty() {
            self.guard.admit_meta(meta)?;
            self.shared.queue().late.meta.merge(meta);
        }
        Ok(())
    }

    /// False if the frame is left out, by a pause or for lack of room.
    fn queue_frame(&mut self, frame: Frame<'_>) -> Result<bool> {
        self.follow_schema(frame.world().schema())?;
        self.add_meta(frame.meta())?;
        if self.paused {
            return Ok(false);
        }
        if !self.has_room() {
            self.skipped += 1;
            self.shared.queue().late.skipped.get_or_insert([frame.tick(); 2])[1] = frame.tick();
            return Ok(false);
        }
        let job = self.job_for(frame)?;
        self.shared.push(job);
        Ok(true)
    }

    fn follow_schema(&mut self, schema: &Schema) -> Result<()> {
        if !schema.is(&self.schema) {
            if !schema.extends(&self.schema) {
                return Err(Error::schema(
                    "the world's schema is not the recorder's, nor an extension of it",
                ));
            }
            self.guard.check_schema(schema)?;
            self.schema = schema.clone();
            self.shared.push(Job::Schema(schema.clone()));
        }
        Ok(())
    }

    fn has_room(&mut self) -> bool {
        if self.mode != Mode::Background {
            if self.shared.queue().bytes >= self.queue_bytes {
                self.shared.wait_for_room(self.queue_bytes.div_ceil(2));
            }
            return true;
        }
        // Resuming copies the whole world, so it waits until that is likely to last.
        let limit = if self.overflowing { self.queue_bytes.div_ceil(2) } else { self.queue_bytes };
        self.overflowing = self.shared.queue().bytes >= limit;
        !self.overflowing
    }

    fn job_for(&mut self, frame: Frame<'_>) -> Result<Job> {
        let mut step = self.shared.queue().spare.pop().unwrap_or_default();
        step.moment.copy_from(frame.moment());
        // A playback's frame gathers the events of several ticks.
        step.moment
            .events
            .iter_mut()
            .for_each(|event| *event = event.clone().moved_to(frame.moment().stamp));
        let follows =
            self.last.as_ref().is_some_and(|last| last.serial + 1 == frame.world().serial);
        step.moment.gap |= self.last.is_some() && (!follows || frame.jumped());
        if follows {
            frame.changes().copy_to(&mut step.delta);
        }
        let Step { moment, delta } = &mut step;
        self.guard.check_frame(&frame.world().state, moment, follows.then_some(delta))?;
        // The frame's gap accounts for the ticks that were skipped.
        moment.meta = std::mem::take(&mut self.shared.queue().late).meta;
        if follows {
            return Ok(Job::Frame(step));
        }
        self.note_passages(frame);
        let passages = std::mem::take(&mut self.passages).into_iter();
        let mut by_view: Vec<Entity> =
            passages.filter_map(|(entity, by_view)| by_view.then_some(entity)).collect();
        by_view.sort_unstable();
        Ok(Job::Whole(Box::new((frame.world().state.clone(), step.moment, by_view))))
    }

    /// Coming and going cancel out, so this is never larger than the two worlds.
    fn note_passages(&mut self, frame: Frame<'_>) {
        for change in frame.changes().iter() {
            let (info, by_view) = match change {
                Change::Spawned(info) | Change::Despawned(info) => (info, false),
                Change::Entered(info) | Change::Left(info) => (info, true),
                _ => continue,
            };
            if self.passages.remove(&info.id).is_none() {
                self.passages.insert(info.id, by_view);
            }
        }
    }
}

fn ended() -> Error {
    Error::invalid("the recording has ended")
}

impl<W> Drop for Recorder<W> {
    fn drop(&mut self) {
        if !self.shared.queue().closed {
            // There is nobody to tell. What was written plays as an unfinished replay.
            _ = self.close((self.mode == Mode::Background).then_some(DROP_PATIENCE));
        }
    }
}
