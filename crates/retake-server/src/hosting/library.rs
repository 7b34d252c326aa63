//! What the parts of one server share.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use rustls::crypto::CryptoProvider;
use tokio::sync::{Mutex, Semaphore, watch};

use super::broadcast::Broadcast;
use super::catalog::Catalog;
use super::error::{Failure, Result};
use super::ingest::Recordings;
use super::metrics::Metrics;
use super::store::Store;
use super::upkeep::Upkeep;
use super::{Error, ServerBuilder};

pub(super) struct Library {
    pub settings: ServerBuilder,
    pub store: Store,
    pub catalog: Catalog,
    pub metrics: Metrics,
    pub recordings: Recordings,
    pub broadcast: Broadcast,
    pub upkeep: Upkeep,
    /// Locked for a round of inspections.
    pub inspecting: Mutex<()>,
    pub stopping: watch::Sender<bool>,
    decoders: Arc<Semaphore>,
}

impl Library {
    /// With `create`, a missing folder is made.
    pub async fn open(settings: ServerBuilder, create: bool) -> Result<Arc<Self>, Error> {
        let (store, folder) = Store::open(&settings, create)?;
        let catalog = Catalog::open(settings.catalog.as_deref(), folder.as_deref()).await?;
        store.check().await?;
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        Ok(Arc::new(Self {
            store,
            catalog,
            metrics: Metrics::new(),
            recordings: Recordings::new(),
            broadcast: Broadcast::new(),
            upkeep: Upkeep::new(since_1970((settings.clock)())),
            inspecting: Mutex::new(()),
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
        tokio::task::spawn_blocking(move || (work(), permit).0).await?
    }
}

/// Small enough that sums of a few cannot overflow.
pub(super) fn millis(duration: Duration) -> i64 {
    duration.as_millis().min(1 << 60) as i64
}

fn since_1970(time: SystemTime) -> i64 {
    time.duration_since(SystemTime::UNIX_EPOCH).map_or(0, millis)
}

/// The one that the process has chosen, or else `ring`.
#[expect(deprecated, reason = "aws-lc, the alternative, is far heavier to build")]
pub(super) fn crypto_provider() -> Arc<CryptoProvider> {
    let chosen = CryptoProvider::get_default().cloned();
    chosen.unwrap_or_else(|| Arc::new(rustls::crypto::ring::default_provider()))
}
