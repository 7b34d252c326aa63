use std::fmt;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use retake::Limits;
use retake_viewer::embed::Budget;

use crate::SigningKey;

/// Settings for a [`Server`](crate::Server).
#[derive(Clone)]
#[must_use]
pub struct ServerBuilder {
    pub(crate) store: String,
    pub(crate) store_options: Vec<(String, String)>,
    pub(crate) instance_credentials: bool,
    pub(crate) catalog: Option<String>,
    pub(crate) listen: SocketAddr,
    pub(crate) tls: Option<[Vec<u8>; 2]>,
    pub(crate) write_token: Option<String>,
    pub(crate) read_token: Option<String>,
    pub(crate) metrics_token: Option<String>,
    pub(crate) signing_key: Option<SigningKey>,
    pub(crate) retention: Option<Duration>,
    pub(crate) upload_timeout: Duration,
    pub(crate) request_timeout: Duration,
    pub(crate) search_timeout: Duration,
    pub(crate) max_connections: usize,
    pub(crate) max_block_bytes: usize,
    pub(crate) max_replay_bytes: u64,
    pub(crate) max_decoded_bytes: u64,
    pub(crate) viewer_memory: usize,
    pub(crate) limits: Limits,
    pub(crate) clock: Arc<dyn Fn() -> SystemTime + Send + Sync>,
}

impl ServerBuilder {
    pub(crate) fn new() -> Self {
        Self {
            store: "retake-data".into(),
            store_options: Vec::new(),
            instance_credentials: false,
            catalog: None,
            listen: (Ipv4Addr::LOCALHOST, 7420).into(),
            tls: None,
            write_token: None,
            read_token: None,
            metrics_token: None,
            signing_key: None,
            retention: None,
            upload_timeout: Duration::from_secs(600),
            request_timeout: Duration::from_secs(30),
            search_timeout: Duration::from_secs(5),
            max_connections: 10_000,
            max_block_bytes: 32 << 20,
            max_replay_bytes: 4 << 30,
            max_decoded_bytes: 1 << 30,
            viewer_memory: Budget::default().memory,
            limits: default_limits(),
            clock: Arc::new(SystemTime::now),
        }
    }

    /// Sets where replays are kept: a folder, or `s3://bucket/prefix`. The default is `retake-data`.
    pub fn store(self, folder_or_url: impl Into<String>) -> Self {
        Self { store: folder_or_url.into(), ..self }
    }

    /// Sets an option of an S3 store by its usual variable's name, such as `AWS_ENDPOINT_URL`.
    ///
    /// Unknown names are ignored, so a caller can pass on all such variables. None is read here.
    pub fn store_option(mut self, name: &str, value: impl Into<String>) -> Self {
        self.store_options.push((name.to_ascii_lowercase(), value.into()));
        self
    }

    /// Lets an S3 store that was given no key take one from the machine's cloud role.
    pub fn instance_credentials(self, allowed: bool) -> Self {
        Self { instance_credentials: allowed, ..self }
    }

    /// Sets the catalogue: `postgres://…` or `sqlite:PATH`. The default is in the store's folder.
    pub fn catalog(self, url: impl Into<String>) -> Self {
        Self { catalog: Some(url.into()), ..self }
    }

    /// Sets the address. The default is `127.0.0.1:7420`. Any but loopback needs a write token.
    pub fn listen(self, address: SocketAddr) -> Self {
        Self { listen: address, ..self }
    }

    /// Serves HTTPS with this certificate chain and private key, both as PEM.
    pub fn tls(self, certificates: impl Into<Vec<u8>>, key: impl Into<Vec<u8>>) -> Self {
        Self { tls: Some([certificates.into(), key.into()]), ..self }
    }

    /// Sets the token that uploading and deleting need. It also does whatever the others do.
    ///
    /// Without one, the server serves only its own machine, and refuses what a proxy forwards.
    pub fn write_token(self, token: impl Into<String>) -> Self {
        Self { write_token: Some(token.into()), ..self }
    }

