//! Why a request got no answer.

use std::fmt::Display;

use axum::Json;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use retake::ErrorKind;
use serde_json::json;

/// Sent as `{"error": reason}`.
#[derive(Debug)]
pub(super) struct Refusal {
    pub status: StatusCode,
    pub reason: String,
}

impl Refusal {
    pub fn new(status: StatusCode, reason: impl Display) -> Self {
        Self { status, reason: reason.to_string() }
    }

    pub fn bad_request(reason: impl Display) -> Self {
        Self::new(StatusCode::BAD_REQUEST, reason)
    }

    /// The request is well formed, but this replay cannot answer it.
    pub fn unusable(reason: impl Display) -> Self {
        Self::new(StatusCode::UNPROCESSABLE_ENTITY, reason)
    }

    pub fn internal(reason: impl Display) -> Self {
        Self::new(StatusCode::INTERNAL_SERVER_ERROR, reason)
    }
}

impl From<retake::Error> for Refusal {
    fn from(error: retake::Error) -> Self {
        match error.kind() {
            ErrorKind::Invalid | ErrorKind::OutOfRange => Self::bad_request(error),
            ErrorKind::Io | ErrorKind::TimedOut => Self::internal(error),
            _ => Self::unusable(error),
        }
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        (self.status, Json(json!({"error": self.reason}))).into_response()
    }
}
