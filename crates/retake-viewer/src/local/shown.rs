//! The one replay that the viewer on its own shows, and the routes that tell the page of it.

use std::sync::{Arc, Mutex, PoisonError};

use axum::Json;
use axum::extract::{FromRequestParts, Query, Request, State};
use axum::http::request::Parts;
use axum::middleware::Next;
use axum::response::Response;
use retake::Replay;
use retake::stream::protocol::Code;
use serde::{Deserialize, Serialize};

use super::file::WatchedFile;
use crate::refusal::Refusal;
use crate::routes::Opened;

const MOST_BYTES_AT_ONCE: u64 = 4 << 20;

pub(super) enum Source {
    /// With a version, by which a page can tell that another run shows another replay.
    Replay(Replay, String),
    File(Box<WatchedFile>),
}

#[derive(Clone)]
pub(super) struct Shown {
    pub name: Arc<str>,
    pub source: Arc<Mutex<Source>>,
}

/// What the page asks about the file, every second or so.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Facts {
    name: String,
    /// It changes when the file is another recording.
    version: String,
    /// Present if `/v1/bytes` gives a replay, which the browser can decode.
    bytes: Option<u64>,
    /// The seconds since the file was written.
    age: Option<f64>,
    /// Why the rest of the file is not shown.
    failure: Option<String>,
}

#[derive(Deserialize)]
pub(super) struct Expected {
    version: Option<String>,
}

#[derive(Deserialize)]
pub(super) struct Span {
    offset: u64,
    length: u64,
}

/// The replay, with all that has been written to it so far.
pub(super) struct Latest(Opened);

impl Source {
    fn refresh(&mut self) -> Result<(), Refusal> {
        match self {
            Self::Replay(replay, _) => _ = replay.refresh()?,
            Self::File(file) => file.refresh()?,
        }
        Ok(())
    }

    fn version(&self) -> &str {
        match self {
            Self::Replay(_, version) => version,
            Self::File(file) => &file.version,
        }
    }

    fn opened(&self) -> Result<Opened, Refusal> {
        let (replay, generation) = match self {
            Self::Replay(replay, _) => (replay, 0),
            Self::File(file) => {
                let contents = file.contents.as_ref().map_err(|error| {
                    Refusal::new(Code::NotReleased, format_args!("it does not open yet: {error}"))
                })?;
                (&contents.replay, contents.converted.as_ref().map_or(0, |it| it.generation))
            }
        };
        let identity = format!("{} {generation}", self.version()).into();
        Ok(Opened { identity, replay: replay.clone() })
    }
}

impl Shown {
    /// Works with the source away from the runtime, since files block.
    async fn with<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Source) -> Result<T, Refusal> + Send + 'static,
    ) -> Result<T, Refusal> {
        let source = self.source.clone();
        let locked = move || work(&mut source.lock().unwrap_or_else(PoisonError::into_inner));
        tokio::task::spawn_blocking(locked).await.map_err(|e| Refusal::new(Code::Internal, e))?
    }

    async fn latest_version(&self) -> Result<String, Refusal> {
        self.with(|source| source.refresh().map(|()| source.version().to_owned())).await
    }
}

impl FromRequestParts<Shown> for Latest {
    type Rejection = Refusal;

    async fn from_request_parts(_: &mut Parts, shown: &Shown) -> Result<Self, Refusal> {
        shown.with(|source| source.opened().map(Self)).await
    }
}

impl From<Latest> for Opened {
    fn from(Latest(opened): Latest) -> Self {
        opened
    }
}

/// Refuses a request about an earlier recording, and withholds an answer that may mix two.
pub(super) async fn keep_to_version(
    State(shown): State<Shown>,
    Query(expected): Query<Expected>,
    request: Request,
    next: Next,
) -> Result<Response, Refusal> {
    let changed = || Refusal::new(Code::Conflict, "the file has changed");
    let version = shown.latest_version().await?;
    if expected.version.is_some_and(|expected| expected != version) {
        return Err(changed());
    }
    let response = next.run(request).await;
    if shown.latest_version().await? == version { Ok(response) } else { Err(changed()) }
}

pub(super) async fn facts(State(shown): State<Shown>) -> Result<Json<Facts>, Refusal> {
    let name = shown.name.to_string();
    let describe = move |source: &mut Source| {
        let length = source.opened()?.replay.bytes();
        let version = source.version().to_owned();
        let mut facts = Facts { name, version, bytes: None, age: None, failure: None };
        if let Source::File(file) = source {
            let converted = file.contents.as_ref().ok().and_then(|it| it.converted.as_ref());
            facts.bytes = converted.is_none().then_some(length);
            facts.age = file.seen.modified.elapsed().ok().map(|age| age.as_secs_f64());
            facts.failure = converted.and_then(|it| Some(it.failure.as_ref()?.to_string()));
        }
        Ok(Json(facts))
    };
    shown.with(describe).await
}

pub(super) async fn bytes(
    State(shown): State<Shown>,
    Query(Span { offset, length }): Query<Span>,
) -> Result<Vec<u8>, Refusal> {
    let read = move |source: &mut Source| match source {
        Source::File(file) => (file.seen.read(offset, length.min(MOST_BYTES_AT_ONCE)))
            .map_err(|e| Refusal::new(Code::Internal, e)),
        Source::Replay(..) => Err(Refusal::new(Code::NotFound, "this replay is not a file")),
    };
    shown.with(read).await
}
