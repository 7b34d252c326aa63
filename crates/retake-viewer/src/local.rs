//! The viewer on its own, for one replay.

use std::io;
use std::net::{IpAddr, TcpListener};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use axum::Router;
use axum::extract::{FromRequestParts, Request, State};
use axum::http::request::Parts;
use axum::middleware::{map_request_with_state, map_response};
use axum::routing::get;
use retake::Replay;
use retake::stream::protocol::Code;
use tokio::sync::oneshot;

use crate::origin::Origin;
use crate::pages::{Home, allow_framing, pages};
use crate::refusal::Refusal;
use crate::routes::{Budget, Opened, routes};

/// Serves the browser viewer for one replay, and follows the replay if it grows.
///
/// It asks for no token. It answers only to `localhost` and to numeric addresses, so a web page
/// cannot reach it by pointing a name of its own at this machine. It refuses requests that a
/// proxy has forwarded.
///
/// ```no_run
/// let replay = retake::Replay::open("match.retake")?;
/// let listener = std::net::TcpListener::bind("127.0.0.1:0")?;
/// println!("http://{}/", listener.local_addr()?);
/// retake_viewer::Viewer::new(replay).name("match.retake").serve(listener)?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
#[must_use]
pub struct Viewer {
    replay: Replay,
    name: String,
    allows_framing: bool,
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
        Self { replay, name: "Replay".to_owned(), allows_framing: false }
    }

    /// Sets what the page calls the replay if its metadata has no title.
    pub fn name(self, name: impl Into<String>) -> Self {
        Self { name: name.into(), ..self }
    }

    /// Lets another page, such as a notebook, show the viewer in a frame. That page cannot read it.
    pub fn allow_framing(self) -> Self {
        Self { allows_framing: true, ..self }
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
        let app = self.router(listener.local_addr()?.ip());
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

    fn router(self, listening: IpAddr) -> Router {
        // The only work that a clip holds up here is its user's own.
        let budget = Budget { clip_time: Duration::MAX, clip_bytes: 2 << 30, ..Budget::default() };
        let mut pages = pages(Home::Replay);
        if self.allows_framing {
            pages = pages.layer(map_response(allow_framing));
        }
        pages
            .route("/v1/name", get(axum::Json(self.name)))
            .nest("/v1/view", routes::<Latest, _>(budget))
            .fallback(Refusal::new(Code::NotFound, "there is no such route"))
            .method_not_allowed_fallback(Refusal::new(
                Code::MethodNotAllowed,
                "the viewer only reads",
            ))
            .layer(map_request_with_state(listening, check_origin))
            .with_state(Arc::new(Mutex::new(self.replay)))
    }
}

/// The replay, with all that has been written to it so far.
struct Latest(Replay);

impl FromRequestParts<Arc<Mutex<Replay>>> for Latest {
    type Rejection = Refusal;

    async fn from_request_parts(
        _: &mut Parts,
        shared: &Arc<Mutex<Replay>>,
    ) -> Result<Self, Refusal> {
        let shared = shared.clone();
        let refreshed = tokio::task::spawn_blocking(move || {
            let mut replay = shared.lock().unwrap_or_else(PoisonError::into_inner);
            replay.refresh()?;
            Ok(Self(replay.clone()))
        });
        refreshed.await.map_err(|e| Refusal::new(Code::Internal, e))?
    }
}

impl From<Latest> for Opened {
    fn from(Latest(replay): Latest) -> Self {
        Self { identity: "".into(), replay }
    }
}

async fn check_origin(
    State(listening): State<IpAddr>,
    request: Request,
) -> Result<Request, Refusal> {
    let value = |name: &str| request.headers().get(name).and_then(|value| value.to_str().ok());
    let forbid = |reason| Err(Refusal::new(Code::Forbidden, reason));
    match Origin::of(request.headers(), listening) {
        Origin::Direct => {}
        Origin::Proxy(_) => {
            return forbid("the viewer asks for no token, so it does not answer through a proxy");
        }
        Origin::OtherHost => {
            return forbid("the viewer answers only to `localhost` and to its numeric address");
        }
    }
    // Another site may link to the page, but may not make this machine decode for it.
    let is_foreign = matches!(value("sec-fetch-site"), Some("cross-site" | "same-site"));
    if is_foreign && request.uri().path() != "/" {
        return forbid("the viewer answers only to its own page");
    }
    Ok(request)
}
