//! What is known of a replay without decoding it.

use retake::{Meta, Participant, Value};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::events::is_internal;
use crate::inspector::Inspector;
use crate::outline::Outliner;
use crate::point::seconds;
use crate::scene::{Staging, caption};

/// A participant, with the owner as text, since JavaScript would round a 64-bit number.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct ListedPlayer {
    owner: String,
    name: String,
    team: Option<u64>,
}

impl ListedPlayer {
    pub fn of(player: &Participant) -> Self {
        Self { owner: player.owner.to_string(), name: caption(&player.name), team: player.team }
    }
}

impl Inspector {
    /// The length, metadata and names of events, and how to stage the scene. It decodes no frame.
    pub fn summary(&self) -> serde_json::Value {
        self.make_room();
        let replay = self.replay();
        let meta = replay.meta();
        let schema = replay.schema();
        let mut outliner = Outliner::new();
        let outlined = meta
            .iter()
            .map(|(key, json)| outliner.node(key, &Value::deserialize(json).unwrap_or_default()));
        let players = |meta: &Meta| Vec::from_iter(meta.players().iter().map(ListedPlayer::of));
        let events = || schema.events().map(|event| event.name.as_str());
        json!({
            "title": meta.text(Meta::TITLE),
            "players": players(meta),
            "firstPlayers": players(replay.initial_meta()),
            "meta": outlined.collect::<Vec<_>>(),
            "complete": replay.is_complete(),
            "cutShort": meta.get(Meta::CUT_SHORT).is_some_and(|it| it == true),
            "bytes": replay.bytes(),
            "frames": replay.frames(),
            "firstTick": replay.first_tick().unwrap_or(0),
            "lastTick": replay.last_tick().unwrap_or(0),
            "duration": seconds(replay.duration()),
            "tickRate": schema.tick_rate(),
            "events": events().collect::<Vec<_>>(),
            "internalEvents": events().filter(|name| is_internal(name)).collect::<Vec<_>>(),
            "damage": replay.damage().iter().map(ToString::to_string).collect::<Vec<_>>(),
            "stage": Staging::of(replay).describe(),
        })
    }
}
