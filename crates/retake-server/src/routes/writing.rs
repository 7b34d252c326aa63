//! The routes that uploaders use.

use std::time::Duration;

use axum::Json;
use axum::body::{Body, HttpBody};
use axum::extract::State;
use axum::http::StatusCode;
use bytes::Bytes;
use futures_util::TryStreamExt;
use retake::stream::protocol::{Code, Progress};
use tokio::sync::OwnedSemaphorePermit;

use super::app::{App, kibibytes};
use super::extract::{Number, Pairs, Writable};
use crate::catalog::Entry;
use crate::clock::millis;
use crate::error::{Failure, Result};

const MAX_DELAY: Duration = Duration::from_secs(30 * 86_400);

pub(super) async fn block(
    State(app): State<App>,
    Writable(id): Writable,
    Number(number): Number,
    Pairs(query): Pairs,
    body: Body,
) -> Result<Json<Progress>> {
    let delay = parse_delay(query, number)?;
    let (bytes, _room) = receive(&app, body).await?;
    let stored = async {
        let mut ingest = app.library.ingest(&id).await?;
        ingest.put(number, delay, bytes).await.map(|()| ingest.entry.take())
    };
    let stored = stored.await;
    // While the store is away, an uploader that keeps trying must not be taken for gone.
    if stored.as_ref().is_err_and(|failure| failure.code() == Code::Unavailable) {
        _ = app.library.catalog.touch(&id, app.library.now()).await;
    }
    report(&app, &id, stored?)
}

pub(super) async fn progress(
    State(app): State<App>,
    Writable(id): Writable,
) -> Result<Json<Progress>> {
    app.library.catalog.touch(&id, app.library.now()).await?;
    let mut ingest = app.library.ingest(&id).await?;
    ingest.catch_up().await?;
    report(&app, &id, ingest.entry.take())
}

pub(super) async fn end(State(app): State<App>, Writable(id): Writable) -> Result<Json<Progress>> {
    let mut ingest = app.library.ingest(&id).await?;
    ingest.end().await?;
    report(&app, &id, ingest.entry.take())
}

pub(super) async fn delete(
    State(App { library, .. }): State<App>,
    Writable(id): Writable,
) -> Result<StatusCode> {
    if library.catalog.entry(&id).await?.is_some() {
        // On a task of its own, so that a client who hangs up does not leave it half done.
        tokio::spawn(async move { library.delete(&id).await }).await??;
    } else if !library.store.is_deleted(&id).await? {
        return Err(Failure::no_replay(&id));
    }
    Ok(StatusCode::NO_CONTENT)
}

fn report(app: &App, id: &str, entry: Option<Entry>) -> Result<Json<Progress>> {
    let entry = entry.ok_or_else(|| Failure::no_replay(id))?;
    Ok(Json(Progress {
        blocks: entry.blocks(),
        bytes: entry.bytes(),
        digest: entry.digest().to_string(),
        complete: entry.is_complete(),
        cut_short: entry.last.is_some_and(|last| last.cut_short),
        delay: entry.delay as f64 / 1e3,
        timeout: app.library.settings.upload_timeout.as_secs_f64(),
    }))
}

/// A misspelt delay must not pass for none, so any other parameter is refused.
fn parse_delay(query: Vec<(String, String)>, number: u64) -> Result<i64> {
    match &query[..] {
        [] => Ok(0),
        [(name, seconds)] if name == "delay" && number == 0 => {
            let delay = seconds.parse().ok().and_then(|it| Duration::try_from_secs_f64(it).ok());
            let wrong = || {
                Failure::bad_request(format_args!(
                    "`delay`: expected 0 to {} seconds",
                    MAX_DELAY.as_secs()
                ))
            };
            delay.filter(|delay| *delay <= MAX_DELAY).map(millis).ok_or_else(wrong)
        }
        _ => Err(Failure::bad_request("the only parameter is `delay`, on block 0")),
    }
}

/// Reads a body within the limits on size, time and the memory of all bodies together.
async fn receive(app: &App, body: Body) -> Result<(Bytes, OwnedSemaphorePermit)> {
    let most = app.library.settings.max_block_bytes;
    let patience = app.library.settings.request_timeout;
    let too_large =
        || Failure::new(Code::TooLarge, format_args!("a block has at most {most} bytes"));
    let length = body.size_hint().exact().unwrap_or(most as u64);
    if length > most as u64 {
        return Err(too_large());
    }
    let room = app.body_room.clone().try_acquire_many_owned(kibibytes(length as usize));
    let room = room.map_err(|_| Failure::new(Code::Busy, "too many uploads are being received"))?;
    let read = async {
        let mut chunks = body.into_data_stream();
        let mut bytes = Vec::new();
        while let Some(chunk) = chunks.try_next().await.map_err(Failure::bad_request)? {
            if bytes.len() + chunk.len() > most {
                return Err(too_large());
            }
            bytes.extend_from_slice(&chunk);
        }
        if bytes.is_empty() { Err(Failure::bad_request("the block is empty")) } else { Ok(bytes) }
    };
    let late = |_| {
        Failure::new(Code::Timeout, format_args!("the body did not arrive within {patience:?}"))
    };
    Ok((tokio::time::timeout(patience, read).await.map_err(late)??.into(), room))
}
