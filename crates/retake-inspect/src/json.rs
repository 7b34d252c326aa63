//! Worlds and events as JSON, for scripts to read.

use std::fmt::{self, Display};
use std::time::Duration;

use retake::{Audience, EntityInfo, Event, Frame, Value, World};
use serde::{Serialize, Serializer};

/// The whole world at a frame, as `retake state` prints it. Withheld fields are absent.
///
/// It serialises one entity at a time, so a large world takes little more memory.
pub fn state_json(frame: Frame<'_>) -> impl Serialize + Display {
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
    let key = info.key.as_ref();
    let mut fields = vec![
        ("id", Value::from(info.id)),
        ("template", (*info.template).into()),
        ("parent", info.parent.into()),
        ("owner", info.owner.into()),
        ("key", key.map(|key| &*key.name).into()),
    ];
    if let Some(key) = key.filter(|key| key.home != info.parent) {
        fields.push(("key_parent", key.home.into()));
    }
    if info.audience != Audience::All {
        fields.push(("audience", info.audience.name().into()));
    }
    let components = world.rows(info.id).map(|row| (row.name(), row.to_value()));
    fields.push(("components", Value::fields(components)));
    Value::fields(fields)
}

/// An event, as `retake events` prints it. Withheld fields are absent.
pub fn event_json(event: &Event) -> Value {
    let mut fields = vec![
        ("tick", Value::from(event.tick())),
        ("time", seconds(event.time())),
        ("name", event.name().into()),
    ];
    if let Some(subject) = event.subject() {
        fields.push(("subject", subject.into()));
    }
    if event.origin_tick() < event.tick() {
        fields.push(("late", (event.tick() - event.origin_tick()).into()));
    }
    fields.push(("fields", event.row().to_value()));
    Value::fields(fields)
}

/// It prints as the exact decimal.
pub(crate) fn seconds(time: Duration) -> Value {
    Value::F64(time.as_micros() as f64 / 1e6)
}
