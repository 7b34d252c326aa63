//! A recorder's sink: a local file, and a thread that sends what is added to it.

use std::fmt;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::{Duration, Instant};

use retake::log_loss;
use retake::stream::Spool;

use super::sender::Sender;
use crate::address::Address;
use crate::backoff::Backoff;
use crate::endpoint::Endpoint;
use crate::error::{catching_panics, may_pass};
use crate::{Error, ErrorKind, Result, lock};

/// How long a drop waits for a server that takes nothing.
const STALL_TIMEOUT: Duration = Duration::from_secs(10);

/// A sink for [`RecorderBuilder::start`](retake::RecorderBuilder::start) that uploads as it goes.
///
/// Writes go to a local file, and a thread sends them on, trying again for as long as the server
/// is away. So no trouble with the server fails or slows the recorder: ask a [`Monitor`] about it.
///
/// Dropping it waits until the server has the rest, or has taken nothing for 10 s, and logs any
/// failure. To wait for less, call [`wait`](Self::wait). Either way, it goes on sending for as long
/// as the process lives.
pub struct Upload {
    spool: Spool,
    monitor: Monitor,
}

/// Tells how an [`Upload`] is going, from any thread.
#[derive(Clone)]
pub struct Monitor(Arc<Shared>);

struct Shared {
    url: String,
    id: String,
    delay: Option<Duration>,
    path: PathBuf,
    state: Mutex<UploadState>,
    changed: Condvar,
}

#[derive(Default)]
struct UploadState {
    written: u64,
    sent: u64,
    ended: bool,
    trouble: Option<Error>,
    /// When that trouble began.
    failing_since: Option<Instant>,
    outcome: Option<Result<()>>,
}

impl Upload {
    pub(super) fn start(
        endpoint: Endpoint,
        delay: Option<Duration>,
        kept: Option<PathBuf>,
    ) -> Result<Self> {
        let temporary = kept.is_none();
        let (spool, path) = match kept {
            Some(path) => (Spool::create(&path)?, path),
            None => temporary_spool(&endpoint.address.id)
                .map_err(|e| Error::from(e).at(std::env::temp_dir().display()))?,
        };
        let Address { url, id, .. } = endpoint.address.clone();
        let mut sender = Sender::new(endpoint, File::open(&path)?, delay);
        let shared = Arc::new(Shared {
            url,
            id,
            delay,
            path,
            state: Mutex::default(),
            changed: Condvar::new(),
        });
        let monitor = Monitor(shared.clone());
        std::thread::Builder::new().name("retake upload".into()).spawn(move || {
            let outcome = catching_panics(|| shared.send_all(&mut sender));
            drop(sender);
            if temporary && (outcome.is_ok() || lock(&shared.state).written == 0) {
                // At worst, a file that nobody needs stays in the temporary folder.
                _ = fs::remove_file(&shared.path);
            }
            let outcome = outcome.map_err(|error| shared.with_remedy(&error));
            shared.update(|state| state.outcome = Some(outcome));
        })?;
        Ok(Self { spool, monitor })
    }

    /// Where the replay is watched and downloaded.
    pub fn url(&self) -> &str {
        self.monitor.url()
    }

    /// A handle that outlasts giving the upload to a recorder.
    pub fn monitor(&self) -> Monitor {
        self.monitor.clone()
    }

    /// Ends the upload, and waits for up to `timeout` until the server has all of it.
    pub fn wait(mut self, timeout: Duration) -> Result<()> {
        let synced = self.end();
        self.monitor.wait(timeout).and(synced)
    }

    fn end(&mut self) -> Result<()> {
        self.monitor.0.update(|state| state.ended = true);
        self.spool.sync().map_err(|e| Error::from(e).at(self.monitor.path().display()))
    }
}

fn temporary_spool(id: &str) -> io::Result<(Spool, PathBuf)> {
    let named = tempfile::Builder::new().prefix(&format!("{id}.")).suffix(".retake").tempfile()?;
    let (file, path) = named.keep()?;
    Ok((file.into(), path))
}

impl Write for Upload {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let count = self.spool.write(bytes)?;
        self.monitor.0.update(|state| state.written += count as u64);
        Ok(count)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.spool.flush()
    }
}

impl Drop for Upload {
    fn drop(&mut self) {
        if lock(&self.monitor.0.state).ended {
            return;
        }
        let synced = self.end();
        // An upload that never had a recorder has nothing to lose.
        if lock(&self.monitor.0.state).written > 0
            && let Err(error) = self.monitor.wait_while_progressing().and(synced)
        {
            log_loss(format_args!("a dropped upload is not complete: {error}"));
        }
    }
}

impl Monitor {
    /// Where the replay is watched and downloaded.
    pub fn url(&self) -> &str {
        &self.0.url
    }

    /// The local file. It is an ordinary replay, and stays if the upload does not end well.
    pub fn path(&self) -> &Path {
        &self.0.path
    }

    /// The bytes that the server has acknowledged.
    pub fn sent_bytes(&self) -> u64 {
        lock(&self.0.state).sent
    }

    /// The bytes that are recorded, and that the server has not acknowledged.
    pub fn pending_bytes(&self) -> u64 {
        let state = lock(&self.0.state);
        state.written.saturating_sub(state.sent)
    }

    /// Why nothing is getting through, if so. Any but [`ErrorKind::Unavailable`] is final.
    pub fn trouble(&self) -> Option<Error> {
        let state = lock(&self.0.state);
        state.outcome.clone().map_or_else(|| state.trouble.clone(), Result::err)
    }

