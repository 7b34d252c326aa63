//! A recorder's sink: a local file, and a thread that sends what is added to it.

use std::fmt;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::Duration;

use super::sender::Sender;
use crate::backoff::Backoff;
use crate::endpoint::Endpoint;
use crate::{Error, ErrorKind, Result, lock};

/// A sink for [`RecorderBuilder::start`](retake::RecorderBuilder::start) that uploads as it goes.
///
/// Writes go to a local file, and a thread sends them on, trying again for as long as the server
/// is away. So no trouble with the server fails or slows the recorder: ask a [`Monitor`] about it.
///
/// Once dropped it goes on sending, for as long as the process lives.
pub struct Upload {
    spool: File,
    monitor: Monitor,
}

/// Tells how an [`Upload`] is going, from any thread.
#[derive(Clone)]
pub struct Monitor(Arc<Shared>);

struct Shared {
    url: String,
    path: PathBuf,
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    written: u64,
    sent: u64,
    ended: bool,
    trouble: Option<Error>,
    outcome: Option<Result<()>>,
}

impl Upload {
    pub(super) fn start(
        endpoint: Endpoint,
        delay: Option<Duration>,
        kept: Option<PathBuf>,
    ) -> Result<Self> {
        let temporary = kept.is_none();
        let (spool, path) = create_spool(kept, &endpoint.address.id)?;
        let url = endpoint.address.url.clone();
        let mut sender = Sender::new(endpoint, File::open(&path)?, delay);
        let shared =
            Arc::new(Shared { url, path, state: Mutex::default(), changed: Condvar::new() });
        let monitor = Monitor(shared.clone());
        std::thread::Builder::new().name("retake upload".into()).spawn(move || {
            let outcome = shared.send_all(&mut sender);
            drop(sender);
            if temporary && (outcome.is_ok() || lock(&shared.state).written == 0) {
                // At worst, a file that nobody needs stays in the temporary folder.
                _ = fs::remove_file(&shared.path);
            }
            let kept = |error: Error| {
                let path = shared.path.display();
                Error::new(error.kind(), format_args!("{error}; the recording is in {path}"))
            };
            shared.update(|state| state.outcome = Some(outcome.map_err(kept)));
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
    pub fn wait(self, timeout: Duration) -> Result<()> {
        let monitor = self.monitor();
        drop(self);
        monitor.wait(timeout)
    }
}

fn create_spool(kept: Option<PathBuf>, id: &str) -> Result<(File, PathBuf)> {
    let place = kept.clone().unwrap_or_else(std::env::temp_dir);
    let created = match kept {
        Some(path) => File::create(&path).map(|file| (file, path)),
        None => (tempfile::Builder::new().prefix(&format!("{id}.")).suffix(".retake").tempfile())
            .and_then(|file| Ok(file.keep()?)),
    };
    created.map_err(|e| Error::from(e).at(place.display()))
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
        self.monitor.0.update(|state| state.ended = true);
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
            let path = self.path().display();
            let reason = format_args!("the upload goes on{why}; the recording is in {path}");
            Err(Error::new(ErrorKind::TimedOut, reason))
        })
    }
}

impl Shared {
    fn update(&self, change: impl FnOnce(&mut State)) {
        change(&mut lock(&self.state));
        self.changed.notify_all();
    }

    fn send_all(&self, sender: &mut Sender) -> Result<()> {
        let mut backoff = Backoff::default();
        while !sender.finished {
            let trouble = self.send_next(sender).err();
            self.update(|state| (state.sent, state.trouble) = (sender.sent, trouble.clone()));
            match trouble {
                None => backoff = Backoff::default(),
                Some(error) if error.may_pass() => backoff.sleep(),
                Some(error) => return Err(error),
            }
        }
        Ok(())
    }

    /// Sends a part, or else waits for one. A paused recorder must not look like one that is gone.
    fn send_next(&self, sender: &mut Sender) -> Result<()> {
        let seen = |state: &State| (state.written, state.ended);
        let (written, ended) = seen(&lock(&self.state));
        if sender.step(written, ended)? {
            return Ok(());
        }
        let idle = |state: &mut State| seen(state) == (written, ended);
        let waited = self.changed.wait_timeout_while(lock(&self.state), sender.heartbeat, idle);
        let quiet = waited.unwrap_or_else(PoisonError::into_inner).1.timed_out();
        if quiet { sender.ask_where(written) } else { Ok(()) }
    }
}

impl fmt::Debug for Upload {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Upload").field("url", &self.url()).finish_non_exhaustive()
    }
}

impl fmt::Debug for Monitor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Monitor").field("url", &self.url()).finish_non_exhaustive()
    }
}
