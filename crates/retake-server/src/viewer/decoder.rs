//! Runs decode work away from the runtime, within a budget.

use std::marker::PhantomData;
use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::extract::rejection::QueryRejection;
use axum::extract::{FromRequestParts, Query};
use axum::http::{HeaderValue, header};
use axum::response::IntoResponse;
use axum::routing::{MethodRouter, get};
use retake::Replay;
use serde::de::DeserializeOwned;
use tokio::sync::Semaphore;

use super::Opened;
use super::cursor::{Cursor, Players};
use super::pages::harden;
use super::point::Point;
use super::refusal::Refusal;

/// Bounds the decode work that the viewer's routes take on.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Budget {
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

/// What one request has to work with.
pub(super) struct Job {
    pub opened: Opened,
    pub budget: Budget,
    pub players: Players,
}

impl Job {
    pub fn replay(&self) -> &Replay {
        &self.opened.replay
    }

    /// A player at the last readable frame at or before a point.
    pub fn cursor(&self, at: Point) -> Result<Cursor, Refusal> {
        Cursor::new(&self.players, &self.opened, at)
    }

    /// Starts the request's slice of time. The function says whether it is spent.
    pub fn start_slice(&self) -> impl Fn() -> bool + use<> {
        let (start, slice) = (Instant::now(), self.budget.slice);
        move || start.elapsed() >= slice
    }
}

/// Makes the routes that share one budget.
pub(super) struct Decoder<Open> {
    budget: Budget,
    workers: Arc<Semaphore>,
    players: Players,
    opener: PhantomData<Open>,
}

impl<Open: Into<Opened> + Send + 'static> Decoder<Open> {
    pub fn new(budget: Budget) -> Self {
        let workers = Arc::new(Semaphore::new(budget.workers));
        Self { budget, workers, players: Players::new(budget.players), opener: PhantomData }
    }

    /// A route that runs `work` on its query.
    pub fn route<S, Ask, Answer>(
        &self,
        work: fn(&Job, Ask) -> Result<Answer, Refusal>,
    ) -> MethodRouter<S>
    where
        Open: FromRequestParts<S>,
        S: Clone + Send + Sync + 'static,
        Ask: DeserializeOwned + Send + 'static,
        Answer: IntoResponse + 'static,
    {
        let (budget, workers, players) = (self.budget, self.workers.clone(), self.players.clone());
        get(move |open: Open, ask: Result<Query<Ask>, QueryRejection>| async move {
            let job = Job { opened: open.into(), budget, players };
            // The permit goes with the work, which runs on even if the client hangs up.
            let permit = workers.acquire_owned().await;
            let done = tokio::task::spawn_blocking(move || {
                let _permit = permit;
                let ask = ask.map_err(|wrong| Refusal::bad_request(wrong.body_text()));
                ask.and_then(|Query(ask)| work(&job, ask)).into_response()
            });
            let mut response = done.await.map_err(Refusal::internal).into_response();
            harden(&mut response);
            let never = HeaderValue::from_static("no-store");
            response.headers_mut().insert(header::CACHE_CONTROL, never);
            response
        })
    }
}