    /// Sets the token that reading needs. Without one, whoever reaches the server can read the
    /// replays that hold no hidden data, and the rest need the write token.
    pub fn read_token(self, token: impl Into<String>) -> Self {
        Self { read_token: Some(token.into()), ..self }
    }

    /// Sets a token that reads the metrics, and nothing else.
    pub fn metrics_token(self, token: impl Into<String>) -> Self {
        Self { metrics_token: Some(token.into()), ..self }
    }

    /// Sets the key of the signed tokens that it accepts. Like a write token, it guards the server.
    pub fn signing_key(self, key: SigningKey) -> Self {
        Self { signing_key: Some(key), ..self }
    }

    /// Deletes each replay this long after its end is released. By default they are kept.
    pub fn retention(self, duration: Duration) -> Self {
        Self { retention: Some(duration), ..self }
    }

    /// Closes a recording whose uploader is silent for this long. The default is 10 minutes.
    pub fn upload_timeout(self, duration: Duration) -> Self {
        Self { upload_timeout: duration, ..self }
    }

    /// Sets the time for each step of a request: to send its head, to send more of its body,
    /// to decode that, and to take more of the answer. The default is 30 s.
    pub fn request_timeout(self, duration: Duration) -> Self {
        Self { request_timeout: duration, ..self }
    }

    /// Sets the time after which a search gives what it has found so far. The default is 5 s.
    pub fn search_timeout(self, duration: Duration) -> Self {
        Self { search_timeout: duration, ..self }
    }

    /// Sets how many connections are served at once. The default is 10,000.
    pub fn max_connections(self, count: usize) -> Self {
        Self { max_connections: count, ..self }
    }

    /// Sets the largest uploaded block. The default is 32 MiB.
    pub fn max_block_bytes(self, bytes: usize) -> Self {
        Self { max_block_bytes: bytes, ..self }
    }

    /// Sets the largest replay. The default is 4 GiB.
    pub fn max_replay_bytes(self, bytes: u64) -> Self {
        Self { max_replay_bytes: bytes, ..self }
    }

    /// Sets how much one uploaded block may decode to, over all its frames. The default is 1 GiB.
    pub fn max_decoded_bytes(self, bytes: u64) -> Self {
        Self { max_decoded_bytes: bytes, ..self }
    }

    /// Sets the most bytes of memory that decoding for browsers takes. The default is 512 MB.
    pub fn viewer_memory(self, bytes: usize) -> Self {
        Self { viewer_memory: bytes, ..self }
    }

    /// Sets how much a replay may hold. The default is [`default_limits`](crate::Server::default_limits).
    pub fn limits(self, limits: Limits) -> Self {
        Self { limits, ..self }
    }

    /// Replaces the clock that delays, sessions, time-outs of uploads and retention follow.
    ///
    /// The default is the system's. A test can move its own, and then call
    /// [`Server::upkeep`](crate::Server::upkeep), so as not to wait.
    pub fn clock(self, now: impl Fn() -> SystemTime + Send + Sync + 'static) -> Self {
        Self { clock: Arc::new(now), ..self }
    }
}

pub(crate) fn default_limits() -> Limits {
    let mut limits = Limits::default();
    limits.entities = 1 << 20;
    limits.value_bytes = 8 << 20;
    limits.world_bytes = 256 << 20;
    limits.record_bytes = 32 << 20;
    limits
}

/// The store and the catalogue are left out, as their URLs may hold passwords.
impl fmt::Debug for ServerBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ServerBuilder")
            .field("listen", &self.listen)
            .field("has_tls", &self.tls.is_some())
            .field("has_write_token", &self.write_token.is_some())
            .field("has_read_token", &self.read_token.is_some())
            .field("has_signing_key", &self.signing_key.is_some())
            .field("retention", &self.retention)
            .field("limits", &self.limits)
            .finish_non_exhaustive()
    }
}
