//! The viewer on its own, for one replay.

mod access;
mod conversion;
mod file;
mod fingerprint;
mod shown;

use std::fmt;
use std::fs::File;
use std::io::{self, Read};
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr, TcpListener};
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use axum::Router;
use axum::middleware::{from_fn_with_state, map_response};
use axum::routing::get;
use retake::stream::protocol::Code;
use retake::{Limits, Replay};
use tokio::sync::oneshot;

use self::access::{Access, new_token};
use self::file::WatchedFile;
use self::shown::{Latest, Shown, Source};
use crate::pages::{Home, allow_framing, harden_answer, pages};
use crate::refusal::Refusal;
use crate::routes::{Budget, routes};

/// Serves the browser viewer for one replay, and follows the replay if it grows.
///
/// On loopback it asks for no token. It then answers only to `localhost` and to numeric addresses,
/// so a web page cannot reach it by pointing a name of its own at this machine, and it refuses
/// requests that a proxy has forwarded. On any other address it serves only those who have its
/// [`link`](Self::link).
///
/// ```no_run
/// let replay = retake::Replay::open("match.retake")?;
/// let listener = std::net::TcpListener::bind("127.0.0.1:0")?;
/// let mut viewer = retake_viewer::Viewer::new(replay).name("match.retake");
/// println!("{}", viewer.link(listener.local_addr()?)?);
/// viewer.serve(listener)?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[must_use]
pub struct Viewer {
    source: Source,
    name: String,
    allows_framing: bool,
    requires_token: bool,
    /// Made when it is first needed.
    token: Option<String>,
    budget: Budget,
}

/// A [`Viewer`] that answers requests until this is dropped.
#[derive(Debug)]
#[must_use]
pub struct Serving(Option<(oneshot::Sender<()>, JoinHandle<io::Result<()>>)>);

impl Drop for Serving {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.0.take() {
            drop(stop);
            _ = thread.join();
        }
    }
}

impl Viewer {
    /// Prepares to show a replay.
    pub fn new(replay: Replay) -> Self {
        let version = format!("{}-{}", replay.frames(), replay.bytes());
        Self::of(Source::Replay(replay, version))
    }

    /// Prepares to show a file, and whatever is later recorded or put at its path.
    ///
    /// For a file that is not a replay, `convert` must write its input to the given file as one.
    /// While the file grows, that input waits for more.
    pub fn open(
        path: impl AsRef<Path>,
        limits: Limits,
        convert: impl Fn(&mut dyn Read, File) -> retake::Result<()> + Send + Sync + 'static,
    ) -> retake::Result<Self> {
        let file = WatchedFile::open(path.as_ref(), limits, Arc::new(convert))?;
        Ok(Self::of(Source::File(file.into())))
    }

    fn of(source: Source) -> Self {
        // The only work that a clip holds up here is its user's own.
        let hour = Duration::from_secs(3600);
        Self {
            source,
            name: "Replay".to_owned(),
            allows_framing: false,
            requires_token: false,
            token: None,
            budget: Budget { clip_time: hour, ..Budget::default() },
        }
    }

    /// Sets what the page calls the replay if its metadata has no title.
    pub fn name(self, name: impl Into<String>) -> Self {
        Self { name: name.into(), ..self }
    }

    /// Lets another page, such as a notebook, show the viewer in a frame. That page cannot read it.
    pub fn allow_framing(self) -> Self {
        Self { allows_framing: true, ..self }
    }

    /// Asks for the token on loopback too, as behind a proxy or on a machine that others use.
    pub fn require_token(self) -> Self {
        Self { requires_token: true, ..self }
    }

    /// Sets the most bytes of memory that decoding for the page takes. The default is 512 MB.
    pub fn memory(mut self, bytes: usize) -> Self {
        self.budget.memory = bytes;
        self
    }

    /// The address to open in a browser, if it listens on `listening`. It holds any token.
    pub fn link(&mut self, listening: SocketAddr) -> io::Result<String> {
        let mut address = listening;
        match address {
            _ if !address.ip().is_unspecified() => {}
            SocketAddr::V4(_) => address.set_ip(Ipv4Addr::LOCALHOST.into()),
            SocketAddr::V6(_) => address.set_ip(Ipv6Addr::LOCALHOST.into()),
        }
        Ok(match self.access(listening)?.token {
            Some(token) => format!("http://{address}/?token={token}"),
            None => format!("http://{address}/"),
        })
    }

