use std::io::{self, IsTerminal};
use std::net::{Ipv4Addr, SocketAddr, ToSocketAddrs};
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result};
use retake_server::{Server, ServerBuilder};
use tokio::runtime::Runtime;
use tracing::level_filters::LevelFilter;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use super::token::signing_key;
use crate::exit::Exit;
use crate::limit::Limit;
use crate::output::{answer, print};
use crate::remote::variable;
use crate::seconds;
use crate::terminal::{self, count};

#[derive(clap::Args)]
pub struct Storage {
    /// Where replays are kept: a folder, or s3://BUCKET/PREFIX with the usual AWS_ variables
    #[arg(long, value_name = "DIR_OR_URL", default_value = "retake-data")]
    store: String,
    /// postgres://… or sqlite:PATH [default: RETAKE_CATALOG, or else SQLite in the store's folder]
    #[arg(long, value_name = "URL")]
    catalog: Option<String>,
    /// Let an S3 store that has no key take one from this machine's cloud role
    #[arg(long)]
    instance_credentials: bool,
}

#[derive(clap::Args)]
#[command(
    after_help = "RETAKE_WRITE_TOKEN guards uploading, deleting and replays with hidden data. \
    Without it the server serves only this machine. RETAKE_READ_TOKEN guards all reading, and \
    RETAKE_METRICS_TOKEN reads the metrics alone. RETAKE_SIGNING_KEY guards the server as the \
    write token does, and lets it take the tokens that `retake token` makes."
)]
pub struct Args {
    #[command(flatten)]
    storage: Storage,
    /// The address to listen on. Any but loopback needs a write token
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:7420", value_parser = address)]
    listen: SocketAddr,
    /// Serve HTTPS with this certificate chain, as PEM
    #[arg(long, value_name = "FILE", requires = "tls_key")]
    tls_cert: Option<PathBuf>,
    /// Its private key, as PEM
    #[arg(long, value_name = "FILE", requires = "tls_cert")]
    tls_key: Option<PathBuf>,
    /// Delete each replay this long after it ends, such as 30d [default: never]
    #[arg(long, value_name = "TIME", value_parser = positive)]
    retention: Option<Duration>,
    /// Close a recording whose uploader is silent for this long [default: 10m]
    #[arg(long, value_name = "TIME", value_parser = positive)]
    upload_timeout: Option<Duration>,
    /// The time for each step of a request: its head, more of its body, decoding [default: 30s]
    #[arg(long, value_name = "TIME", value_parser = positive)]
    request_timeout: Option<Duration>,
    /// The time after which a search gives what it has found [default: 5s]
    #[arg(long, value_name = "TIME", value_parser = positive)]
    search_timeout: Option<Duration>,
    /// Connections that are served at once [default: 10000]
    #[arg(long, value_name = "N")]
    max_connections: Option<usize>,
    /// The largest uploaded block [default: 33554432]
    #[arg(long, value_name = "BYTES")]
    max_block_bytes: Option<usize>,
    /// The largest replay [default: 4294967296]
    #[arg(long, value_name = "BYTES")]
    max_replay_bytes: Option<u64>,
    /// What one uploaded block may decode to [default: 1073741824]
    #[arg(long, value_name = "BYTES")]
    max_decoded_bytes: Option<u64>,
    /// The most memory that decoding for browsers takes [default: 512000000]
    #[arg(long, value_name = "BYTES")]
    viewer_memory: Option<usize>,
    /// How much to log: off, error, warn, info, or debug for every request
    #[arg(long, value_name = "LEVEL", default_value = "info")]
    log: LevelFilter,
}

fn address(text: &str) -> Result<SocketAddr, &'static str> {
    let found = text.to_socket_addrs().ok().and_then(|all| all.min_by_key(SocketAddr::is_ipv6));
    found.ok_or("expected an address and a port, such as 127.0.0.1:7420 or 0.0.0.0:443")
}

fn positive(text: &str) -> Result<Duration, &'static str> {
    Some(seconds::parse(text)?).filter(|time| !time.is_zero()).ok_or("it must be more than 0")
}

/// Applies a setting, if it was given.
fn with<T>(
    server: ServerBuilder,
    value: Option<T>,
    set: fn(ServerBuilder, T) -> ServerBuilder,
) -> ServerBuilder {
    match value {
        Some(value) => set(server, value),
        None => server,
    }
}

