//! What is known of a replay without decoding it.

use axum::Json;
use retake::{Meta, Value};
use serde::Deserialize;
use serde_json::json;

use super::decoder::Job;
use super::outline::Outliner;
use super::point::seconds;
use super::refusal::Refusal;
use super::scene::Staging;

#[derive(Deserialize)]
pub(super) struct Ask {}

pub(super) fn get(job: &Job, _: Ask) -> Result<Json<serde_json::Value>, Refusal> {
    let replay = job.replay();
    let (meta, schema, staging) = (replay.meta(), replay.schema(), Staging::of(replay));
    let mut outliner = Outliner::new();
    let outlined = meta
        .iter()
        .map(|(key, json)| outliner.node(key, &Value::deserialize(json).unwrap_or_default()));
    Ok(Json(json!({
        "title": meta.text(Meta::TITLE),
        "players": meta.players(),
        "meta": outlined.collect::<Vec<_>>(),
        "complete": replay.is_complete(),
        "bytes": replay.bytes(),
        "frames": replay.frames(),
        "firstTick": replay.first_tick().unwrap_or(0),
        "lastTick": replay.last_tick().unwrap_or(0),
        "duration": seconds(replay.duration()),
        "tickRate": schema.tick_rate(),
        "events": schema.events().map(|event| &event.name).collect::<Vec<_>>(),
        "damage": replay.damage().iter().map(ToString::to_string).collect::<Vec<_>>(),
        "stage": staging.describe(),
    })))
}
