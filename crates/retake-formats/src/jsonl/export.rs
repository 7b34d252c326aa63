//! A replay to text, one frame at a time.

use std::collections::BTreeMap;
use std::fmt;
use std::io::{self, BufWriter, Write};

use retake::{Audience, Entity, EntityInfo, Event, Frame, Key, Meta, Player, Replay, Row, Value};
use serde::Serialize;

use super::edits::{Edits, Set};
use super::mirror::{Mirror, Unimplied};
use super::shapes::{VERSION, audience, key_parent, late, object, seconds};
use super::structure::LifecycleChange;
use crate::Result;
use crate::damage::{DamageReport, skip_damage};

type MetaKeys = BTreeMap<String, serde_json::Value>;

/// Writes a replay as JSON Lines. Importing them gives the same frames.
#[must_use]
pub struct Exporter<'a> {
    progress: Box<dyn FnMut(u64, u64) + 'a>,
    on_damage: Option<DamageReport<'a>>,
}

impl fmt::Debug for Exporter<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Exporter")
            .field("skips_damage", &self.on_damage.is_some())
            .finish_non_exhaustive()
    }
}

impl Default for Exporter<'_> {
    fn default() -> Self {
        Self { progress: Box::new(|_, _| {}), on_damage: None }
    }
}

impl<'a> Exporter<'a> {
    /// Makes an exporter that fails on damage.
    pub fn new() -> Self {
        Self::default()
    }

    /// Reports the frames done and their total.
    pub fn progress(self, progress: impl FnMut(u64, u64) + 'a) -> Self {
        Self { progress: Box::new(progress), ..self }
    }

    /// Goes on past each damaged span, after telling `report` of it.
    pub fn skip_damage(self, report: impl FnMut(&retake::Error) + 'a) -> Self {
        Self { on_damage: Some(Box::new(report)), ..self }
    }

    /// Writes the header and every frame. It buffers, and flushes at the end.
    pub fn export(mut self, replay: &Replay, out: impl Write) -> Result<()> {
        let mut text = Text { out: BufWriter::with_capacity(64 << 10, out), open: false };
        let mut player = Player::untyped(replay);
        let mut mirror = Mirror::new(replay.schema());
        let mut has_view = false;
        let mut written = MetaKeys::new();
        let mut done = 0;
        // Each line's end waits for the next, as the last takes the metadata that no frame carried.
        let mut meta = copy(replay.initial_meta());
        text.header(replay)?;
        loop {
            written.extend(meta.clone());
            let mut after_damage = false;
            let frame = loop {
                match player.step() {
                    Ok(frame) => break frame,
                    Err(error) => skip_damage(error, &mut self.on_damage)?,
                }
                after_damage = true;
            };
            let Some(frame) = frame else { break };
            let mut edits = Edits::of(frame);
            has_view |= edits.crosses_view();
            if after_damage && has_view {
                edits.assume_view();
            }
            let unimplied = mirror.follow(frame, &edits)?;
            text.end_line(&std::mem::replace(&mut meta, copy(frame.meta())))?;
            text.frame(frame, &edits, &unimplied)?;
            done += 1;
            (self.progress)(done, replay.frames());
        }
        meta.extend(
            copy(replay.meta()).into_iter().filter(|(key, value)| written.get(key) != Some(value)),
        );
        text.end_line(&meta)?;
        Ok(text.out.flush()?)
    }
}

/// Writes lines an entry at a time, as one may hold a million entities.
struct Text<W> {
    out: W,
    /// Whether the line has begun.
    open: bool,
}

impl<W: Write> Text<W> {
    fn header(&mut self, replay: &Replay) -> Result<()> {
        self.member("retake", Some(VERSION))?;
        for (key, value) in replay.schema().to_value().to_fields()? {
            self.member(key, Some(value))?;
        }
        Ok(())
    }

    fn frame(
        &mut self,
        frame: Frame<'_>,
        edits: &Edits<'_>,
        unimplied: &Unimplied,
    ) -> io::Result<()> {
        let tick_rate = frame.world().schema().tick_rate();
        let default_micros = (frame.tick() as f64 * 1e6 / tick_rate).round() as u128;
        self.member("tick", Some(frame.tick()))?;
        self.member(
            "time",
            (frame.time().as_micros() != default_micros).then(|| seconds(frame.time())),
        )?;
        self.member("gap", frame.follows_gap().then_some(true))?;
        for (key, lifecycle) in
            [("spawn", LifecycleChange::Existence), ("enter", LifecycleChange::View)]
        {
            let arrivals = edits.arrivals.iter().filter(|(_, each)| *each == lifecycle);
            self.list(key, arrivals.map(|(info, _)| arrival(info)))?;
        }
        self.list("set", edits.set.chunk_by(|a, b| a.0 == b.0).map(set))?;
        self.list("remove", edits.remove.chunk_by(|a, b| a.0 == b.0).map(remove))?;
        for (key, ids) in [
            ("teleport", frame.teleported()),
            ("stale", frame.stale()),
            ("despawn", &edits.despawn),
            ("leave", &edits.leave),
        ] {
            self.list(key, ids.iter().map(|&id| id.into()))?;
        }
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
            frame.events().iter().zip(&unimplied.subjects).map(|(each, &given)| event(each, given)),
        )
    }

    fn key(&mut self, key: &str) -> io::Result<()> {
        let before = if std::mem::replace(&mut self.open, true) { ',' } else { '{' };
        write!(self.out, "{before}\"{key}\":")
    }

    fn member(&mut self, key: &str, value: Option<impl Serialize>) -> io::Result<()> {
        let Some(value) = value else { return Ok(()) };
        self.key(key)?;
        Ok(serde_json::to_writer(&mut self.out, &value)?)
    }

    /// Writes a list, unless it would be empty.
    fn list(&mut self, key: &str, items: impl Iterator<Item = Value>) -> io::Result<()> {
        let mut items = items.peekable();
        if items.peek().is_some() {
            self.key(key)?;
            serde::Serializer::collect_seq(&mut serde_json::Serializer::new(&mut self.out), items)?;
        }
        Ok(())
    }

    fn end_line(&mut self, meta: &MetaKeys) -> io::Result<()> {
        self.member("meta", Some(meta).filter(|meta| !meta.is_empty()))?;
        self.open = false;
        self.out.write_all(b"}\n")
    }
}

fn copy(meta: &Meta) -> MetaKeys {
    meta.iter().map(|(key, value)| (key.to_owned(), value.clone())).collect()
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
