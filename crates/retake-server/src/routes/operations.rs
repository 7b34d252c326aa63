//! Health, metrics, the description of the routes, and browser sessions.

use axum::Json;
use axum::extract::{Path, State};
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Redirect};
use serde_json::json;

use super::app::App;
use super::extract::Pairs;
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
    let cookie = app.access.begin_session(&headers, app.library.now(), is_https(&app, &headers))?;
    Ok((StatusCode::NO_CONTENT, [(header::SET_COOKIE, cookie)]))
}

pub(super) async fn end_session() -> impl IntoResponse {
    (StatusCode::NO_CONTENT, [(header::SET_COOKIE, Access::end_session())])
}

/// Moves a link's token into a cookie, so that the viewer's address and scripts never hold it.
pub(super) async fn follow_link(
    State(app): State<App>,
    Path(id): Path<String>,
    Pairs(query): Pairs,
    headers: HeaderMap,
) -> Result<impl IntoResponse> {
    let token = query.iter().find(|(name, _)| name == "token").map_or("", |(_, token)| token);
    let cookie = app.access.follow_link(token, &id, app.library.now(), is_https(&app, &headers))?;
    Ok(([(header::SET_COOKIE, cookie)], Redirect::to(&format!("../../../watch?replay={id}"))))
}

fn is_https(app: &App, headers: &HeaderMap) -> bool {
    let proxied = headers.get("x-forwarded-proto").is_some_and(|scheme| scheme == "https");
    proxied || app.library.settings.tls.is_some()
}
