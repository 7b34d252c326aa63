//! Failures to start, and refusals of requests.

use std::fmt::Display;

use axum::response::{IntoResponse, Response};
use retake::stream::protocol::Code;
use retake::{Error, ErrorKind};
use retake_viewer::embed::Refusal;

pub(crate) type Result<T, E = Failure> = std::result::Result<T, E>;

/// Why a request was not served: what the client is told, and what only the log is.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{refusal}{}", cause.as_ref().map(|cause| format!(": {cause}")).unwrap_or_default())]
pub(crate) struct Failure {
    refusal: Refusal,
    /// It may name buckets and hosts.
    cause: Option<String>,
}

impl Failure {
    pub fn new(code: Code, reason: impl Display) -> Self {
        Self { refusal: Refusal::new(code, reason), cause: None }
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

    pub fn code(&self) -> Code {
        self.refusal.code()
    }
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        let mut response = self.refusal.clone().into_response();
        response.extensions_mut().insert(self);
        response
    }
}

/// For the program that runs the server. A database or a bucket may answer in several lines.
pub(crate) fn caused_by(
    kind: ErrorKind,
    source: impl std::error::Error + Send + Sync + 'static,
) -> Error {
    let reason = source.to_string().split_whitespace().collect::<Vec<_>>().join(" ");
    Error::new(kind, reason).with_source(source)
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        let kind = match failure.code() {
            Code::TooLarge => ErrorKind::Limit,
            Code::InvalidReplay => ErrorKind::Damaged,
            Code::NotFound | Code::Deleted => ErrorKind::NotFound,
            _ => ErrorKind::Unavailable,
        };
        caused_by(kind, failure)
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

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        match error.kind() {
            ErrorKind::Limit => Self::new(Code::TooLarge, error),
            _ if error.io().is_some_and(|cause| cause.kind() == std::io::ErrorKind::NotFound) => {
                Self::new(Code::NotFound, error)
            }
            ErrorKind::Io => Self::of("store", error),
            _ => Self::new(Code::InvalidReplay, error),
        }
    }
}
