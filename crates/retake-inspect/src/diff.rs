//! Finds where two replays part.

use std::collections::BTreeSet;

use retake::{Change, Comparison, Entity, Frame, Mismatch, Player, Replay, Result, Value};

use crate::json::{event_json, seconds};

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
            _ => in_lone_frame(&mut players, tick, ticks.map(|each| each == Some(tick)))?,
        };
        if let Some(Mismatch { entity, field, values, .. }) = mismatch {
            let [a, b] = values.map(Option::unwrap_or_default);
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

fn comparison() -> Comparison {
    Comparison::new().whole_fields().strict_numbers()
}

fn side(name: &str) -> impl Fn(retake::Error) -> retake::Error {
    move |error| error.at(format_args!("replay {name}"))
}

/// Only one side has a frame at `tick`. What that changes says more than its being there.
fn in_lone_frame(
    players: &mut [Player; 2],
    tick: u64,
    has_frame: [bool; 2],
) -> Result<Option<Mismatch>> {
    let presence = has_frame.map(|has_frame| Value::fields([("frame", has_frame)]));
    let lone = comparison().values(presence.each_ref());
    let other = &mut players[usize::from(has_frame[0])];
    let covers =
        |replay: &Replay| replay.first_tick() <= Some(tick) && Some(tick) <= replay.last_tick();
    if !covers(other.replay()) {
        return Ok(lone);
    }
    other.seek_tick(tick)?;
    let worlds = players.each_ref().map(Player::world);
    Ok(comparison().worlds(worlds).filter(|found| found.entity.is_some()).or(lone))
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
            ("events", frame.events().iter().map(event_json).collect()),
            ("teleport", ids(frame.teleported())),
            ("stale", ids(frame.stale())),
            ("gap", frame.follows_gap().into()),
            ("enter_or_leave", by_view.filter_map(subject).collect()),
        ])
    };
    let keys_changed = changes().any(|change| subject(change).is_none());
    let worlds = frames.map(Frame::world);
    let changed: BTreeSet<Entity> = changes().filter_map(subject).collect();
    let in_entities = changed.into_iter().find_map(|entity| comparison().entity(worlds, entity));
    in_entities
        .or_else(|| comparison().values(frames.map(rest).each_ref()))
        .or_else(|| keys_changed.then(|| comparison().gone_keys(worlds))?)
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
