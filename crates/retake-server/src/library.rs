//! What the parts of one server share.

use std::sync::Arc;

use tokio::sync::{Mutex, Notify, Semaphore, watch};

use crate::catalog::Catalog;
use crate::clock::since_1970;
use crate::error::{Failure, Result};
use crate::feeds::Broadcast;
use crate::metrics::Metrics;
use crate::recording::Recordings;
use crate::store::Store;
use crate::{Error, ServerBuilder};

pub(crate) struct Library {
    pub settings: ServerBuilder,
    pub store: Store,
    pub catalog: Catalog,
    pub metrics: Metrics,
    pub recordings: Recordings,
    pub broadcast: Broadcast,
    pub wake_upkeep: Notify,
    /// Since when this server could have heard from uploaders. It is locked for a round of upkeep.
    pub steady_since: Mutex<i64>,
    /// Locked for a round of inspections.
    pub inspecting: Mutex<()>,
    /// Locked for a round of reindexing.
    pub reindexing: Mutex<()>,
    pub stopping: watch::Sender<bool>,
    decoders: Arc<Semaphore>,
}

impl Library {
    /// With `create`, a missing folder is made.
    pub async fn open(settings: ServerBuilder, create: bool) -> Result<Arc<Self>, Error> {
        let store = Store::open(&settings, create)?;
        let catalog = Catalog::open(&settings, store.folder.as_deref()).await?;
        store.check().await?;
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        Ok(Arc::new(Self {
            store,
            catalog,
            metrics: Metrics::new(),
            recordings: Recordings::new(),
            broadcast: Broadcast::new(),
            wake_upkeep: Notify::new(),
            steady_since: Mutex::new(since_1970((settings.clock)())),
            inspecting: Mutex::new(()),
            reindexing: Mutex::new(()),
            stopping: watch::Sender::new(false),
            decoders: Arc::new(Semaphore::new(2 * cores)),
            settings,
        }))
    }

    /// In milliseconds since 1970.
    pub fn now(&self) -> i64 {
        since_1970((self.settings.clock)())
    }

    /// Ends when a shutdown begins.
    pub async fn stopped(&self) {
        // The sender is in `self`, so waiting cannot fail.
        _ = self.stopping.subscribe().wait_for(|stopping| *stopping).await;
    }

    /// Runs work that takes the processor away from the runtime, a few at a time.
    pub async fn decode<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let permit =
            self.decoders.clone().acquire_owned().await.map_err(|e| Failure::of("server", e))?;
        tokio::task::spawn_blocking(move || {
            let _permit = permit;
            work()
        })
        .await?
    }
}
