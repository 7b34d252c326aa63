//! Finds where two replays part.

use std::collections::BTreeSet;

use retake::{Change, Entity, EntityInfo, Frame, Player, Replay, Row, Value, World};

use crate::Result;
use crate::jsonl::{self, seconds};

/// What differs, and how each side has it.
struct Mismatch {
    entity: Option<Entity>,
    field: String,
    values: [Value; 2],
}

/// The first difference between the frames of two replays, as `retake diff` prints it.
///
/// Everything is compared by name and as it would be written in JSON, so the schemas need not
/// match. Metadata and attachments are not compared. `progress` is told each frame's number.
pub fn diff(replays: [&Replay; 2], mut progress: impl FnMut(u64)) -> Result<Option<Value>> {
    let mut players = replays.map(Player::untyped);
    for number in 0.. {
        progress(number);
        let [a, b] = &mut players;
        let frames = [a.step().map_err(side("A"))?, b.step().map_err(side("B"))?];
        let ticks = frames.map(|frame| frame.map(Frame::tick));
        let Some(tick) = ticks.into_iter().flatten().min() else { break };
        let mismatch = match frames {
            [Some(a), Some(b)] if a.tick() == b.tick() => in_frames([a, b]),
            _ => Some(in_lone_frame(&mut players, tick, ticks.map(|each| each == Some(tick)))?),
        };
        if let Some(Mismatch { entity, field, values: [a, b] }) = mismatch {
            let entries = [
                ("tick", tick.into()),
                ("entity", entity.into()),
                ("field", field.into()),
                ("a", a),
                ("b", b),
            ];
            return Ok(Some(Value::fields(entries)));
        }
    }
    Ok(None)
}

fn side(name: &str) -> impl Fn(retake::Error) -> crate::Error {
    move |error| crate::Error::from(error).at(format_args!("replay {name}"))
}

/// Only one side has a frame at `tick`. What that changes says more than its being there.
fn in_lone_frame(players: &mut [Player; 2], tick: u64, has_frame: [bool; 2]) -> Result<Mismatch> {
    let lone = Mismatch { entity: None, field: "frame".into(), values: has_frame.map(Value::from) };
    let other = &mut players[usize::from(has_frame[0])];
    let covers =
        |replay: &Replay| replay.first_tick() <= Some(tick) && Some(tick) <= replay.last_tick();
    if !covers(other.replay()) {
        return Ok(lone);
    }
    other.seek_tick(tick)?;
    let worlds = players.each_ref().map(Player::world);
    let entities = worlds.iter().flat_map(|world| world.entities().map(|info| info.id)).collect();
    Ok(in_worlds(worlds, entities).unwrap_or(lone))
}

fn in_frames(frames: [Frame<'_>; 2]) -> Option<Mismatch> {
    // The worlds were the same a frame ago, so only what changed can differ.
    let changes = || frames.into_iter().flat_map(|frame| frame.changes().iter());
    let ids = |entities: &[Entity]| entities.iter().copied().collect::<Value>();
    let rest = |frame: Frame<'_>| {
        let by_view = frame
            .changes()
            .iter()
            .filter(|change| matches!(change, Change::Entered(_) | Change::Left(_)));
        Value::fields([
            ("time", seconds(frame.time())),
            ("events", frame.events().iter().map(jsonl::event).collect()),
            ("teleport", ids(frame.teleported())),
            ("stale", ids(frame.stale())),
            ("gap", frame.follows_gap().into()),
            ("enter_or_leave", by_view.filter_map(subject).collect()),
        ])
    };
    let gone = |frame: Frame<'_>| {
        let keys = frame.world().gone_keys();
        keys.map(|(key, audience)| {
            Value::List(vec![key.home.into(), (*key.name).into(), audience.name().into()])
        })
        .collect()
    };
    let keys_changed = changes().any(|change| subject(change).is_none());
    in_worlds(frames.map(Frame::world), changes().filter_map(subject).collect())
        .or_else(|| in_values("", frames.map(rest).each_ref()))
        .or_else(|| keys_changed.then(|| in_values("gone_keys", frames.map(gone).each_ref()))?)
}

fn subject(change: Change<'_>) -> Option<Entity> {
    match change {
        Change::Spawned(info)
        | Change::Entered(info)
        | Change::Left(info)
        | Change::Despawned(info) => Some(info.id),
        Change::Relinked { new, .. } => Some(new.id),
        Change::Added { entity, .. }
        | Change::Changed { entity, .. }
        | Change::Removed { entity, .. } => Some(entity),
        _ => None,
    }
}

fn in_worlds(worlds: [&World; 2], entities: BTreeSet<Entity>) -> Option<Mismatch> {
    let describe = |info: &EntityInfo| {
        let key = info.key.as_ref();
        Value::fields([
            ("template", (*info.template).into()),
            ("parent", info.parent.into()),
            ("owner", info.owner.into()),
            ("key", key.map(|key| &*key.name).into()),
            ("key_parent", key.and_then(|key| key.home).into()),
            ("audience", Value::from(info.audience.name())),
        ])
    };
    entities.into_iter().find_map(|entity| {
        let mismatch = match worlds.map(|world| world.info(entity)) {
            [Some(a), Some(b)] if a != b => in_values("", [a, b].map(describe).each_ref()),
            [Some(_), Some(_)] => {
                let components = |world: &World| {
                    Value::fields(world.rows(entity).map(|row: Row| (row.name(), row.to_value())))
                };
                in_values("", worlds.map(components).each_ref())
            }
            infos => in_values("exists", infos.map(|info| Value::from(info.is_some())).each_ref()),
        };
        Some(Mismatch { entity: Some(entity), ..mismatch? })
    })
}

/// Follows structs down to the field that differs. Their order does not count.
fn in_values(path: &str, values: [&Value; 2]) -> Option<Mismatch> {
    let here =
        || Mismatch { entity: None, field: path.to_owned(), values: values.map(Value::clone) };
    let [Value::Struct(a), Value::Struct(b)] = values else { return (!same(values)).then(here) };
    let only_in_b = b.iter().filter(|(name, _)| values[0].get(name).is_none());
    a.iter().chain(only_in_b).find_map(|(name, _)| {
        let path = || if path.is_empty() { name.clone() } else { format!("{path}.{name}") };
        match values.map(|value| value.get(name)) {
            [Some(a), Some(b)] => (!same([a, b])).then(|| in_values(&path(), [a, b]))?,
            sides => Some(Mismatch {
                entity: None,
                field: path(),
                values: sides.map(|side| side.cloned().into()),
            }),
        }
    })
}

fn same([a, b]: [&Value; 2]) -> bool {
    // Through text, so that an `f32` equals the `f64` with its digits, and NaN equals itself.
    let json = |value: &Value| serde_json::from_str::<serde_json::Value>(&value.to_string()).ok();
    a == b || json(a) == json(b)
}