    /// Whether the server has the whole replay.
    pub fn is_finished(&self) -> bool {
        matches!(lock(&self.0.state).outcome, Some(Ok(())))
    }

    /// Waits for up to `timeout` until the server has the whole replay.
    pub fn wait(&self, timeout: Duration) -> Result<()> {
        let state = lock(&self.0.state);
        let waited = self.0.changed.wait_timeout_while(state, timeout, |it| it.outcome.is_none());
        let (state, _) = waited.unwrap_or_else(PoisonError::into_inner);
        state.outcome.clone().unwrap_or_else(|| {
            let why = state.trouble.as_ref().map(|why| format!(" ({why})")).unwrap_or_default();
            let late = Error::new(ErrorKind::TimedOut, format_args!("the upload goes on{why}"));
            Err(self.0.with_remedy(&late))
        })
    }

    /// An outage that has lasted for the whole time-out already is not waited for again.
    fn wait_while_progressing(&self) -> Result<()> {
        loop {
            let (sent, failing_since) = {
                let state = lock(&self.0.state);
                (state.sent, state.failing_since)
            };
            let failing_for = failing_since.map_or(Duration::ZERO, |since| since.elapsed());
            match self.wait(STALL_TIMEOUT.saturating_sub(failing_for)) {
                Err(error) if error.kind() == ErrorKind::TimedOut && self.sent_bytes() > sent => {}
                outcome => return outcome,
            }
        }
    }
}

impl Shared {
    /// Names the delay too, since a server that never got the first block does not know it.
    fn with_remedy(&self, error: &Error) -> Error {
        let mut command = String::from("retake upload FILE SERVER");
        // Otherwise the server takes no more under this id.
        if !matches!(error.kind(), ErrorKind::Refused | ErrorKind::NotFound) {
            command += &format!(" --id={}", self.id);
        }
        if let Some(delay) = self.delay {
            command += &format!(" --delay={}", delay.as_secs_f64());
        }
        let path = self.path.display();
        let reason = format_args!("{error}; the recording is in {path}, and `{command}` sends it");
        Error::new(error.kind(), reason).with_source(error.clone())
    }

    fn update(&self, change: impl FnOnce(&mut UploadState)) {
        change(&mut lock(&self.state));
        self.changed.notify_all();
    }

    fn send_all(&self, sender: &mut Sender) -> Result<()> {
        let mut backoff = Backoff::default();
        while !sender.finished {
            let trouble = self.send_next(sender).err();
            self.update(|state| {
                state.sent = sender.sent;
                state.trouble.clone_from(&trouble);
                let since = state.failing_since.unwrap_or_else(Instant::now);
                state.failing_since = trouble.is_some().then_some(since);
            });
            match trouble {
                None => backoff = Backoff::default(),
                Some(error) if may_pass(&error) => backoff.sleep(),
                Some(error) => return Err(error),
            }
        }
        Ok(())
    }

    /// Sends a part, or else waits for one. A paused recorder must not look like one that is gone.
    fn send_next(&self, sender: &mut Sender) -> Result<()> {
        let seen = |state: &UploadState| (state.written, state.ended);
        let (written, ended) = seen(&lock(&self.state));
        if sender.step(written, ended)? {
            return Ok(());
        }
        let idle = |state: &mut UploadState| seen(state) == (written, ended);
        let waited = self.changed.wait_timeout_while(lock(&self.state), sender.heartbeat, idle);
        let quiet = waited.unwrap_or_else(PoisonError::into_inner).1.timed_out();
        if quiet { sender.ask_where(written) } else { Ok(()) }
    }
}

impl fmt::Debug for Upload {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Upload")
            .field("url", &self.url())
            .field("sent_bytes", &self.monitor.sent_bytes())
            .field("pending_bytes", &self.monitor.pending_bytes())
            .finish_non_exhaustive()
    }
}

impl fmt::Debug for Monitor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Monitor")
            .field("url", &self.url())
            .field("sent_bytes", &self.sent_bytes())
            .field("pending_bytes", &self.pending_bytes())
            .finish_non_exhaustive()
    }
}

#[cfg(test)]
mod tests {
    use retake::{Recorder, Schema, World};
    use ureq::http::{Request, Response};
    use ureq::middleware::MiddlewareNext;
    use ureq::{Agent, Body, SendBody};

    use super::*;

    /// It takes the place of every request, so nothing connects.
    fn unprepared(_: Request<SendBody>, _: MiddlewareNext) -> Result<Response<Body>, ureq::Error> {
        panic!("the verifier is not set up")
    }

    #[test]
    fn a_thread_that_panics_is_reported_and_the_recording_kept() {
        let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        let server = format!("http://{}", listener.local_addr().unwrap());
        let agent = Agent::config_builder().proxy(None).middleware(unprepared).build().new_agent();
        let address = Address::on_server(&server, "cup").unwrap();
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("cup.retake");
        let endpoint = Endpoint { agent, address, token: None };
        let upload = Upload::start(endpoint, None, Some(path.clone())).unwrap();
        let monitor = upload.monitor();

        let schema = Schema::builder().build().unwrap();
        let mut recorder = Recorder::new(upload, &schema).unwrap();
        recorder.record(World::new(&schema).end_tick()).unwrap();
        assert!(recorder.finish().unwrap().wait(Duration::from_secs(120)).is_err());
        assert!(monitor.trouble().unwrap().to_string().contains("the verifier is not set up"));
        assert!(retake::Replay::open(path).unwrap().is_complete());
    }
}
