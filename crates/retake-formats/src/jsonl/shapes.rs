//! The small parts of a line.

use std::time::Duration;

use retake::{Audience, Entity, Event, Key, Value};

/// The header's `retake` key.
pub(super) const VERSION: u64 = 1;

/// An object of the entries that have a value.
pub(super) fn object<const N: usize>(entries: [(&str, Option<Value>); N]) -> Value {
    Value::fields(entries.into_iter().filter_map(|(key, value)| Some((key, value?))))
}

/// One division gives the double nearest to the decimal, which then prints as that decimal.
pub(super) fn seconds(time: Duration) -> Value {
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
