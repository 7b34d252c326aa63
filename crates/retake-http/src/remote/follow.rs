//! The thread that opens a replay for a spectator, and then takes each block as it is released.

use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::sync::{Arc, Weak};
use std::time::Duration;

use retake::{Limits, Replay};

use super::Remote;
use super::cache::CHUNK;
use crate::backoff::Backoff;
use crate::endpoint::Next;
use crate::error::{catching_panics, may_pass};
use crate::{Error, ErrorKind, Result, lock};

/// An upload's URL is known before its first block has reached the server.
const PATIENCE_FOR_NEW: Duration = Duration::from_secs(5);
/// Keeps a cache or proxy that answers at once from being asked in a tight loop.
const REST: Duration = Duration::from_millis(100);

pub(crate) struct Joined {
    pub replay: Replay,
    /// Whether the spectator was there before the broadcast began.
    pub early: bool,
}

struct Follower {
    limits: Limits,
    /// Present until the replay is open.
    spectator: Option<SyncSender<Joined>>,
    early: bool,
    /// The next block, unless the server must be asked where the replay has got to.
    next: Option<u64>,
}

impl Remote {
    pub fn follow(self: &Arc<Self>, limits: Limits) -> Result<Receiver<Joined>> {
        let remote = Arc::downgrade(self);
        let (spectator, joined) = sync_channel(1);
        let follower = Follower { limits, spectator: Some(spectator), early: false, next: None };
        std::thread::Builder::new().name("retake follow".into()).spawn(|| follower.run(remote))?;
        Ok(joined)
    }

    /// Takes in a block. The cache drops one that follows a hole, so that is filled first: left to
    /// the reader, a fetch that is slower than the blocks come would never catch up with them.
    fn append(&self, offset: u64, bytes: &[u8]) -> Result<()> {
        let mut state = lock(&self.state);
        let end = offset.checked_add(bytes.len() as u64).filter(|_| offset <= state.length);
        let end = end.ok_or_else(|| Error::new(ErrorKind::Refused, "a block is out of place"))?;
        if let Some(hole) = state.cache.first_hole(offset - offset % CHUNK..offset) {
            drop(state);
            let missed = self.endpoint.range(hole..offset)?;
            state = lock(&self.state);
            state.cache.insert(hole, &missed);
        }
        state.length = state.length.max(end);
        state.cache.insert(offset, bytes);
        Ok(())
    }
}

impl Follower {
    fn run(mut self, remote: Weak<Remote>) {
        let mut backoff = Backoff::default();
        while let Some(remote) = remote.upgrade() {
            let stepped = catching_panics(|| self.step(&remote)).map_err(|error| {
                let unborn = error.kind() == ErrorKind::NotFound && self.spectator.is_some();
                match unborn && backoff.paused() < PATIENCE_FOR_NEW {
                    true => Error::caused_by(ErrorKind::Unavailable, error),
                    false => error,
                }
            });
            remote.note(stepped.as_ref().err().cloned());
            drop(remote);
            match stepped {
                Ok(true) => backoff = Backoff::default(),
                Err(error) if may_pass(&error) => backoff.sleep(),
                _ => return,
            }
        }
    }

    /// Returns whether there may be more to come.
    fn step(&mut self, remote: &Arc<Remote>) -> Result<bool> {
        let Some(number) = self.next.take() else { return self.catch_up(remote) };
        match remote.endpoint.block(number)? {
            Next::Block { offset, bytes } => {
                remote.append(offset, &bytes)?;
                self.next = self.spectator.is_none().then_some(number.saturating_add(1));
            }
            Next::NotYet => {
                std::thread::sleep(REST);
                self.next = Some(number);
            }
            Next::Finished => {}
        }
        Ok(true)
    }

    fn catch_up(&mut self, remote: &Arc<Remote>) -> Result<bool> {
        let summary = remote.endpoint.summary()?;
        if summary.blocks == 0 {
            self.early = true;
        } else if let Some(spectator) = &self.spectator {
            let replay = remote.open(&summary, self.limits)?;
            lock(&remote.state).waits = false;
            // If the spectator is gone, so will this thread be.
            _ = spectator.send(Joined { replay, early: self.early });
            self.spectator = None;
        } else {
            let mut state = lock(&remote.state);
            state.length = state.length.max(summary.bytes);
        }
        self.next = Some(summary.blocks);
        Ok(!summary.complete)
    }
}
