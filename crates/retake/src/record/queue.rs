//! The hand-over from the game thread to the writer. The only threads and locks of recording.

use std::collections::VecDeque;
use std::io::{self, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use super::pipeline::Pipeline;
use crate::world::delta::{Moment, Step};
use crate::world::state::State;
use crate::{Entity, Error, ErrorKind, Meta, Result, Schema};

/// Enough for the game and the writer each to hold one while another waits.
const SPARE_STEPS: usize = 4;

#[expect(clippy::large_enum_variant, reason = "nearly every job is a frame")]
pub(super) enum Job {
    Frame(Step),
    Whole(Box<(State, Moment, Vec<Entity>)>),
    Schema(Schema),
    Attach(String, Vec<u8>),
    /// `durable` also asks the disk to keep it.
    Flush {
        late: Late,
        durable: bool,
    },
    Finish(Late),
    /// Is told how the jobs before it went.
    Then(Box<dyn FnOnce(Result<()>) + Send>),
}

/// What has come about since the last frame that was queued.
#[derive(Clone, Default)]
pub(super) struct Late {
    pub meta: Meta,
    /// The first and last ticks that found the queue full.
    pub skipped: Option<[u64; 2]>,
}

impl Job {
    fn bytes(&self) -> usize {
        match self {
            Self::Frame(step) => step.bytes(),
            Self::Whole(whole) => whole.0.bytes(),
            _ => 0,
        }
    }
}

#[derive(Default)]
pub(super) struct Queue {
    jobs: VecDeque<Job>,
    /// What the frames that wait or are being written take.
    pub bytes: usize,
    pushed: u64,
    done: u64,
    pub spare: Vec<Step>,
    pub late: Late,
    failure: Option<Error>,
    pub closed: bool,
}

impl Queue {
    pub fn check(&self) -> Result<()> {
        self.failure.clone().map_or(Ok(()), Err)
    }

    /// Whether the writer is done with the sink.
    pub fn has_stopped(&self) -> bool {
        self.failure.is_some() || (self.closed && self.done == self.pushed)
    }
}

/// The writer, with its sink's type hidden from those who only flush.
pub(super) trait Worker: Send + Sync {
    fn work(&self, job: &mut Job) -> Result<()>;

    /// Writes the frames that were coded before a failure, unless it was the sink's.
    fn salvage(&self) -> Result<()>;
}

pub(super) struct Output<W> {
    pub pipeline: Mutex<Option<Pipeline<W>>>,
    pub sync: fn(&mut W) -> io::Result<()>,
    pub name: Option<String>,
}

impl<W: Write + Send> Worker for Output<W> {
    fn work(&self, job: &mut Job) -> Result<()> {
        let mut guard = lock(&self.pipeline);
        let Some(pipeline) = guard.as_mut() else { return Ok(()) };
        let sync = |pipeline: &mut Pipeline<W>| Ok((self.sync)(&mut pipeline.writer.sink)?);
        let flush = |pipeline: &mut Pipeline<W>, late: &Late| {
            pipeline.writer.skipped(late.skipped);
            pipeline.flush(&late.meta)
        };
        let done = match job {
            Job::Frame(step) => pipeline.frame(step),
            Job::Whole(whole) => pipeline.whole(&whole.0, std::mem::take(&mut whole.1), &whole.2),
            Job::Then(_) => Ok(()),
            Job::Schema(schema) => pipeline.extend(schema),
            Job::Attach(name, bytes) => pipeline.writer.attach(name, bytes),
            Job::Flush { late, durable: false } => flush(pipeline, late),
            Job::Flush { late, durable: true } => {
                flush(pipeline, late).and_then(|()| sync(pipeline))
            }
            Job::Finish(late) => flush(pipeline, late)
                .and_then(|()| pipeline.writer.finish())
                .and_then(|()| sync(pipeline)),
        };
        done.map_err(|e| self.name.iter().fold(e, Error::at))
    }

    fn salvage(&self) -> Result<()> {
        match lock(&self.pipeline).as_mut().map(|pipeline| &mut pipeline.writer) {
            Some(writer) if !writer.sink_failed => {
                writer.flush()?;
                Ok((self.sync)(&mut writer.sink)?)
            }
            _ => Ok(()),
        }
    }
}

pub(super) struct Shared {
    queue: Mutex<Queue>,
    wake_writer: Condvar,
    job_done: Condvar,
    worker: Arc<dyn Worker>,
    /// Without a thread, jobs are done by whoever pushes them, one at a time.
    inline: Option<Mutex<()>>,
}

pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Shared {
    fn new(worker: Arc<dyn Worker>, inline: bool) -> Arc<Self> {
        let (queue, wake_writer, job_done) = Default::default();
        Arc::new(Self { queue, wake_writer, job_done, worker, inline: inline.then(Mutex::default) })
    }

    pub fn inline(worker: Arc<dyn Worker>) -> Arc<Self> {
        Self::new(worker, true)
    }

    /// Falls back to working inline where there are no threads.
    ///
    /// After `idle` with no job, the writer flushes, so a game that hangs loses no more.
    pub fn threaded(worker: Arc<dyn Worker>, idle: Option<Duration>) -> Arc<Self> {
        let shared = Self::new(worker.clone(), false);
        let theirs = shared.clone();
        match std::thread::Builder::new()
            .name("retake writer".into())
            .spawn(move || theirs.serve(idle))
        {
            Ok(_) => shared,
            Err(_) => Self::inline(worker),
        }
    }

    pub fn queue(&self) -> MutexGuard<'_, Queue> {
        lock(&self.queue)
    }

    /// Returns a ticket for [`Self::wait`].
    pub fn push(&self, job: Job) -> u64 {
        let mut queue = self.queue();
        if queue.closed && !(matches!(job, Job::Then(_)) && queue.done < queue.pushed) {
            let (ticket, outcome) = (queue.pushed, queue.check());
            drop(queue);
            if let Job::Then(then) = job {
                then(outcome);
            }
            return ticket;
        }
        queue.closed |= matches!(job, Job::Finish(_));
        queue.bytes += job.bytes();
        // Flushes in a row are one, so asking again and again of a stalled disk takes no memory.
        if let (Job::Flush { .. }, Some(last @ Job::Flush { .. })) = (&job, queue.jobs.back_mut()) {
            *last = job;
        } else {
            queue.jobs.push_back(job);
            queue.pushed += 1;
        }
        let ticket = queue.pushed;
        drop(queue);
        match self.inline.as_ref().map(Mutex::try_lock) {
            // A panic hook may get here from within a job, so the turn is never waited for.
            Some(turn) => while turn.is_ok() && self.do_next() {},
            None => self.wake_writer.notify_one(),
        }
        ticket
    }

    pub fn request_flush(&self) {
        let late = self.queue().late.clone();
        self.push(Job::Flush { late, durable: true });
    }

    pub fn flush(&self, timeout: Duration) -> Result<()> {
        self.store(|late| Job::Flush { late, durable: true }, Some(timeout))
    }

    /// Has a job store everything so far, and reports the ticks at the end that it lacks.
    pub fn store(&self, job: fn(Late) -> Job, timeout: Option<Duration>) -> Result<()> {
        let late = self.queue().late.clone();
        let skipped = late.skipped;
        self.wait(self.push(job(late)), timeout)?;
        skipped.map_or(Ok(()), |ticks| Err(Error::skipped(ticks)))
    }

    /// Waits until the job with this ticket is done.
    fn wait(&self, ticket: u64, timeout: Option<Duration>) -> Result<()> {
        let pending = |queue: &mut Queue| queue.done < ticket && queue.failure.is_none();
        let mut queue = self.queue();
        if pending(&mut queue) {
            queue = match timeout {
                None => {
                    self.job_done.wait_while(queue, pending).unwrap_or_else(PoisonError::into_inner)
                }
                Some(timeout) => {
                    self.job_done
                        .wait_timeout_while(queue, timeout, pending)
                        .unwrap_or_else(PoisonError::into_inner)
                        .0
                }
            };
        }
        queue.check()?;
        match queue.done < ticket {
            true => Err(Error::new(ErrorKind::TimedOut, "the writer has not finished; it goes on")),
            false => Ok(()),
        }
    }

    /// Waits until the frames in the queue take less than `bytes`.
    pub fn wait_for_room(&self, bytes: usize) {
        let full = |queue: &mut Queue| queue.bytes >= bytes && queue.failure.is_none();
        drop(self.job_done.wait_while(self.queue(), full));
    }

    fn serve(&self, idle: Option<Duration>) {
        loop {
            while self.do_next() {}
            let waiting = |queue: &mut Queue| queue.jobs.is_empty() && !queue.closed;
            let woken = self.wake_writer.wait_timeout_while(
                self.queue(),
                idle.unwrap_or(Duration::MAX),
                waiting,
            );
            let (mut queue, _) = woken.unwrap_or_else(PoisonError::into_inner);
            if queue.jobs.is_empty() {
                if queue.closed {
                    return;
                }
                let late = queue.late.clone();
                queue.jobs.push_back(Job::Flush { late, durable: false });
                queue.pushed += 1;
            }
        }
    }

    fn do_next(&self) -> bool {
        let mut queue = self.queue();
        let Some(mut job) = queue.jobs.pop_front() else { return false };
        let (bytes, so_far) = (job.bytes(), queue.check());
        let failed = so_far.is_err();
        drop(queue);
        // The sink and the filter are the game's code. If they panic, nobody must wait for ever.
        let panicked = |_| Err(Error::new(ErrorKind::Io, "the sink or the filter panicked"));
        let work = AssertUnwindSafe(|| if failed { Ok(()) } else { self.worker.work(&mut job) });
        let result = catch_unwind(work).unwrap_or_else(panicked);
        if result.is_err() {
            // The first failure is the one to report.
            _ = catch_unwind(AssertUnwindSafe(|| self.worker.salvage()));
        }
        let mut spare = None;
        match job {
            Job::Frame(step) => spare = Some(step),
            Job::Then(then) => then(so_far),
            _ => {}
        }
        let mut queue = self.queue();
        queue.failure = queue.failure.take().or(result.err());
        queue.bytes -= bytes;
        queue.done += 1;
        if queue.spare.len() < SPARE_STEPS {
            queue.spare.extend(spare);
        }
        self.job_done.notify_all();
        true
    }
}