impl Storage {
    fn settings(self, limits: &[Limit]) -> Result<ServerBuilder> {
        let limits = limits.iter().fold(Server::default_limits(), |all, limit| limit.apply(all));
        let mut server = Server::builder().store(self.store).limits(limits);
        for (name, value) in std::env::vars_os() {
            if let Some((name, value)) =
                name.to_str().filter(|it| it.starts_with("AWS_")).zip(value.to_str())
            {
                server = server.store_option(name, value);
            }
        }
        let server =
            with(server, self.catalog.or(variable("RETAKE_CATALOG")?), ServerBuilder::catalog);
        Ok(server.instance_credentials(self.instance_credentials))
    }
}

pub fn run(args: Args, limits: &[Limit]) -> Result<Exit> {
    let mut server = args.storage.settings(limits)?.listen(args.listen);
    server = with(server, variable("RETAKE_WRITE_TOKEN")?, ServerBuilder::write_token);
    server = with(server, variable("RETAKE_READ_TOKEN")?, ServerBuilder::read_token);
    server = with(server, variable("RETAKE_METRICS_TOKEN")?, ServerBuilder::metrics_token);
    server = with(server, signing_key()?, ServerBuilder::signing_key);
    server = with(server, args.search_timeout, ServerBuilder::search_timeout);
    server = with(server, args.retention, ServerBuilder::retention);
    server = with(server, args.upload_timeout, ServerBuilder::upload_timeout);
    server = with(server, args.request_timeout, ServerBuilder::request_timeout);
    server = with(server, args.max_connections, ServerBuilder::max_connections);
    server = with(server, args.max_block_bytes, ServerBuilder::max_block_bytes);
    server = with(server, args.max_replay_bytes, ServerBuilder::max_replay_bytes);
    server = with(server, args.max_decoded_bytes, ServerBuilder::max_decoded_bytes);
    server = with(server, args.viewer_memory, ServerBuilder::viewer_memory);
    if let Some((certificate, key)) = args.tls_cert.zip(args.tls_key) {
        let read = |path: PathBuf| std::fs::read(&path).with_context(|| path.display().to_string());
        server = server.tls(read(certificate)?, read(key)?);
    }
    start_log(args.log);
    let runtime = Runtime::new()?;
    let served = runtime.block_on(async {
        let server = server.start().await?;
        let mut signals = Signals::new()?;
        let mut reached = server.address();
        if reached.ip().is_unspecified() {
            reached.set_ip(Ipv4Addr::LOCALHOST.into());
        }
        print(server.url().replace(&server.address().to_string(), &reached.to_string()) + "\n")?;
        tracing::info!(address = %server.address(), "listening");
        signals.next().await;
        tracing::info!("shutting down");
        tokio::select! {
            () = server.shutdown() => {}
            () = signals.next() => tracing::warn!("stopped without waiting"),
        }
        Ok(Exit::Success)
    });
    // Whatever still runs has acknowledged nothing.
    runtime.shutdown_background();
    served
}

pub fn rebuild(storage: Storage, limits: &[Limit]) -> Result<Exit> {
    let rebuilt = Runtime::new()?.block_on(storage.settings(limits)?.rebuild_catalog())?;
    for (id, reason) in &rebuilt.failures {
        terminal::warn(format_args!("{id} is left out: {reason}"));
    }
    let dropped = match rebuilt.dropped {
        0 => String::new(),
        dropped => format!(", and dropped {dropped} that the store lacks"),
    };
    answer(
        rebuilt.failures.is_empty(),
        format!("entered {}{dropped}\n", count(rebuilt.replays, "replay")),
    )
}

/// Lines for a person on a terminal, and otherwise JSON.
fn start_log(level: LevelFilter) {
    // Libraries log addresses and statements at their finer levels, which may hold secrets.
    let ours =
        Targets::new().with_target("retake", level).with_default(level.min(LevelFilter::ERROR));
    let lines = tracing_subscriber::fmt::layer().with_writer(io::stderr).with_target(false);
    let lines = if io::stderr().is_terminal() {
        lines.boxed()
    } else {
        lines.json().flatten_event(true).boxed()
    };
    // A filter on the layer alone would drop the line after each time that `sqlx` asks what is on.
    tracing_subscriber::registry().with(ours).with(lines).init();
}

/// Ctrl+C, and on Unix the signal that service managers send.
struct Signals {
    #[cfg(unix)]
    kinds: [tokio::signal::unix::Signal; 2],
}

#[cfg(unix)]
impl Signals {
    fn new() -> io::Result<Self> {
        use tokio::signal::unix::{SignalKind, signal};
        Ok(Self { kinds: [signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?] })
    }

    async fn next(&mut self) {
        let [interrupt, terminate] = &mut self.kinds;
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    }
}

#[cfg(not(unix))]
impl Signals {
    fn new() -> io::Result<Self> {
        Ok(Self {})
    }

    async fn next(&mut self) {
        if tokio::signal::ctrl_c().await.is_err() {
            std::future::pending().await
        }
    }
}
