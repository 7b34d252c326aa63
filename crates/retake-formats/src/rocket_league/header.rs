//! What a match says about itself: metadata, players and goals.

use std::collections::BTreeMap;

use boxcars::{HeaderProp, Replay};
use retake::{Definition, Entity, Field, Meta, Type, Value};
use serde_json::{Map, Value as Json, json};

use super::view;

type Entries = [(String, HeaderProp)];

fn get<'a>(entries: &'a Entries, key: &str) -> Option<&'a HeaderProp> {
    entries.iter().find(|(name, _)| name == key).map(|(_, value)| value)
}

fn text<'a>(entries: &'a Entries, key: &str) -> Option<&'a str> {
    get(entries, key)?.as_string()
}

fn index(entries: &Entries, key: &str) -> Option<u64> {
    get(entries, key)?.as_i32()?.try_into().ok()
}

fn rows<'a>(replay: &'a Replay, key: &str) -> &'a [Vec<(String, HeaderProp)>] {
    get(&replay.properties, key).and_then(HeaderProp::as_array).map_or(&[], Vec::as_slice)
}

pub(super) fn tick_rate(replay: &Replay) -> f32 {
    let given = get(&replay.properties, "RecordFPS").and_then(HeaderProp::as_float);
    given.filter(|rate| (1e-3..=1e6).contains(rate)).unwrap_or(30.0)
}

/// The names and teams on the final scoreboard.
pub(super) fn players(replay: &Replay) -> impl Iterator<Item = (&str, Option<u64>)> {
    rows(replay, "PlayerStats")
        .iter()
        .filter_map(|row| Some((text(row, "Name")?, index(row, "Team"))))
}

/// Every header property under its own name, the file's versions, and the keys that tools know.
pub(super) fn metadata(replay: &Replay) -> Map<String, Json> {
    let header = &replay.properties[..];
    let mut meta = object(header);
    let file = json!({
        "major_version": replay.major_version,
        "minor_version": replay.minor_version,
        "net_version": replay.net_version,
        "game_type": replay.game_type,
        "levels": replay.levels,
        "tick_marks": replay.tick_marks,
    });
    meta.insert("rocket_league".into(), file);
    meta.insert(Meta::VIEW.into(), view::describe(text(header, "MapName").unwrap_or_default()));

    let owned = |key| text(header, key).map(str::to_owned);
    let build_id = || Some(get(header, "BuildID")?.as_i32()?.to_string());
    let fixed = [
        (Meta::ID, owned("Id")),
        (Meta::TITLE, owned("ReplayName").or_else(|| owned("MapName"))),
        (Meta::AUTHOR, owned("PlayerName")),
        (Meta::BUILD, owned("BuildVersion").or_else(build_id)),
        (Meta::START_TIME, text(header, "Date").and_then(start_time)),
    ];
    meta.extend(fixed.into_iter().filter_map(|(key, value)| Some((key.into(), value?.into()))));
    meta
}

/// A name that is given more than once holds the items of an array, and becomes a list.
fn object(entries: &Entries) -> Map<String, Json> {
    let mut by_name = BTreeMap::<_, Vec<_>>::new();
    for (name, value) in entries {
        by_name.entry(name).or_default().push(match value {
            HeaderProp::Array(rows) => rows.iter().map(|row| object(row)).collect(),
            HeaderProp::Struct { name, fields } => json!({"name": name, "fields": object(fields)}),
            plain => json!(plain),
        });
    }
    let merge = |values| <[Json; 1]>::try_from(values).map_or_else(Json::Array, |[only]| only);
    by_name.into_iter().map(|(name, values)| (name.clone(), merge(values))).collect()
}

/// Reads `2019-12-15 11-49-21` or the older `2015-07-08:20-05`. Both are in an unknown time zone.
fn start_time(date: &str) -> Option<String> {
    let parts = date.split(['-', ' ', ':']).map(|part| part.parse::<u16>().ok());
    let mut parts = parts.take(7).collect::<Option<Vec<_>>>()?;
    if parts.len() == 5 {
        parts.push(0);
    }
    let [year @ ..=9999, month @ 1..=12, day @ 1..=31, hour @ ..24, minute @ ..60, second @ ..60] =
        parts[..]
    else {
        return None;
    };
    Some(format!("{year:04}-{month:02}-{day:02}T{hour:02}:{minute:02}:{second:02}"))
}

/// A goal, as the header lists it.
pub(super) struct Goal<'a> {
    pub player: &'a str,
    pub team: Option<u64>,
}

impl<'a> Goal<'a> {
    pub const NAME: &'static str = "Goal";

    pub fn definition() -> Definition {
        let fields = [
            Field::new("player", Type::String),
            Field::new("team", Type::U64).optional(),
            Field::new("scorer", Type::Entity),
        ];
        Definition::new(Self::NAME, fields)
    }

    /// A goal that lies outside the match's frames goes to the nearest.
    pub fn by_tick(replay: &'a Replay, frames: usize) -> BTreeMap<u64, Vec<Self>> {
        let mut goals = BTreeMap::<_, Vec<_>>::new();
        for row in rows(replay, "Goals") {
            let tick = index(row, "frame").unwrap_or(0).min(frames.saturating_sub(1) as u64);
            let player = text(row, "PlayerName").unwrap_or_default();
            goals.entry(tick).or_default().push(Self { player, team: index(row, "PlayerTeam") });
        }
        goals
    }

    pub fn value(&self, scorer: Option<Entity>) -> Value {
        Value::fields([
            ("player", Value::from(self.player)),
            ("team", self.team.into()),
            ("scorer", scorer.into()),
        ])
    }
}
