//! What is known of a replay without decoding it.

use axum::Json;
use axum::response::{IntoResponse, Response};
use retake::Replay;
use serde_json::json;

pub(super) fn get(name: &str, replay: &Replay) -> Response {
    let (meta, complete) = (replay.meta(), replay.is_complete());
    Json(json!({"name": name, "meta": meta, "complete": complete})).into_response()
}
