//! The routes on which a server answers the page's queries itself.

use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::body::{Body, to_bytes};
use axum::extract::{FromRequestParts, RawQuery};
use axum::http::header;
use axum::middleware::map_response;
use axum::routing::{get, post};
use retake::Replay;
use retake::stream::protocol::Code;

use crate::pages::harden_answer;
use crate::refusal::Refusal;
use crate::workers::Workers;

/// A video's description has a number for each frame, so this is over an hour of them.
const MOST_DESCRIPTION_BYTES: usize = 2 << 20;

/// The replay that a request is about.
#[derive(Clone, Debug)]
pub struct Opened {
    /// Names these bytes, and those that will follow them, for good. A player is kept between
    /// requests under this name.
    pub identity: Arc<str>,
    /// It is read only on threads of its own, so its source may block.
    pub replay: Replay,
}

/// Bounds the decode work that the viewer's routes take on.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Budget {
    /// Requests that decode at once.
    pub workers: usize,
    /// The bytes for all the work under way, the answers being sent, and the players that are kept
    /// between requests. A world or a clip that does not fit alone is refused. The default is 512 MB.
    pub memory: usize,
    /// How long a request waits for a worker and for memory, before it is refused as busy.
    pub patience: Duration,
    /// After this long with no request, all the memory is given back.
    pub idle_time: Duration,
    /// How long a request goes on after its one seek. It then says where the next should start.
    pub slice: Duration,
    /// A clip that takes longer than this to write is refused.
    pub clip_time: Duration,
}

impl Default for Budget {
    fn default() -> Self {
        Self {
            workers: 4,
            memory: 512_000_000,
            patience: Duration::from_secs(2),
            idle_time: Duration::from_secs(10),
            slice: Duration::from_millis(200),
            clip_time: Duration::from_secs(15),
        }
    }
}

/// The routes behind the page, to be nested under a path such as `/v1/replays/{id}/view`.
///
/// `Open` is an extractor: it checks access and opens the replay, and its rejection is the answer.
/// For an unfinished replay it gives what there is so far. No answer may be cached. The runtime
/// needs its timers.
pub fn routes<Open, S>(budget: Budget) -> Router<S>
where
    Open: FromRequestParts<S> + Into<Opened> + Send + 'static,
    S: Clone + Send + Sync + 'static,
{
    let workers = Arc::new(Workers::new(budget));
    let mut router = Router::new();
    for name in ["summary", "scene", "entity", "series", "events", "survey", "clip"] {
        let workers = workers.clone();
        let kind = if name == "clip" { "application/octet-stream" } else { "application/json" };
        let answer = move |open: Open, RawQuery(parameters): RawQuery| async move {
            let answer = workers.answer(open.into(), name, parameters.unwrap_or_default()).await?;
            Ok::<_, Refusal>(([(header::CONTENT_TYPE, kind)], answer))
        };
        router = router.route(&format!("/{name}"), get(answer));
    }
    let video = move |_: Open, body: Body| async move {
        let room = workers.reserve(8 * MOST_DESCRIPTION_BYTES).await?;
        let arriving = to_bytes(body, MOST_DESCRIPTION_BYTES);
        let description = (tokio::time::timeout(budget.clip_time, arriving).await)
            .map_err(|_| Refusal::new(Code::Timeout, "the description did not arrive in time"))?
            .map_err(|_| Refusal::new(Code::TooLarge, "the video is too long: select less"))?;
        Ok::<_, Refusal>(room.hold(retake_inspect::video_header(&description)?))
    };
    router.route("/video", post(video)).layer(map_response(harden_answer))
}
