//! Finds the first value that differs. All is by name and as JSON has it, so schemas need not match.

use std::collections::BTreeSet;

use retake::{Change, Entity, Event, Frame, Value, World};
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
        let (mut entered, mut left) = (BTreeSet::new(), BTreeSet::new());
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
    (if equal { None } else { in_worlds(worlds) }).or_else(|| in_values("", frames.map(rest)))
}

fn in_worlds(worlds: [&World; 2]) -> Found {
    let ids = worlds.iter().flat_map(|world| world.entities().map(|info| info.id));
    let in_entity = |entity: Entity| {
        let found = match worlds.map(|world| describe(world, entity)) {
            [Some(a), Some(b)] => a.into_iter().zip(b).find_map(|pair| in_values("", pair.into())),
            sides => in_values("exists", sides.map(|side| side.is_some().into())),
        };
        found.map(|found| Box::new(Difference { entity: Some(entity.id()), ..*found }))
    };
    let gone = |world: &World| {
        let keys = world.gone_keys();
        keys.map(|(key, audience)| {
            Value::List(vec![key.home.into(), (*key.name).into(), audience.name().into()])
        })
        .collect()
    };
    let found = BTreeSet::from_iter(ids).into_iter().find_map(in_entity);
    found.or_else(|| in_values("gone_keys", worlds.map(gone)))
}

/// What an entity is, and its components.
fn describe(world: &World, entity: Entity) -> Option<[Value; 2]> {
    let info = world.info(entity)?;
    let key = info.key.as_ref();
    let identity = Value::fields([
        ("template", Value::from(&*info.template)),
        ("parent", info.parent.into()),
        ("owner", info.owner.into()),
        ("key", key.map(|key| &*key.name).into()),
        ("key_parent", key.and_then(|key| key.home).into()),
        ("audience", info.audience.name().into()),
    ]);
    Some([identity, Value::fields(world.rows(entity).map(|row| (row.name(), row.to_value())))])
}

pub(super) fn in_values(path: &str, values: [Value; 2]) -> Found {
    if values[0] == values[1] {
        return None;
    }
    let [recorded, rerun] = values.map(|value| plain(&value).unwrap_or(value));
    descend(path.to_owned(), &recorded, &rerun)
}

fn descend(field: String, recorded: &Value, rerun: &Value) -> Found {
    let here = |field, recorded: Option<&Value>, rerun: Option<&Value>| {
        let [recorded, rerun] = [recorded, rerun].map(|side| side.cloned().unwrap_or_default());
        Some(Box::new(Difference { entity: None, field, recorded, rerun }))
    };
    let within = |field, sides| match sides {
        (Some(a), Some(b)) => descend(field, a, b),
        (a, b) => here(field, a, b),
    };
    match (recorded, rerun) {
        _ if recorded == rerun => None,
        (Value::Struct(a), Value::Struct(b)) => b.iter().chain(a).find_map(|(name, _)| {
            let dot = if field.is_empty() { "" } else { "." };
            within(format!("{field}{dot}{name}"), (recorded.get(name), rerun.get(name)))
        }),
        (Value::List(a), Value::List(b)) => (0..a.len().max(b.len()))
            .find_map(|index| within(format!("{field}[{index}]"), (a.get(index), b.get(index)))),
        // Some JSON tools write 3.0 as 3.
        (Value::F64(x), whole @ Value::I64(_)) | (whole @ Value::I64(_), Value::F64(x))
            if whole.to_f64().is_ok_and(|whole| whole == *x) =>
        {
            None
        }
        _ => here(field, Some(recorded), Some(rerun)),
    }
}
