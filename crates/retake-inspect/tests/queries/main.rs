//! The queries, with their answers as the page gets them.

mod drawing;
mod reading;
mod sampling;

use retake::{Replay, Result};
use retake_formats::Importer;
use retake_inspect::Inspector;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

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

fn open(bytes: Vec<u8>) -> Inspector {
    Inspector::new(Replay::from_bytes(bytes).unwrap())
}

/// Has time for anything.
fn patient() -> bool {
    false
}

/// Has time for nothing, so each answer is the least that makes progress.
fn hurried() -> bool {
    true
}

fn parse<Query: DeserializeOwned>(query: Value) -> Query {
    serde_json::from_value(query).unwrap()
}

/// Through text, as the page gets it.
fn sent(answer: Result<impl Serialize>) -> Value {
    serde_json::from_str(&serde_json::to_string(&answer.unwrap()).unwrap()).unwrap()
}
