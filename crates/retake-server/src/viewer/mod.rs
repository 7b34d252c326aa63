//! The browser viewer: its pages, and the routes that decode a replay for them.
//!
//! The pages use relative addresses. `watch?replay=ID` asks `v1/replays/ID/view/`, with a
//! session's cookie if it has one. With no `replay`, it asks `v1/view/`.

mod clip;
mod cursor;
mod decoder;
mod entity;
mod events;
mod local;
mod outline;
mod pages;
mod point;
mod refusal;
mod scene;
mod series;
mod summary;
mod survey;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use axum::Router;
use axum::extract::FromRequestParts;
use retake::Replay;

pub(crate) use decoder::Budget;
use decoder::Decoder;
pub use local::Viewer;
pub(crate) use pages::pages;

/// The replay that a request is about.
#[derive(Clone)]
pub(crate) struct Opened {
    /// Names these bytes, and those that will follow them, for good. A player is kept between
    /// requests under this name and the replay's length.
    pub identity: Arc<str>,
    /// It is read only on blocking threads, so its source may block.
    pub replay: Replay,
}

/// The routes behind the page, to be nested under a path such as `/v1/replays/{id}/view`.
///
/// `Open` is an extractor: it checks access and opens the replay, and its rejection is the answer.
/// For an unfinished replay it gives what there is so far. No answer may be cached.
pub(crate) fn routes<Open, S>(budget: Budget) -> Router<S>
where
    Open: FromRequestParts<S> + Into<Opened> + Send + 'static,
    S: Clone + Send + Sync + 'static,
{
    let decoder = Decoder::<Open>::new(budget);
    Router::new()
        .route("/summary", decoder.route(summary::get))
        .route("/scene", decoder.route(scene::get))
        .route("/entity", decoder.route(entity::get))
        .route("/series", decoder.route(series::get))
        .route("/events", decoder.route(events::get))
        .route("/survey", decoder.route(survey::get))
        .route("/clip", decoder.route(clip::get))
}
