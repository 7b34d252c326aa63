//! What is known of a replay without decoding it.

use retake::{Meta, Value};
use serde::Deserialize;
use serde_json::json;

use crate::inspector::Inspector;
use crate::outline::Outliner;
use crate::point::seconds;
use crate::scene::Staging;

impl Inspector {
    /// The length, metadata and names of events, and how to stage the scene. It decodes no frame.
    pub fn summary(&self) -> serde_json::Value {
        let replay = self.replay();
        let meta = replay.meta();
        let schema = replay.schema();
        let mut outliner = Outliner::new();
        let outlined = meta
            .iter()
            .map(|(key, json)| outliner.node(key, &Value::deserialize(json).unwrap_or_default()));
        json!({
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
            "stage": Staging::of(replay).describe(),
        })
    }
}
