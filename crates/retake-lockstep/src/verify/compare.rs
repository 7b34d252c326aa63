//! What of a frame a rerun is held to, and how a verdict gives what differs.

use std::collections::BTreeSet;

use retake::{Change, Comparison, Event, Frame, Mismatch, Value};
use serde::Serialize;

use crate::Difference;
use crate::layout::is_ours;

pub(super) type Found = Option<Box<Difference>>;

/// A value as it reads back from JSON, so that a verdict is the same after crossing a pipe.
pub(super) fn plain(value: &impl Serialize) -> serde_json::Result<Value> {
    serde_json::from_str(&serde_json::to_string(value)?)
}

/// With `same_schema`, worlds whose bits are equal need no closer look.
pub(super) fn in_frames(frames: [Frame<'_>; 2], same_schema: bool) -> Found {
    let worlds = frames.map(Frame::world);
    let equal = same_schema && worlds[0] == worlds[1];
    // `retake-abilities` adds these to rules that stay the same, so an older state track lacks them.
    let is_newer = |name: &str| {
        name.starts_with("abilities:LastCues") && worlds[0].schema().event(name).is_err()
    };
    let is_compared = |event: &&Event| !is_ours(event.name()) && !is_newer(event.name());
    let rest = |frame: Frame<'_>| {
        let events = frame.events().iter().filter(is_compared).map(|event| {
            Value::fields([
                ("name", event.name().into()),
                ("subject", event.subject().into()),
                ("subject_audience", event.subject_audience().name().into()),
                ("subject_owner", event.subject_owner().into()),
                ("late", (event.tick() - event.origin_tick()).into()),
                ("fields", event.row().to_value()),
            ])
        });
        // The worlds are the same whether an entity was despawned or only left the view.
        let mut entered = BTreeSet::new();
        let mut left = BTreeSet::new();
        for change in frame.changes().iter() {
            match change {
                Change::Entered(info) => _ = entered.insert(info.id),
                Change::Left(info) => _ = left.insert(info.id),
                _ => {}
            }
        }
        Value::fields([
            ("events", events.collect::<Value>()),
            ("teleport", frame.teleported().iter().copied().collect()),
            ("stale", frame.stale().iter().copied().collect()),
            ("enter", entered.into_iter().collect()),
            ("leave", left.into_iter().collect()),
        ])
    };
    let [recorded, rerun] = worlds;
    let in_worlds = if equal { None } else { Comparison::new().worlds([rerun, recorded]) };
    in_worlds.map(difference).or_else(|| in_values("", frames.map(rest)))
}

pub(super) fn in_values(name: &str, [recorded, rerun]: [Value; 2]) -> Found {
    Some(difference(Comparison::new().values([&rerun, &recorded])?.within(name)))
}

/// The rerun is the first side, so that fields are taken in the rules' order and not in a file's.
fn difference(Mismatch { entity, field, values, .. }: Mismatch) -> Box<Difference> {
    let values = values.map(Option::unwrap_or_default);
    let [rerun, recorded] = values.map(|value| plain(&value).unwrap_or(value));
    Box::new(Difference { entity: entity.map(|entity| entity.id()), field, recorded, rerun })
}
