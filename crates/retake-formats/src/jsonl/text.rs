//! Writes the members of a line.

use std::borrow::Borrow;
use std::collections::BTreeMap;
use std::io::{self, Write};

use retake::{Audience, Entity, EntityInfo, Event, Frame, Key, Replay, Row, Value};
use serde::Serialize;

use super::edits::{Edits, Set};
use super::mirror::Unimplied;
use super::outline::Outline;
use super::quoting::Quoting;
use super::shapes::{VERSION, audience, key_parent, late, object, seconds};
use super::structure::LifecycleChange;
use crate::Result;

pub(super) type MetaKeys = BTreeMap<String, serde_json::Value>;

/// Writes lines an entry at a time, as one may hold a million entities.
pub(super) struct Text<W> {
    pub out: W,
    /// Whether the line has begun.
    pub open: bool,
    pub quoting: Quoting,
}

impl<W: Write> Text<W> {
    pub fn header(&mut self, replay: &Replay) -> Result<()> {
        self.member("retake", Some(VERSION))?;
        for (key, value) in replay.schema().to_value().to_fields()? {
            self.member(key, Some(value))?;
        }
        Ok(())
    }

    /// Begins a frame's line, as far as its [edits](Self::edits).
    pub fn begin_frame(
        &mut self,
        frame: &Outline<impl Borrow<EntityInfo>>,
        tick_rate: f64,
    ) -> io::Result<()> {
        let default_micros = (frame.tick as f64 * 1e6 / tick_rate).round() as u128;
        self.member("tick", Some(frame.tick))?;
        self.member(
            "time",
            (frame.time.as_micros() != default_micros).then(|| seconds(frame.time)),
        )?;
        self.member("gap", frame.follows_gap.then_some(true))?;
        for (key, lifecycle) in
            [("spawn", LifecycleChange::Existence), ("enter", LifecycleChange::View)]
        {
            let arrivals = frame.arrivals.iter().filter(|(_, each)| *each == lifecycle);
            self.list(key, arrivals.map(|(info, _)| arrival(info.borrow())))?;
        }
        Ok(())
    }

    /// Writes the bulk of a line, which depends on no other frame.
    pub fn edits(&mut self, frame: Frame<'_>) -> io::Result<()> {
        let edits = Edits::of(frame);
        self.list("set", edits.set.chunk_by(|a, b| a.0 == b.0).map(set))?;
        self.list("remove", edits.remove.chunk_by(|a, b| a.0 == b.0).map(remove))?;
        self.ids("teleport", frame.teleported())?;
        self.ids("stale", frame.stale())
    }

    /// Writes what follows the edits, but for the metadata.
    pub fn finish_frame<I>(&mut self, frame: &Outline<I>, unimplied: &Unimplied) -> io::Result<()> {
        self.ids("despawn", &frame.despawn)?;
        self.ids("leave", &frame.leave)?;
        for (name, gone) in [("gone_keys", true), ("restored_keys", false)] {
            let keys = unimplied.keys.iter().filter(|(_, each)| each.is_some() == gone);
            self.list(name, keys.map(|(key, each)| key_entry(key, each.unwrap_or_default())))?;
        }
        let [public, hidden] = unimplied.used_ids.map(|highest| highest.map(Value::from));
        if public.is_some() || hidden.is_some() {
            self.member("used_ids", Some(object([("public", public), ("hidden", hidden)])))?;
        }
        self.list("gone", unimplied.gone.iter().map(arrival))?;
        self.list(
            "events",
            frame.events.iter().zip(&unimplied.subjects).map(|(each, &given)| event(each, given)),
        )
    }

    fn ids(&mut self, key: &str, ids: &[Entity]) -> io::Result<()> {
        self.list(key, ids.iter().map(|&id| id.into()))
    }

    fn key(&mut self, key: &str) -> io::Result<()> {
        let before = if std::mem::replace(&mut self.open, true) { ',' } else { '{' };
        write!(self.out, "{before}\"{key}\":")
    }

    fn member(&mut self, key: &str, value: Option<impl Serialize>) -> io::Result<()> {
        let Some(value) = value else { return Ok(()) };
        self.key(key)?;
        Ok(value.serialize(&mut self.quoting.serializer(&mut self.out))?)
    }

    /// Writes a list, unless it would be empty.
    fn list(&mut self, key: &str, items: impl Iterator<Item = Value>) -> io::Result<()> {
        let mut items = items.peekable();
        if items.peek().is_some() {
            self.key(key)?;
            serde::Serializer::collect_seq(&mut self.quoting.serializer(&mut self.out), items)?;
        }
        Ok(())
    }

    pub fn end_line(&mut self, meta: &MetaKeys) -> io::Result<()> {
        self.member("meta", Some(meta).filter(|meta| !meta.is_empty()))?;
        self.open = false;
        self.out.write_all(b"}\n")
    }
}

/// An entry of `set`, from the parts of one entity.
fn set(parts: &[(Entity, Set<'_>)]) -> Value {
    let relink = parts.iter().find_map(|(_, part)| part.relink());
    let relink = relink.as_ref();
    let rows = parts.iter().filter_map(|(_, part)| {
        let &Set::Row { old, new } = part else { return None };
        let fields = old.map_or_else(|| new.to_value(), |old| new.changed_since(old));
        Some((new.name(), marked(fields, new)))
    });
    let has_rows = parts.len() > usize::from(relink.is_some());
    object([
        ("id", Some(parts[0].0.into())),
        ("parent", relink.and_then(|each| each.parent).map(Value::from)),
        ("owner", relink.and_then(|each| each.owner).map(Value::from)),
        ("audience", relink.and_then(|each| each.audience).map(|each| each.name().into())),
        ("components", has_rows.then(|| Value::fields(rows))),
    ])
}

fn remove(names: &[(Entity, &str)]) -> Value {
    let components = names.iter().map(|(_, name)| *name).collect();
    Value::fields([("id", Value::from(names[0].0)), ("components", components)])
}

fn event(event: &Event, with_audience: bool) -> Value {
    object([
        ("name", Some(event.name().into())),
        ("subject", event.subject().map(Value::from)),
        ("subject_audience", with_audience.then(|| event.subject_audience().name().into())),
        ("subject_owner", event.subject_owner().filter(|_| with_audience).map(Value::from)),
        ("late", late(event)),
        ("fields", Some(marked(event.row().to_value(), event.row()))),
    ])
}

/// Adds to some `fields` of a row the mark that others are withheld.
fn marked(mut fields: Value, row: Row<'_>) -> Value {
    if let (Value::Struct(fields), Some(audience)) = (&mut fields, row.withheld()) {
        fields.push((Value::WITHHELD.to_owned(), audience.name().into()));
    }
    fields
}

fn arrival(arrival: &EntityInfo) -> Value {
    object([
        ("id", Some(arrival.id.into())),
        ("template", Some((*arrival.template).into())),
        ("parent", arrival.parent.map(Value::from)),
        ("owner", arrival.owner.map(Value::from)),
        ("key", arrival.key.as_ref().map(|key| (*key.name).into())),
        ("key_parent", key_parent(arrival.key.as_ref(), arrival.parent)),
        ("audience", audience(arrival.audience)),
    ])
}

fn key_entry(key: &Key, seen_by: Audience) -> Value {
    object([
        ("key", Some((*key.name).into())),
        ("key_parent", key.home.map(Value::from)),
        ("audience", audience(seen_by)),
    ])
}
