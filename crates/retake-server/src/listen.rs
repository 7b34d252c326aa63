//! Connections: how many, how slow, and how they end.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::http::header;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use retake::stream::protocol::Code;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio::sync::Semaphore;
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};
use tokio_io_timeout::TimeoutStream;
use tokio_rustls::TlsAcceptor;

use crate::error::Failure;
use crate::library::Library;
use crate::metrics::Counted;
use crate::tls::acceptor;
use crate::{Error, ServerBuilder};

/// Connections past the limit that are being told so. Any more are closed without a word.
const REFUSALS: usize = 128;
const REFUSAL_TIME: Duration = Duration::from_secs(2);
const MAX_BUFFER: usize = 64 << 10;

pub(crate) struct Listener {
    pub address: SocketAddr,
    socket: TcpListener,
    tls: Option<TlsAcceptor>,
}

impl Listener {
    pub async fn bind(settings: &ServerBuilder) -> Result<Self, Error> {
        let tls = settings.tls.as_ref().map(|[chain, key]| acceptor(chain, key)).transpose()?;
        let bind = || {
            let socket =
                if settings.listen.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
            // On Windows this would let another program take the port.
            socket.set_reuseaddr(cfg!(unix))?;
            socket.bind(settings.listen)?;
            // When a server restarts, all its viewers return within moments.
            let socket = socket.listen(4096)?;
            std::io::Result::Ok(Self { address: socket.local_addr()?, socket, tls })
        };
        bind().map_err(|e| Error::from(e).at(format_args!("cannot listen on {}", settings.listen)))
    }

    /// Returns once a shutdown has begun and the connections have ended.
    pub async fn serve(self, app: Router, library: Arc<Library>) {
        let most = library.settings.max_connections.min(Semaphore::MAX_PERMITS);
        let places = Arc::new(Semaphore::new(most));
        let refusals = Arc::new(Semaphore::new(REFUSALS));
        let busy = Failure::new(
            Code::Busy,
            format_args!("the server is at its limit of {most} connections"),
        );
        let refuser = Router::new().fallback(([(header::CONNECTION, "close")], busy));
        let mut connections = JoinSet::new();
        loop {
            let accepted = tokio::select! {
                () = library.stopped() => break,
                Some(_) = connections.join_next() => continue,
                accepted = self.socket.accept() => accepted,
            };
            let stream = match accepted {
                Ok((stream, _)) => stream,
                Err(error) => {
                    // Most likely there are too many open files, which passes as connections end.
                    tracing::error!(%error, "cannot accept a connection");
                    sleep(Duration::from_millis(250)).await;
                    continue;
                }
            };
            let (place, app, time) = match places.clone().try_acquire_owned() {
                Ok(place) => (place, &app, Duration::MAX),
                Err(_) => {
                    library.metrics.refused_connections.inc();
                    let Ok(place) = refusals.clone().try_acquire_owned() else { continue };
                    (place, &refuser, REFUSAL_TIME)
                }
            };
            let connection = connect(stream, self.tls.clone(), app.clone(), library.clone());
            connections.spawn(async move {
                let _place = place;
                _ = timeout(time, connection).await;
            });
        }
        drop(self.socket);
        while connections.join_next().await.is_some() {}
    }
}

async fn connect(stream: TcpStream, tls: Option<TlsAcceptor>, app: Router, library: Arc<Library>) {
    let _open = Counted::new(&library.metrics.connections);
    let patience = library.settings.request_timeout;
    // Without it an answer is only later.
    _ = stream.set_nodelay(true);
    let mut stream = TimeoutStream::new(stream);
    stream.set_write_timeout(Some(patience));
    let stream = Box::pin(stream);
    match tls {
        None => answer(stream, app, &library).await,
        Some(tls) => match timeout(patience, tls.accept(stream)).await {
            Ok(Ok(stream)) => answer(stream, app, &library).await,
            _ => tracing::debug!("a TLS handshake failed"),
        },
    }
}

async fn answer(stream: impl AsyncRead + AsyncWrite + Unpin, app: Router, library: &Library) {
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(library.settings.request_timeout);
    http.max_buf_size(MAX_BUFFER);
    let mut connection =
        Box::pin(http.serve_connection(TokioIo::new(stream), TowerToHyperService::new(app)));
    let ended = tokio::select! {
        ended = &mut connection => ended,
        () = library.stopped() => {
            connection.as_mut().graceful_shutdown();
            connection.await
        }
    };
    if let Err(error) = ended {
        tracing::debug!(%error, "a connection broke");
    }
}
