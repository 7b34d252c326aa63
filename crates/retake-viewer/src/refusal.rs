use std::fmt::{self, Display};

use axum::Json;
use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use retake::ErrorKind;
use retake::stream::protocol::{Code, Problem};

/// The response to a request that is not served: a [`Problem`], with its code's status and headers.
#[derive(Clone, Debug)]
pub struct Refusal(Problem);

impl Refusal {
    /// Makes one. The reason is shown to whoever asked.
    pub fn new(code: Code, reason: impl Display) -> Self {
        Self(Problem { code, error: reason.to_string() })
    }

    /// The reason, for a program.
    pub fn code(&self) -> Code {
        self.0.code
    }
}

impl Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.error)
    }
}

/// For a query that failed.
impl From<retake::Error> for Refusal {
    fn from(error: retake::Error) -> Self {
        let code = match error.kind() {
            ErrorKind::Invalid | ErrorKind::OutOfRange => Code::BadRequest,
            ErrorKind::Limit => Code::TooLarge,
            ErrorKind::Io | ErrorKind::TimedOut => Code::Internal,
            _ => Code::InvalidReplay,
        };
        Self::new(code, error)
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let code = self.code();
        let status = StatusCode::from_u16(code.status()).expect("every code has a valid status");
        let mut response = (status, Json(self.0)).into_response();
        let mut set = |name, value| {
            response.headers_mut().insert(name, HeaderValue::from_static(value));
        };
        set(header::CACHE_CONTROL, "no-store");
        match code {
            Code::Unauthorized | Code::HiddenData => set(header::WWW_AUTHENTICATE, "Bearer"),
            Code::Busy | Code::Unavailable => set(header::RETRY_AFTER, "1"),
            _ => {}
        }
        response
    }
}
