//! What the viewers of one server share: recent blocks, and news of the replays that they wait for.

use std::sync::Arc;

use bytes::Bytes;
use quick_cache::Weighter;
use quick_cache::sync::Cache;
use tokio::sync::{Mutex, watch};
use tokio::time::Instant;

use crate::catalog::Entry;

const FEEDS: usize = 16_384;
const CACHE_BYTES: u64 = 64 << 20;

pub(crate) struct Broadcast {
    pub feeds: Cache<String, Arc<Feed>>,
    /// By id and number, with their offsets. Ids are not reused, so these never go stale.
    pub blocks: Cache<(String, u64), (u64, Bytes), ByLength>,
}

/// What the viewers of one replay share.
#[derive(Default)]
pub(crate) struct Feed {
    /// Counts the changes made through this server, which need no polling.
    pub version: watch::Sender<u64>,
    pub seen: Mutex<Option<SeenEntry>>,
}

/// What the catalogue last said of a replay.
#[derive(Clone)]
pub(crate) struct SeenEntry {
    pub entry: Entry,
    pub version: u64,
    pub expiry: Instant,
}

#[derive(Clone)]
pub(crate) struct ByLength;

impl Weighter<(String, u64), (u64, Bytes)> for ByLength {
    fn weight(&self, _: &(String, u64), (_, bytes): &(u64, Bytes)) -> u64 {
        200 + bytes.len() as u64
    }
}

impl Broadcast {
    pub fn new() -> Self {
        Self {
            feeds: Cache::new(FEEDS),
            blocks: Cache::with_weighter(32_768, CACHE_BYTES, ByLength),
        }
    }

    /// Wakes those who wait for a replay.
    pub fn announce(&self, id: &str) {
        if let Some(feed) = self.feeds.peek(id) {
            feed.version.send_modify(|version| *version += 1);
        }
    }
}
