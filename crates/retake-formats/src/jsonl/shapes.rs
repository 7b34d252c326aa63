//! Worlds and events as JSON, for scripts to read.

use std::fmt::{self, Display};
use std::time::Duration;

use retake::{Audience, Entity, EntityInfo, Event, Frame, Key, Value, World};
use serde::{Serialize, Serializer};

/// The whole world at a frame, as `retake state` prints it. Withheld fields are absent.
///
/// It serialises one entity at a time, so a large world takes little more memory.
pub fn state(frame: Frame<'_>) -> impl Serialize + Display {
    WorldJson {
        tick: frame.tick(),
        time: seconds(frame.time()),
        entities: EntitiesJson(frame.world()),
    }
}

#[derive(Serialize)]
struct WorldJson<'a> {
    tick: u64,
    time: Value,
    entities: EntitiesJson<'a>,
}

struct EntitiesJson<'a>(&'a World);

impl Display for WorldJson<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&serde_json::to_string(self).map_err(|_| fmt::Error)?)
    }
}

impl Serialize for EntitiesJson<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.collect_seq(self.0.entities().map(|info| entity(self.0, info)))
    }
}

fn entity(world: &World, info: &EntityInfo) -> Value {
    let components = world.rows(info.id).map(|row| (row.name(), row.to_value()));
    object([
        ("id", Some(info.id.into())),
        ("template", Some((*info.template).into())),
        ("parent", Some(info.parent.into())),
        ("owner", Some(info.owner.into())),
        ("key", Some(info.key.as_ref().map(|key| &*key.name).into())),
        ("key_parent", key_parent(info.key.as_ref(), info.parent)),
        ("audience", audience(info.audience)),
        ("components", Some(Value::fields(components))),
    ])
}

/// An event, as `retake events` prints it. Withheld fields are absent.
pub fn event(event: &Event) -> Value {
    object([
        ("tick", Some(event.tick().into())),
        ("time", Some(seconds(event.time()))),
        ("name", Some(event.name().into())),
        ("subject", event.subject().map(Value::from)),
        ("late", late(event)),
        ("fields", Some(event.row().to_value())),
    ])
}

/// An object of the entries that have a value.
pub(super) fn object<const N: usize>(entries: [(&str, Option<Value>); N]) -> Value {
    Value::fields(entries.into_iter().filter_map(|(key, value)| Some((key, value?))))
}

/// One division gives the double nearest to the decimal, which then prints as that decimal.
pub(crate) fn seconds(time: Duration) -> Value {
    Value::F64(time.as_micros() as f64 / 1e6)
}

/// The ticks by which an event came after its own, if any.
pub(super) fn late(event: &Event) -> Option<Value> {
    (event.origin_tick() < event.tick()).then(|| (event.tick() - event.origin_tick()).into())
}

pub(super) fn audience(audience: Audience) -> Option<Value> {
    (audience != Audience::All).then(|| audience.name().into())
}

pub(super) fn key_parent(key: Option<&Key>, parent: Option<Entity>) -> Option<Value> {
    key.filter(|key| key.home != parent).map(|key| key.home.into())
}
