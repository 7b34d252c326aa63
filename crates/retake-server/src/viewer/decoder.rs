//! Runs decode work away from the runtime, within a budget.

use std::sync::Arc;

use axum::http::{HeaderValue, header};
use axum::response::{IntoResponse, Response};
use retake::Replay;
use tokio::sync::Semaphore;

use super::Opened;
use super::refusal::Refusal;

/// Bounds the decode work that the viewer's routes take on.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Budget {
    /// Requests that decode at once. Others wait.
    pub workers: usize,
}

impl Default for Budget {
    fn default() -> Self {
        Self { workers: 4 }
    }
}

#[derive(Clone)]
pub(super) struct Decoder {
    workers: Arc<Semaphore>,
}

impl Decoder {
    pub fn new(budget: Budget) -> Self {
        Self { workers: Arc::new(Semaphore::new(budget.workers)) }
    }

    pub async fn answer(self, opened: Opened, work: fn(&str, &Replay) -> Response) -> Response {
        let permit = self.workers.acquire_owned().await;
        let done = tokio::task::spawn_blocking(move || {
            let _permit = permit;
            work(&opened.identity, &opened.replay)
        });
        let mut response = done.await.unwrap_or_else(|e| Refusal::internal(e).into_response());
        response.headers_mut().insert(header::CACHE_CONTROL, HeaderValue::from_static("no-store"));
        response
    }
}
