//! What the handlers share.

use std::sync::Arc;

use quick_cache::sync::Cache;
use retake::Replay;
use tokio::sync::Semaphore;

use crate::access::Access;
use crate::library::Library;

/// Bounds the memory of the uploads that are being received, in blocks of the largest size.
const BODIES: usize = 8;
const OPEN_REPLAYS: usize = 64;

#[derive(Clone)]
pub(super) struct App {
    pub library: Arc<Library>,
    pub access: Arc<Access>,
    /// Replays that are open for the viewer, by id and length.
    pub opened: Arc<Cache<(String, u64), Replay>>,
    /// Has a permit for each KiB.
    pub body_room: Arc<Semaphore>,
}

impl App {
    pub fn new(library: Arc<Library>, access: Access) -> Self {
        let room = BODIES * kibibytes(library.settings.max_block_bytes) as usize;
        Self {
            library,
            access: Arc::new(access),
            opened: Arc::new(Cache::new(OPEN_REPLAYS)),
            body_room: Arc::new(Semaphore::new(room)),
        }
    }
}

pub(super) fn kibibytes(bytes: usize) -> u32 {
    bytes.div_ceil(1024).min(1 << 22) as u32
}
