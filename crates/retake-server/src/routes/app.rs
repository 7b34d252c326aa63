//! What the handlers share.

use std::sync::Arc;
use std::time::Duration;

use super::body::BodyRoom;
use super::viewing::OpenReplays;
use crate::access::Access;
use crate::error::{Failure, Result};
use crate::library::Library;

#[derive(Clone)]
pub(super) struct App {
    pub library: Arc<Library>,
    pub access: Arc<Access>,
    pub opened: Arc<OpenReplays>,
    pub body_room: Arc<BodyRoom>,
}

impl App {
    pub fn new(library: Arc<Library>, access: Access) -> Self {
        Self {
            opened: Arc::new(OpenReplays::new(library.settings.viewer_memory)),
            body_room: Arc::new(BodyRoom::new(library.settings.max_block_bytes)),
            library,
            access: Arc::new(access),
        }
    }

    /// The steps of a request have their own time-outs. This is for a store or catalogue that hangs.
    pub async fn in_time<T>(&self, work: impl Future<Output = T>) -> Result<T> {
        let settings = &self.library.settings;
        let step = settings.request_timeout.max(settings.search_timeout);
        let longest = step.saturating_mul(3).max(Duration::from_secs(60));
        tokio::time::timeout(longest, work).await.map_err(|late| Failure::of("server", late))
    }
}
