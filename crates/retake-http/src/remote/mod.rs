//! A replay on a server, as something to read and seek in.

mod cache;
mod follow;

use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::sync::{Arc, Mutex, Weak};

use retake::stream::protocol::Summary;
use retake::{Limits, Replay};

use self::cache::{CHUNK, Cache};
pub(crate) use self::follow::Joined;
use crate::backoff::{Backoff, briefly};
use crate::endpoint::Endpoint;
use crate::error::{catching_panics, may_pass, of_request};
use crate::{Error, ErrorKind, Result, lock};

/// A fetch takes twice as much each time that it follows on from the last, up to this.
const MAX_AHEAD: u64 = 32 * CHUNK;

/// Its threads hold it weakly, so they end soon after the last reader is dropped.
pub(crate) struct Remote {
    endpoint: Endpoint,
    state: Mutex<FetchState>,
}

struct FetchState {
    length: u64,
    cache: Cache,
    last_fetch: Range<u64>,
    /// Whether a read fetches for itself. If not, it leaves that to a thread, and would block.
    waits: bool,
    fetching: bool,
    trouble: Option<Error>,
}

impl Remote {
    pub fn new(endpoint: Endpoint, cache_bytes: usize) -> Arc<Self> {
        let state = FetchState {
            length: 0,
            cache: Cache::new(cache_bytes.max(4 * CHUNK as usize)),
            last_fetch: 0..0,
            waits: true,
            fetching: false,
            trouble: None,
        };
        Arc::new(Self { endpoint, state: Mutex::new(state) })
    }

    /// Opens the replay as far as `summary` goes, and waits for that.
    pub fn open(self: &Arc<Self>, summary: &Summary, limits: Limits) -> Result<Replay> {
        if summary.blocks == 0 {
            let reason =
                format!("none of it is released yet: it has a delay of {} s", summary.delay);
            return Err(Error::new(ErrorKind::NotReleased, reason));
        }
        lock(&self.state).length = summary.bytes;
        let builder = Replay::builder().limits(limits);
        let reader = RangeReader { remote: self.clone(), position: 0 };
        if summary.complete {
            return builder.from_reader(reader).map_err(of_request);
        }
        match briefly(|| self.endpoint.outline(summary.checkpoint)) {
            Ok(outline) => builder.from_outline(&outline, reader).map_err(of_request),
            // It has finished since the summary, and outlines go when that happens.
            Err(error) if error.kind() == ErrorKind::NotFound => match self.endpoint.summary()? {
                later if later.complete => self.open(&later, limits),
                _ => Err(error),
            },
            Err(error) => Err(error),
        }
    }

    /// Why nothing is getting through, if so.
    pub fn trouble(&self) -> Option<Error> {
        lock(&self.state).trouble.clone()
    }

    /// Notes how a request went. A final failure stays.
    fn note(&self, trouble: Option<Error>) {
        let mut state = lock(&self.state);
        if state.trouble.as_ref().is_none_or(may_pass) {
            state.trouble = trouble;
        }
    }

    fn read(self: &Arc<Self>, offset: u64, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let mut state = lock(&self.state);
            let count = state.length.saturating_sub(offset).min(buffer.len() as u64);
            let end = offset + count;
            let Some(hole) = state.cache.first_hole(offset..end) else {
                state.cache.copy(offset, &mut buffer[..count as usize]);
                let soon = end..state.length.min(end + CHUNK);
                if let Some(hole) = state.cache.first_hole(soon).filter(|_| !state.waits) {
                    self.fetch_aside(&mut state, hole, end)?;
                }
                return Ok(count as usize);
            };
            if !state.waits {
                if let Some(failure) = state.trouble.clone().filter(|error| !may_pass(error)) {
                    return Err(io::Error::other(failure));
                }
                state.cache.reserve(2 * count as usize);
                self.fetch_aside(&mut state, hole, end)?;
                return Err(io::ErrorKind::WouldBlock.into());
            }
            state.cache.reserve(2 * count as usize);
            let range = state.plan(hole, end);
            drop(state);
            let bytes = briefly(|| self.endpoint.range(range.clone())).map_err(io::Error::other)?;
            lock(&self.state).cache.insert(hole, &bytes);
        }
    }

    /// Fetches on a thread, one range at a time. A reader that needs another asks again.
    fn fetch_aside(
        self: &Arc<Self>,
        state: &mut FetchState,
        hole: u64,
        end: u64,
    ) -> io::Result<()> {
        if !state.fetching && state.trouble.as_ref().is_none_or(may_pass) {
            let remote = Arc::downgrade(self);
            let range = state.plan(hole, end);
            std::thread::Builder::new()
                .name("retake fetch".into())
                .spawn(|| fetch(remote, range))?;
            state.fetching = true;
        }
        Ok(())
    }
}

impl FetchState {
    /// The range to fetch for a read that lacks what is from `hole` to `end`.
    fn plan(&mut self, hole: u64, end: u64) -> Range<u64> {
        let Range { start: before, end: last } = self.last_fetch;
        let ahead = if hole == last { 2 * (last - before) } else { 0 }.clamp(CHUNK, MAX_AHEAD);
        let end = end.max(hole + ahead).next_multiple_of(CHUNK).min(self.length);
        self.last_fetch = hole..end.min(hole + 8 * MAX_AHEAD);
        self.cache.reserve(3 * (self.last_fetch.end - hole + CHUNK) as usize);
        self.last_fetch.clone()
    }
}

fn fetch(remote: Weak<Remote>, range: Range<u64>) {
    let mut backoff = Backoff::default();
    while let Some(remote) = remote.upgrade() {
        let fetched = catching_panics(|| remote.endpoint.range(range.clone()));
        remote.note(fetched.as_ref().err().cloned());
        if !fetched.as_ref().is_err_and(may_pass) {
            let mut state = lock(&remote.state);
            state.cache.insert(range.start, &fetched.unwrap_or_default());
            state.fetching = false;
            return;
        }
        drop(remote);
        backoff.sleep();
    }
}

struct RangeReader {
    remote: Arc<Remote>,
    position: u64,
}

impl Read for RangeReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.remote.read(self.position, buffer).inspect(|count| self.position += *count as u64)
    }
}

impl Seek for RangeReader {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = match to {
            SeekFrom::Start(position) => Some(position),
            SeekFrom::Current(by) => self.position.checked_add_signed(by),
            SeekFrom::End(by) => lock(&self.remote.state).length.checked_add_signed(by),
        };
        self.position = position.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}
