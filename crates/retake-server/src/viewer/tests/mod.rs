//! The routes, called directly. The page is tested in a browser, from `tests/browser`.

mod drawing;
mod local;
mod reading;

use std::time::Duration;

use axum::Json;
use retake::Replay;
use retake_formats::Importer;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::cursor::Players;
use super::decoder::Job;
use super::refusal::Refusal;
use super::{Budget, Opened};

/// A replay at 10 ticks a second, from the text format's header and frames.
fn import(mut header: Value, frames: impl IntoIterator<Item = Value>) -> Vec<u8> {
    (header["retake"], header["tick_rate"]) = (json!(1), json!(10));
    let lines: Vec<_> = [header].into_iter().chain(frames).map(|line| line.to_string()).collect();
    Importer::new().import(lines.join("\n").as_bytes(), Vec::new()).unwrap()
}

fn set(id: u64, fields: Value) -> Value {
    json!({"id": id, "components": {"Body": fields}})
}

/// Entity 1, whose x is the tick, with a `Step` event at every tenth.
fn walk(ticks: u64) -> Vec<u8> {
    let header = json!({
        "components": {"Body": {"fields": {
            "position": {"type": "vec2", "role": "position"},
        }}},
        "events": {"Step": {"fields": {"by": {"type": "entity"}}}, "Never": {"fields": {}}},
    });
    let frame = |tick| {
        let step = json!({"name": "Step", "fields": {"by": 1}});
        json!({
            "tick": tick,
            "spawn": Vec::from_iter((tick == 0).then(|| json!({"id": 1, "template": "walker"}))),
            "set": [set(1, json!({"position": [tick, 0]}))],
            "events": Vec::from_iter((tick % 10 == 0).then_some(step)),
        })
    };
    import(header, (0..ticks).map(frame))
}

/// Has time for anything.
fn job(bytes: Vec<u8>) -> Job {
    let opened = Opened { identity: "test".into(), replay: Replay::from_bytes(bytes).unwrap() };
    let budget = Budget { slice: Duration::MAX, clip_time: Duration::MAX, ..Budget::default() };
    Job { opened, budget, players: Players::new(budget.players) }
}

/// Has time for nothing, so each answer is the least that makes progress.
fn hurried(bytes: Vec<u8>) -> Job {
    let mut job = job(bytes);
    job.budget.slice = Duration::ZERO;
    job
}

fn ask<Ask: DeserializeOwned, Answer: Serialize>(
    job: &Job,
    route: fn(&Job, Ask) -> Result<Json<Answer>, Refusal>,
    query: Value,
) -> Value {
    let Json(answer) = route(job, serde_json::from_value(query).unwrap()).unwrap();
    // Through text, as the page gets it.
    serde_json::from_str(&serde_json::to_string(&answer).unwrap()).unwrap()
}