    /// Answers requests until the process ends. It blocks, and runs an async runtime of its own.
    pub fn serve(self, listener: TcpListener) -> io::Result<()> {
        self.serve_until(listener, std::future::pending())
    }

    /// Answers requests on a thread of its own, until what it returns is dropped.
    pub fn spawn(self, listener: TcpListener) -> io::Result<Serving> {
        let (stop, stopped) = oneshot::channel();
        let serve = move || self.serve_until(listener, async { _ = stopped.await });
        let thread = thread::Builder::new().name("retake viewer".into()).spawn(serve)?;
        Ok(Serving(Some((stop, thread))))
    }

    fn serve_until(self, listener: TcpListener, stop: impl Future<Output = ()>) -> io::Result<()> {
        let app = self.router(listener.local_addr()?)?;
        listener.set_nonblocking(true)?;
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        runtime.block_on(async {
            tokio::spawn(
                axum::serve(tokio::net::TcpListener::from_std(listener)?, app).into_future(),
            );
            stop.await;
            Ok(())
        })
    }

    fn access(&mut self, listening: SocketAddr) -> io::Result<Access> {
        if listening.ip().to_canonical().is_loopback() && !self.requires_token {
            return Ok(Access { listening, token: None });
        }
        if self.token.is_none() {
            self.token = Some(new_token()?);
        }
        Ok(Access { listening, token: self.token.clone() })
    }

    fn router(mut self, listening: SocketAddr) -> io::Result<Router> {
        let access = self.access(listening)?;
        let shown = Shown { name: self.name.into(), source: Arc::new(Mutex::new(self.source)) };
        let data = Router::new()
            .route("/v1/source", get(shown::facts))
            .route("/v1/bytes", get(shown::bytes))
            .nest("/v1/view", routes::<Latest, _>(self.budget))
            .route_layer(from_fn_with_state(shown.clone(), shown::keep_to_version))
            .route_layer(map_response(harden_answer));
        let mut pages = pages(Home::Replay);
        if self.allows_framing {
            pages = pages.layer(map_response(allow_framing));
        }
        Ok(pages
            .merge(data)
            .fallback(Refusal::new(Code::NotFound, "there is no such route"))
            .method_not_allowed_fallback(Refusal::new(
                Code::MethodNotAllowed,
                "the viewer only reads",
            ))
            .layer(from_fn_with_state(access, access::check))
            .with_state(shown))
    }
}

/// The token is left out.
impl fmt::Debug for Viewer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Viewer").field("name", &self.name).finish_non_exhaustive()
    }
}

#[cfg(test)]
mod tests {
    use axum::body::Body;
    use axum::http::Request;
    use retake::{Recorder, Schema};
    use tower::ServiceExt;

    use super::*;

    #[test]
    fn beyond_loopback_it_serves_nobody_without_the_token() {
        let schema = Schema::builder().build().unwrap();
        let bytes = Recorder::new(Vec::new(), &schema).unwrap().finish().unwrap();
        let viewer = || Viewer::new(Replay::from_bytes(bytes.clone()).unwrap());
        assert_eq!(viewer().link("127.0.0.1:80".parse().unwrap()).unwrap(), "http://127.0.0.1:80/");
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        for listening in ["0.0.0.0:80", "[::]:80", "192.0.2.7:80"].map(|it| it.parse().unwrap()) {
            let token_of = |viewer: &mut Viewer| {
                viewer.link(listening).unwrap().split_once("?token=").unwrap().1.to_owned()
            };
            let (mut guarded, other) = (viewer(), token_of(&mut viewer()));
            let token = token_of(&mut guarded);
            let router = guarded.router(listening).unwrap();
            let status = |path: &str, cookie: &str| {
                let request =
                    Request::get(path).header("host", "localhost").header("cookie", cookie);
                let response = router.clone().oneshot(request.body(Body::empty()).unwrap());
                runtime.block_on(response).unwrap().status().as_u16()
            };
            for path in ["/", "/assets/watch/main.js", "/v1/source", "/v1/view/summary"] {
                for (given, expected) in
                    [(&token[..], 200), (&other, 403), (&token[..31], 403), ("", 403)]
                {
                    assert_eq!(status(&format!("{path}?token={given}"), ""), expected);
                    assert_eq!(status(path, &format!("a=b; retake_view_80={given}")), expected);
                }
            }
            assert_eq!(status("/v1/bytes?offset=0&length=9", ""), 403);
        }
    }
}
