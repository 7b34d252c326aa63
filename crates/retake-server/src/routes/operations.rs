//! Health, metrics, the description of the routes, and browser sessions.

use axum::Json;
use axum::extract::State;
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::IntoResponse;
use serde_json::json;

use super::app::App;
use crate::access::Access;
use crate::catalog::Stage;
use crate::error::{Failure, Result};

pub(super) async fn health(State(app): State<App>) -> Result<impl IntoResponse> {
    tokio::try_join!(app.library.catalog.check(), app.library.store.check())?;
    Ok(Json(json!({"status": "ok"})))
}

pub(super) async fn metrics(
    State(app): State<App>,
    headers: HeaderMap,
) -> Result<impl IntoResponse> {
    app.access.check_metrics(&headers)?;
    // The other figures matter most when the catalogue is away.
    if let Ok(count) = app.library.catalog.count(Stage::Recording).await {
        app.library.metrics.recording.set(count);
    }
    let text = app.library.metrics.text().map_err(|e| Failure::of("server", e))?;
    Ok((
        [(header::CONTENT_TYPE, "application/openmetrics-text; version=1.0.0; charset=utf-8")],
        text,
    ))
}

pub(super) async fn description() -> impl IntoResponse {
    ([(header::CONTENT_TYPE, "application/json")], include_str!("../../openapi.json"))
}

pub(super) async fn begin_session(
    State(app): State<App>,
    headers: HeaderMap,
) -> Result<impl IntoResponse> {
    let proxied = headers.get("x-forwarded-proto").is_some_and(|scheme| scheme == "https");
    let https = proxied || app.library.settings.tls.is_some();
    let cookie = app.access.begin_session(&headers, app.library.now(), https)?;
    Ok((StatusCode::NO_CONTENT, [(header::SET_COOKIE, cookie)]))
}

pub(super) async fn end_session() -> impl IntoResponse {
    (StatusCode::NO_CONTENT, [(header::SET_COOKIE, Access::end_session())])
}
