//! Runs the page's queries away from the runtime, within a budget.

use std::marker::PhantomData;
use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::extract::rejection::QueryRejection;
use axum::extract::{FromRequestParts, Query};
use axum::http::{HeaderValue, header};
use axum::response::IntoResponse;
use axum::routing::{MethodRouter, get};
use axum::{Json, Router};
use retake::stream::protocol::Code;
use retake::{Replay, Result};
use retake_inspect::{Inspector, PlayerPool};
use serde::de::{DeserializeOwned, IgnoredAny};
use tokio::sync::Semaphore;

use crate::pages::harden;
use crate::refusal::Refusal;

/// The replay that a request is about.
#[derive(Clone, Debug)]
pub struct Opened {
    /// Names these bytes, and those that will follow them, for good. A player is kept between
    /// requests under this name and the replay's length.
    pub identity: Arc<str>,
    /// It is read only on blocking threads, so its source may block.
    pub replay: Replay,
}

/// Bounds the decode work that the viewer's routes take on.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Budget {
    /// Requests that decode at once. Others wait.
    pub workers: usize,
    /// How long a request goes on after its one seek. It then says where the next should start.
    pub slice: Duration,
    /// Players kept between requests, so that playing on needs no seek from a checkpoint.
    pub players: usize,
    /// A clip that takes longer than this to write is refused.
    pub clip_time: Duration,
    /// So is one that is larger than this.
    pub clip_bytes: usize,
}

impl Default for Budget {
    fn default() -> Self {
        Self {
            workers: 4,
            slice: Duration::from_millis(200),
            players: 8,
            clip_time: Duration::from_secs(15),
            clip_bytes: 64 << 20,
        }
    }
}

/// The routes behind the page, to be nested under a path such as `/v1/replays/{id}/view`.
///
/// `Open` is an extractor: it checks access and opens the replay, and its rejection is the answer.
/// For an unfinished replay it gives what there is so far. No answer may be cached.
pub fn routes<Open, S>(budget: Budget) -> Router<S>
where
    Open: FromRequestParts<S> + Into<Opened> + Send + 'static,
    S: Clone + Send + Sync + 'static,
{
    let workers = Workers::<Open> {
        permits: Arc::new(Semaphore::new(budget.workers.clamp(1, Semaphore::MAX_PERMITS))),
        players: PlayerPool::new(budget.players),
        opener: PhantomData,
    };
    let slice = move || timer(budget.slice);
    let clip = move |inspector: &Inspector, query| {
        let headers = [
            (header::CONTENT_TYPE, "application/octet-stream"),
            (header::CONTENT_DISPOSITION, r#"attachment; filename="clip.retake""#),
        ];
        Ok((headers, inspector.clip(query, budget.clip_bytes, timer(budget.clip_time))?))
    };
    Router::new()
        .route("/summary", workers.route(|it, _: IgnoredAny| Ok(Json(it.summary()))))
        .route("/scene", workers.route(move |it, query| it.scene(query, slice()).map(Json)))
        .route("/entity", workers.route(|it, query| it.entity(query).map(Json)))
        .route("/series", workers.route(move |it, query| it.series(query, slice()).map(Json)))
        .route("/events", workers.route(move |it, query| it.events(query, slice()).map(Json)))
        .route("/survey", workers.route(move |it, query| it.survey(query, slice()).map(Json)))
        .route("/clip", workers.route(clip))
}

/// Says whether `time` has passed since it was first asked. A query first asks after its seek, so
/// a slow seek does not leave it with one frame to show.
fn timer(time: Duration) -> impl FnMut() -> bool {
    let mut start = None;
    move || start.get_or_insert_with(Instant::now).elapsed() >= time
}

/// What the routes share.
struct Workers<Open> {
    permits: Arc<Semaphore>,
    players: PlayerPool,
    opener: PhantomData<Open>,
}

impl<Open: Into<Opened> + Send + 'static> Workers<Open> {
    /// A route that runs `work` on its query.
    fn route<S, Ask, Answer>(
        &self,
        work: impl Fn(&Inspector, Ask) -> Result<Answer> + Copy + Send + Sync + 'static,
    ) -> MethodRouter<S>
    where
        Open: FromRequestParts<S>,
        S: Clone + Send + Sync + 'static,
        Ask: DeserializeOwned + Send + 'static,
        Answer: IntoResponse + 'static,
    {
        let permits = self.permits.clone();
        let players = self.players.clone();
        get(move |open: Open, query: Result<Query<Ask>, QueryRejection>| async move {
            let Opened { identity, replay } = open.into();
            let inspector = Inspector::pooled(replay, identity, &players);
            // The permit goes with the work, which runs on even if the client hangs up.
            let permit = permits.acquire_owned().await;
            let done = tokio::task::spawn_blocking(move || {
                let _permit = permit;
                match query {
                    Ok(Query(query)) => work(&inspector, query).map_err(Refusal::from),
                    Err(wrong) => Err(Refusal::new(Code::BadRequest, wrong.body_text())),
                }
                .into_response()
            });
            let mut response =
                done.await.map_err(|e| Refusal::new(Code::Internal, e)).into_response();
            harden(&mut response);
            let never = HeaderValue::from_static("no-store");
            response.headers_mut().insert(header::CACHE_CONTROL, never);
            response
        })
    }
}
