//! Failures to start, and refusals of requests.

use std::fmt::Display;

use axum::Json;
use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use retake_http::protocol::{Code, Problem};

/// Why a server cannot start or go on, as one line. It never holds a token or a password.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Error(String);

impl Error {
    pub(super) fn new(reason: impl Display) -> Self {
        Self(reason.to_string().split_whitespace().collect::<Vec<_>>().join(" "))
    }
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        Self::new(failure)
    }
}

pub(super) type Result<T, E = Failure> = std::result::Result<T, E>;

/// Why a request was not served.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{reason}{}", cause.as_ref().map(|cause| format!(": {cause}")).unwrap_or_default())]
pub(super) struct Failure {
    pub code: Code,
    reason: String,
    /// For the log alone, as it may name buckets and hosts.
    cause: Option<String>,
}

impl Failure {
    pub fn new(code: Code, reason: impl Display) -> Self {
        Self { code, reason: reason.to_string(), cause: None }
    }

    pub fn bad_request(reason: impl Display) -> Self {
        Self::new(Code::BadRequest, reason)
    }

    pub fn no_replay(id: &str) -> Self {
        Self::new(Code::NotFound, format_args!("there is no replay `{id}`"))
    }

    /// A fault on the server's side.
    pub fn of(part: &str, cause: impl Display) -> Self {
        let failed = Self::new(Code::Unavailable, format_args!("the {part} failed"));
        Self { cause: Some(cause.to_string()), ..failed }
    }

    fn status(&self) -> StatusCode {
        match self.code {
            Code::BadRequest => StatusCode::BAD_REQUEST,
            Code::Unauthorized | Code::HiddenData => StatusCode::UNAUTHORIZED,
            Code::Forbidden => StatusCode::FORBIDDEN,
            Code::NotFound | Code::NotReleased => StatusCode::NOT_FOUND,
            Code::MethodNotAllowed => StatusCode::METHOD_NOT_ALLOWED,
            Code::Timeout => StatusCode::REQUEST_TIMEOUT,
            Code::Conflict => StatusCode::CONFLICT,
            Code::Deleted | Code::Finished => StatusCode::GONE,
            Code::TooLarge => StatusCode::PAYLOAD_TOO_LARGE,
            Code::BadRange => StatusCode::RANGE_NOT_SATISFIABLE,
            Code::InvalidReplay => StatusCode::UNPROCESSABLE_ENTITY,
            Code::Busy => StatusCode::TOO_MANY_REQUESTS,
            Code::Unavailable | Code::Unknown => StatusCode::SERVICE_UNAVAILABLE,
        }
    }
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        let problem = Problem { code: self.code, error: self.reason.clone() };
        let mut response = (self.status(), Json(problem)).into_response();
        let mut set =
            |name, value| response.headers_mut().insert(name, HeaderValue::from_static(value));
        set(header::CACHE_CONTROL, "no-store");
        match self.code {
            Code::Unauthorized | Code::HiddenData => set(header::WWW_AUTHENTICATE, "Bearer"),
            Code::Busy | Code::Unavailable => set(header::RETRY_AFTER, "1"),
            _ => None,
        };
        response.extensions_mut().insert(self);
        response
    }
}

impl From<object_store::Error> for Failure {
    fn from(error: object_store::Error) -> Self {
        Self::of("store", error)
    }
}

impl From<sqlx::Error> for Failure {
    fn from(error: sqlx::Error) -> Self {
        Self::of("catalogue", error)
    }
}

impl From<tokio::task::JoinError> for Failure {
    fn from(error: tokio::task::JoinError) -> Self {
        Self::of("server", error)
    }
}

impl From<retake::Error> for Failure {
    fn from(error: retake::Error) -> Self {
        match error.kind() {
            retake::ErrorKind::Limit => Self::new(Code::TooLarge, error),
            retake::ErrorKind::Io => Self::of("store", error),
            _ => Self::new(Code::InvalidReplay, error),
        }
    }
}
