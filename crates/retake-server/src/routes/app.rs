//! What the handlers share.

use std::sync::Arc;

use tokio::sync::Semaphore;

use super::viewing::OpenReplays;
use crate::access::Access;
use crate::library::Library;

/// Bounds the memory of the uploads that are being received, in blocks of the largest size.
const BODIES: usize = 8;

#[derive(Clone)]
pub(super) struct App {
    pub library: Arc<Library>,
    pub access: Arc<Access>,
    pub opened: Arc<OpenReplays>,
    /// Has a permit for each KiB.
    pub body_room: Arc<Semaphore>,
}

impl App {
    pub fn new(library: Arc<Library>, access: Access) -> Self {
        let room = BODIES * kibibytes(library.settings.max_block_bytes) as usize;
        Self {
            opened: Arc::new(OpenReplays::new(library.settings.viewer_memory)),
            library,
            access: Arc::new(access),
            body_room: Arc::new(Semaphore::new(room)),
        }
    }
}

pub(super) fn kibibytes(bytes: usize) -> u32 {
    bytes.div_ceil(1024).min(1 << 22) as u32
}
