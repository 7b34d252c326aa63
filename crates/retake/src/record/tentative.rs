//! Keeps the header back while the tick rate in it may still change.

use std::io::Write;
use std::sync::{Arc, Mutex};

use super::output::Output;
use super::pipeline::Pipeline;
use super::queue::{Job, Worker, lock};
use crate::{Result, Schema};

type Restart<W> = Box<dyn FnOnce(W, &Schema) -> Result<Pipeline<W>> + Send>;

/// Does no job until the first frame or the end, and then starts with the schema of that frame.
pub(super) struct Tentative<W> {
    output: Arc<Output<W>>,
    held: Mutex<Option<(Vec<Job>, Restart<W>)>>,
}

impl<W> Tentative<W> {
    pub fn new(output: Arc<Output<W>>, restart: Restart<W>) -> Self {
        Self { output, held: Mutex::new(Some((Vec::new(), restart))) }
    }

    fn restart(&self, restart: Restart<W>, schema: &Schema) -> Result<()> {
        let mut pipeline = lock(&self.output.pipeline);
        if let Some(Pipeline { writer, .. }) = pipeline.take() {
            pipeline.insert(restart(writer.sink, schema)?).writer.writes = writer.writes;
        }
        Ok(())
    }
}

impl<W: Write + Send> Worker for Tentative<W> {
    fn work(&self, job: &mut Job) -> Result<()> {
        let mut held = lock(&self.held);
        match (&mut *held, &*job) {
            (Some(_), Job::Then(_) | Job::Idle) => return Ok(()),
            (Some((jobs, _)), Job::Flush { .. } | Job::Attach(..)) => {
                jobs.push(std::mem::replace(job, Job::Idle));
                return Ok(());
            }
            _ => {}
        }
        if let Some((mut jobs, restart)) = held.take() {
            if let Job::Schema(schema) = job {
                self.restart(restart, schema)?;
            }
            jobs.iter_mut().try_for_each(|job| self.output.work(job))?;
        }
        self.output.work(job)
    }

    fn salvage(&self) -> Result<()> {
        self.output.salvage()
    }
}
