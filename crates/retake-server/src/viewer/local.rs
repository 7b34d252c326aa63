//! The viewer on its own, for one replay.

use std::convert::Infallible;
use std::io;
use std::net::TcpListener;

use axum::extract::FromRequestParts;
use axum::http::request::Parts;
use retake::Replay;

use super::{Budget, Opened, pages, routes};

/// Serves the browser viewer for one replay.
#[derive(Debug)]
#[must_use]
pub struct Viewer {
    replay: Replay,
}

impl Viewer {
    /// Prepares to show a replay.
    pub fn new(replay: Replay) -> Self {
        Self { replay }
    }

    /// Answers requests on the calling thread, until the process ends.
    pub fn serve(self, listener: TcpListener) -> io::Result<()> {
        let shown = Shown(Opened { identity: "replay".into(), replay: self.replay });
        let app = pages(false).nest("/v1/view", routes::<Shown, _>(Budget::default()));
        listener.set_nonblocking(true)?;
        tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
            axum::serve(tokio::net::TcpListener::from_std(listener)?, app.with_state(shown)).await
        })
    }
}

#[derive(Clone)]
struct Shown(Opened);

impl FromRequestParts<Shown> for Shown {
    type Rejection = Infallible;

    async fn from_request_parts(_: &mut Parts, shown: &Self) -> Result<Self, Infallible> {
        Ok(shown.clone())
    }
}

impl From<Shown> for Opened {
    fn from(shown: Shown) -> Self {
        shown.0
    }
}
