//! Does the jobs of a queue on one sink.

use std::fs::File;
use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::Mutex;
use std::time::Instant;

use super::pipeline::Pipeline;
use super::queue::{Job, Worker, lock};
use crate::Result;
use crate::file::create::{SYNC_INTERVAL, sync};

pub(super) struct Output<W> {
    pub pipeline: Mutex<Option<Pipeline<W>>>,
    /// Present if the sink is a file.
    pub disk: Option<Mutex<Disk<W>>>,
    pub name: Option<String>,
}

/// Keeps what is written to a file from being lost in a power cut.
pub(super) struct Disk<W> {
    sync: fn(&W) -> io::Result<()>,
    clock: fn() -> Instant,
    /// Present until the file's name has been synced too.
    folder: Option<PathBuf>,
    synced_at: Instant,
    synced_bytes: u64,
}

impl Disk<File> {
    pub fn new(folder: Option<PathBuf>) -> Self {
        Self { sync, clock: Instant::now, folder, synced_at: Instant::now(), synced_bytes: 0 }
    }
}

impl<W> Disk<W> {
    fn sync(&mut self, sink: &W, written: u64, when: Urgency) -> io::Result<()> {
        let now = (self.clock)();
        let is_due = written > self.synced_bytes && now - self.synced_at >= SYNC_INTERVAL;
        if is_due || when == Urgency::Now {
            (self.sync)(sink)?;
            if let Some(folder) = self.folder.take() {
                // Not every system can sync a folder.
                _ = File::open(folder).and_then(|folder| folder.sync_all());
            }
            // From its end, so that a slow disk is not kept syncing.
            self.synced_at = (self.clock)();
            self.synced_bytes = written;
        }
        Ok(())
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Urgency {
    Now,
    WhenDue,
}

impl<W: Write> Output<W> {
    fn run(&self, pipeline: &mut Pipeline<W>, job: &mut Job) -> Result<()> {
        let mut urgency = Urgency::WhenDue;
        match job {
            Job::Frame(step) => pipeline.frame(step)?,
            Job::Whole(whole) => {
                pipeline.whole(&whole.0, std::mem::take(&mut whole.1), &whole.2)?
            }
            Job::Then(_) | Job::Idle => {}
            Job::Schema(schema) => pipeline.extend(schema)?,
            Job::Attach(label, bytes) => pipeline.attach(label, bytes)?,
            Job::Flush { late, durable } => {
                pipeline.flush_late(std::mem::take(late))?;
                if *durable {
                    urgency = Urgency::Now;
                }
            }
            Job::Abandon(late) => {
                pipeline.flush_late(std::mem::take(late))?;
                urgency = Urgency::Now;
            }
            Job::Finish(late) => {
                pipeline.flush_late(std::mem::take(late))?;
                pipeline.writer.finish()?;
                urgency = Urgency::Now;
            }
        }
        self.sync(pipeline, urgency)
    }

    fn sync(&self, Pipeline { writer, .. }: &Pipeline<W>, when: Urgency) -> Result<()> {
        let Some(disk) = &self.disk else { return Ok(()) };
        Ok(lock(disk).sync(&writer.sink, writer.written, when)?)
    }
}

impl<W: Write + Send> Worker for Output<W> {
    fn work(&self, job: &mut Job) -> Result<()> {
        let mut guard = lock(&self.pipeline);
        let Some(pipeline) = guard.as_mut() else { return Ok(()) };
        self.run(pipeline, job).map_err(|e| e.in_file(self.name.as_deref()))
    }

    fn salvage(&self) -> Result<()> {
        match lock(&self.pipeline).as_mut() {
            Some(pipeline) if !pipeline.writer.sink_failed => {
                pipeline.writer.flush()?;
                self.sync(pipeline, Urgency::Now)
            }
            _ => Ok(()),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::cell::{Cell, RefCell};

    use std::time::Duration;

    use super::*;
    use crate::diff::delta::Step;
    use crate::record::segment::Pacing;
    use crate::time::{SECOND, Stamp};
    use crate::{Filter, Meta, Schema};

    thread_local! {
        static NOW: Cell<Instant> = Cell::new(Instant::now());
        /// How long the file was at each sync.
        static SYNCED: RefCell<Vec<usize>> = const { RefCell::new(Vec::new()) };
    }

    #[test]
    fn a_file_is_synced_every_few_seconds_while_it_grows() {
        let schema = Schema::builder().tick_rate(1).build().unwrap();
        let (meta, pacing) = (Meta::default(), Pacing::default());
        let pipeline = Pipeline::new(Vec::new(), &schema, &meta, pacing, Filter::new(), None);
        let disk = Disk {
            sync: |file: &Vec<u8>| {
                SYNCED.with_borrow_mut(|synced| synced.push(file.len()));
                Ok(())
            },
            clock: || NOW.get(),
            folder: None,
            synced_at: NOW.get(),
            synced_bytes: 0,
        };
        let output =
            Output { pipeline: Mutex::new(pipeline.ok()), disk: Some(disk.into()), name: None };
        let after_a_second = |mut job| {
            NOW.set(NOW.get() + Duration::from_secs(1));
            output.work(&mut job).unwrap();
        };
        for tick in 0..10 {
            let mut step = Step::default();
            step.moment.stamp = Stamp { tick, time: tick * SECOND };
            after_a_second(Job::Frame(step));
        }
        assert_eq!(SYNCED.with_borrow(Vec::len), 3);

        (0..20).for_each(|_| after_a_second(Job::Idle));
        let length = lock(&output.pipeline).as_ref().unwrap().writer.sink.len();
        assert_eq!(SYNCED.with_borrow(|synced| synced[3..].to_vec()), [length]);
    }
}
