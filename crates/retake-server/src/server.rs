use std::fmt;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::join4;
use retake::Limits;
use tokio::task::JoinHandle;

use crate::access::Access;
use crate::library::Library;
use crate::listen::Listener;
use crate::settings::default_limits;
use crate::{Error, Rebuilt, ServerBuilder, routes};

/// How long a start waits for reindexing. A small library is then never seen half indexed.
const REINDEXING_WAIT: Duration = Duration::from_secs(3);

/// A running replay server. Dropping it stops it at once, and loses nothing that it acknowledged.
///
/// ```no_run
/// # async fn run() -> Result<(), retake_server::Error> {
/// let server = retake_server::Server::builder().store("replays").start().await?;
/// println!("upload to {}", server.url());
/// server.shutdown().await;
/// # Ok(())
/// # }
/// ```
pub struct Server {
    library: Arc<Library>,
    address: SocketAddr,
    listening: JoinHandle<()>,
    keeping_up: JoinHandle<()>,
}

impl Server {
    /// Starts on a server's settings.
    pub fn builder() -> ServerBuilder {
        ServerBuilder::new()
    }

    /// Lower than a player's, since a server decodes many uploads at once.
    pub fn default_limits() -> Limits {
        default_limits()
    }

    async fn start(settings: ServerBuilder) -> Result<Self, Error> {
        let access = Access::new(&settings)?;
        let listener = Listener::bind(&settings).await?;
        let library = Library::open(settings, true).await?;
        library.warn_of_lost_catalog().await?;
        let reindexing = tokio::spawn(library.clone().reindex_backlog());
        _ = tokio::time::timeout(REINDEXING_WAIT, reindexing).await;
        let address = listener.address;
        let app = routes::router(library.clone(), access);
        let listening = tokio::spawn(listener.serve(app, library.clone()));
        let jobs = join4(
            library.clone().keep_up(),
            library.clone().keep_inspecting(),
            library.clone().keep_reindexing(),
            library.clone().keep_sweeping(),
        );
        let keeping_up = tokio::spawn(jobs.map(drop));
        Ok(Self { library, address, listening, keeping_up })
    }

    /// The address that it listens on.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// That address as a URL.
    pub fn url(&self) -> String {
        let scheme = if self.library.settings.tls.is_some() { "https" } else { "http" };
        format!("{scheme}://{}", self.address)
    }

    /// Does now what it otherwise does every few seconds: closes abandoned recordings, joins the
    /// blocks of finished ones, deletes those past retention, and inspects and indexes any that
    /// an earlier version stored.
    pub async fn upkeep(&self) -> Result<(), Error> {
        let (kept_up, inspected, indexed) = tokio::join!(
            self.library.upkeep(),
            self.library.inspect_backlog(),
            self.library.clone().reindex_backlog()
        );
        Ok(kept_up.and(inspected).and(indexed)?)
    }

    /// Stops listening, and lets requests under way end, for up to the request time-out.
    pub async fn shutdown(mut self) {
        self.library.stopping.send_replace(true);
        let ended = async { tokio::join!(&mut self.listening, &mut self.keeping_up) };
        if tokio::time::timeout(self.library.settings.request_timeout, ended).await.is_ok() {
            self.library.catalog.close().await;
        }
    }
}

impl ServerBuilder {
    /// Opens the store, migrates the catalogue, and serves on the current Tokio runtime.
    pub async fn start(self) -> Result<Server, Error> {
        Server::start(self).await
    }

    /// Makes the catalogue say what the store holds, and nothing else.
    pub async fn rebuild_catalog(self) -> Result<Rebuilt, Error> {
        let library = Library::open(self, false).await?;
        let rebuilt = library.rebuild().await;
        library.catalog.close().await;
        Ok(rebuilt?)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.library.stopping.send_replace(true);
        self.listening.abort();
        self.keeping_up.abort();
    }
}

impl fmt::Debug for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Server").field("address", &self.address).finish_non_exhaustive()
    }
}
