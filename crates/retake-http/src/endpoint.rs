//! The requests about one replay. Each is tried once, and waits for its answer.

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use retake::stream::protocol::{Code, OFFSET_HEADER, Problem, Progress, Summary};
use serde::de::DeserializeOwned;
use ureq::http::{HeaderMap, Request, StatusCode, header, request};
use ureq::{Agent, AsSendBody};

use crate::address::Address;
use crate::{Error, ErrorKind, Result};

const MAX_BODY: u64 = 256 << 20;
/// Below the time after which proxies give up on a quiet request.
const WAIT: &str = "wait=20";

#[derive(Clone)]
pub(crate) struct Endpoint {
    pub agent: Agent,
    pub address: Address,
    pub token: Option<Arc<str>>,
}

/// What came of asking for a block.
pub(crate) enum Next {
    Block {
        offset: u64,
        bytes: Vec<u8>,
    },
    NotYet,
    /// The replay is finished, and the rest is read by range.
    Finished,
}

/// What came of sending one.
pub(crate) enum Sent {
    Stored(Progress),
    /// The server expected another.
    OutOfStep,
    TooLarge(Error),
}

struct Answer {
    status: StatusCode,
    headers: HeaderMap,
    body: Vec<u8>,
}

impl Endpoint {
    pub fn summary(&self) -> Result<Summary> {
        self.run(self.request("GET", "/summary"), ())?.json()
    }

    pub fn outline(&self, block: u64) -> Result<Vec<u8>> {
        self.run(self.request("GET", &format!("/blocks/{block}/outline")), ())?.into_body()
    }

    /// At least the first byte of `range`.
    pub fn range(&self, range: Range<u64>) -> Result<Vec<u8>> {
        let wanted = format!("bytes={}-{}", range.start, range.end - 1);
        let answer = self.run(self.request("GET", "").header(header::RANGE, wanted), ())?;
        let start = format!("bytes {}-", range.start);
        let fits = answer.header("content-range").is_some_and(|it| it.starts_with(&start));
        match answer.into_body()? {
            body if fits && !body.is_empty() => Ok(body),
            _ => Err(Error::new(ErrorKind::Refused, "the server did not answer with the range")),
        }
    }

    pub fn block(&self, number: u64) -> Result<Next> {
        let request = self.request("GET", &format!("/blocks/{number}")).header("prefer", WAIT);
        let answer = self.run(request, ())?;
        let offset = answer.header(OFFSET_HEADER).and_then(|offset| offset.parse().ok());
        match answer.code() {
            Some(Code::NotReleased) => Ok(Next::NotYet),
            Some(Code::Finished) => Ok(Next::Finished),
            _ => {
                Ok(Next::Block { bytes: answer.into_body()?, offset: offset.ok_or_else(foreign)? })
            }
        }
    }

    pub fn send(&self, number: u64, delay: Option<Duration>, bytes: &[u8]) -> Result<Sent> {
        let query = delay.filter(|_| number == 0).map(|it| format!("?delay={}", it.as_secs_f64()));
        let mut request =
            self.request("PUT", &format!("/blocks/{number}{}", query.unwrap_or_default()));
        // A server that refuses a large body unread would reset the connection, and the reason with it.
        if bytes.len() > 64 << 10 {
            request = request.header(header::EXPECT, "100-continue");
        }
        let answer = self.run(request, bytes)?;
        match answer.status {
            StatusCode::CONFLICT => Ok(Sent::OutOfStep),
            StatusCode::PAYLOAD_TOO_LARGE => Ok(Sent::TooLarge(answer.error())),
            _ => answer.json().map(Sent::Stored),
        }
    }

    /// Also tells the server that the uploader is still there. `None` if it has no such replay.
    pub fn progress(&self) -> Result<Option<Progress>> {
        let answer = self.run(self.request("PUT", "/upload"), &[][..])?;
        if answer.code() == Some(Code::NotFound) { Ok(None) } else { answer.json().map(Some) }
    }

    pub fn end(&self) -> Result<Progress> {
        self.run(self.request("PUT", "/end"), &[][..])?.json()
    }

    pub fn delete(&self) -> Result<()> {
        self.run(self.request("DELETE", ""), ())?.into_body().map(drop)
    }

    fn request(&self, method: &str, path: &str) -> request::Builder {
        let request = Request::builder().method(method).uri(format!("{}{path}", self.address.url));
        match &self.token {
            Some(token) => request.header(header::AUTHORIZATION, format!("Bearer {token}")),
            None => request,
        }
    }

    fn run(&self, request: request::Builder, body: impl AsSendBody) -> Result<Answer> {
        let request = request.body(body).map_err(Error::invalid)?;
        let (head, body) = self.agent.run(request).map_err(unreached)?.into_parts();
        let body = body.into_with_config().limit(MAX_BODY).read_to_vec().map_err(unreached)?;
        Ok(Answer { status: head.status, headers: head.headers, body })
    }
}

impl Answer {
    fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    fn problem(&self) -> Option<Problem> {
        (!self.status.is_success()).then(|| serde_json::from_slice(&self.body).ok())?
    }

    fn code(&self) -> Option<Code> {
        self.problem().map(|problem| problem.code)
    }

    fn into_body(self) -> Result<Vec<u8>> {
        if self.status.is_success() { Ok(self.body) } else { Err(self.error()) }
    }

    fn json<T: DeserializeOwned>(self) -> Result<T> {
        serde_json::from_slice(&self.into_body()?).map_err(|_| foreign())
    }

    fn error(&self) -> Error {
        let kind = match self.status.as_u16() {
            401 | 403 => ErrorKind::Denied,
            404 | 410 => ErrorKind::NotFound,
            // With 416, one server may be a moment behind another.
            408 | 416 | 429 | 500 | 502.. => ErrorKind::Unavailable,
            _ => ErrorKind::Refused,
        };
        let reason = match (self.problem(), self.header("location")) {
            (Some(problem), _) => problem.error,
            (_, Some(place)) => format!("the server redirects to {place}: use that address"),
            _ => format!("the server answered {}", self.status),
        };
        Error::new(kind, reason.chars().filter(|c| !c.is_control()).take(500).collect::<String>())
    }
}

fn foreign() -> Error {
    Error::new(ErrorKind::Refused, "the answer is not that of a Retake server")
}

fn unreached(error: ureq::Error) -> Error {
    let tls = match &error {
        ureq::Error::Rustls(cause) => Some(cause),
        ureq::Error::Io(cause) => cause.get_ref().and_then(|cause| cause.downcast_ref()),
        _ => None,
    };
    let failure = match (tls, &error) {
        (Some(cause @ rustls::Error::InvalidCertificate(_)), _) => {
            Error::new(ErrorKind::Denied, format_args!("the server is not trusted: {cause}"))
        }
        (_, ureq::Error::BodyExceedsLimit(_)) => Error::new(ErrorKind::Refused, &error),
        (_, ureq::Error::Io(cause)) => {
            Error::new(ErrorKind::Unavailable, format_args!("cannot reach the server: {cause}"))
        }
        _ => Error::new(ErrorKind::Unavailable, format_args!("cannot reach the server: {error}")),
    };
    failure.with_source(error)
}
