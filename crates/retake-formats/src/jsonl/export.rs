//! A replay to text, one frame at a time.

use std::collections::BTreeMap;
use std::io::{self, BufWriter, Write};

use retake::{
    Audience, Change, Entity, ErrorKind, Frame, Key, Meta, Player, Replay, Row, Value, World,
};
use serde::ser::{SerializeMap, Serializer};

use super::VERSION;
use super::shapes::{audience, key_parent, late, object, seconds};
use super::structure::{self, Arrival, Passage, Relink};
use crate::Result;

type MetaKeys = BTreeMap<String, serde_json::Value>;

/// Writes a replay as JSON Lines. Importing them gives the same frames.
#[must_use]
pub struct Exporter<'a> {
    progress: Box<dyn FnMut(u64, u64) + 'a>,
    on_damage: Box<dyn FnMut(retake::Error) -> Result<()> + 'a>,
}

impl Default for Exporter<'_> {
    fn default() -> Self {
        Self { progress: Box::new(|_, _| {}), on_damage: Box::new(|error| Err(error.into())) }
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
    pub fn skip_damage(self, mut report: impl FnMut(&retake::Error) + 'a) -> Self {
        let on_damage = Box::new(move |error| {
            report(&error);
            Ok(())
        });
        Self { on_damage, ..self }
    }

    /// Writes the header and every frame. It buffers, and flushes at the end.
    pub fn export(mut self, replay: &Replay, out: impl Write) -> Result<()> {
        let mut out = BufWriter::with_capacity(64 << 10, out);
        let mut player = Player::untyped(replay);
        let mut mirror = World::new(replay.schema());
        let mut has_view = false;
        let (mut written, mut done) = (MetaKeys::new(), 0);
        // Each line waits for the next, as the last takes the metadata that no frame carried.
        let mut line = Line::header(replay)?;
        loop {
            written.extend(line.meta.clone());
            let mut after_damage = false;
            let frame = loop {
                match player.step() {
                    Err(error) if error.kind() == ErrorKind::Damaged => (self.on_damage)(error)?,
                    step => break step?,
                }
                after_damage = true;
            };
            let Some(frame) = frame else { break };
            let mut edits = Edits::of(frame);
            has_view |= edits.crosses_view();
            if after_damage && has_view {
                edits.assume_view();
            }
            let next = Line::frame(frame, edits, &mut mirror)?;
            std::mem::replace(&mut line, next).write(&mut out)?;
            done += 1;
            (self.progress)(done, replay.frames());
        }
        line.meta.extend(
            copy(replay.meta()).into_iter().filter(|(key, value)| written.get(key) != Some(value)),
        );
        line.write(&mut out)?;
        Ok(out.flush()?)
    }
}

struct Line {
    body: Value,
    meta: MetaKeys,
}

impl Line {
    fn header(replay: &Replay) -> Result<Self> {
        let mut fields = vec![("retake".to_owned(), VERSION.into())];
        fields.extend_from_slice(replay.schema().to_value().to_fields()?);
        Ok(Self { body: Value::Struct(fields), meta: copy(replay.initial_meta()) })
    }

    fn frame(frame: Frame<'_>, edits: Edits<'_>, mirror: &mut World) -> Result<Self> {
        let (gone, restored) = edits.unimplied_keys(frame.world(), mirror)?;
        let Edits { arrivals, relinks, mut set, remove, despawn, leave, .. } = edits;
        let arrivals =
            |passage| list(arrivals.iter().filter(|each| each.passage == passage).map(arrival));
        let relinks: BTreeMap<_, _> = relinks.iter().map(|relink| (relink.id, relink)).collect();
        relinks.keys().for_each(|&id| _ = set.entry(id).or_default());
        let set = set.into_iter().map(|(id, components)| {
            let relink = relinks.get(&id);
            object([
                ("id", Some(id.into())),
                ("parent", relink.and_then(|each| each.parent).map(Value::from)),
                ("owner", relink.and_then(|each| each.owner).map(Value::from)),
                ("audience", relink.and_then(|each| each.audience).map(|each| each.name().into())),
                ("components", (!components.is_empty()).then(|| Value::fields(components))),
            ])
        });
        let remove = remove
            .into_iter()
            .map(|(id, names)| object([("id", Some(id.into())), ("components", list(names))]));
        let events = frame.events().iter().map(|event| {
            object([
                ("name", Some(event.name().into())),
                ("subject", event.subject().map(Value::from)),
                ("late", late(event)),
                ("fields", Some(marked(event.row().to_value(), event.row()))),
            ])
        });
        let default_micros =
            (frame.tick() as f64 * 1e6 / mirror.schema().tick_rate()).round() as u128;
        let body = object([
            ("tick", Some(frame.tick().into())),
            ("time", (frame.time().as_micros() != default_micros).then(|| seconds(frame.time()))),
            ("gap", frame.follows_gap().then_some(true.into())),
            ("spawn", arrivals(Passage::Life)),
            ("enter", arrivals(Passage::View)),
            ("set", list(set)),
            ("remove", list(remove)),
            ("teleport", list(frame.teleported().iter().copied())),
            ("stale", list(frame.stale().iter().copied())),
            ("despawn", list(despawn)),
            ("leave", list(leave)),
            ("gone_keys", list(gone)),
            ("restored_keys", list(restored)),
            ("events", list(events)),
        ]);
        Ok(Self { body, meta: copy(frame.meta()) })
    }

    fn write(&self, out: &mut impl Write) -> Result<()> {
        let fields = self.body.to_fields()?;
        let mut json = serde_json::Serializer::new(&mut *out);
        let written = json.serialize_map(None).and_then(|mut map| {
            fields.iter().try_for_each(|(key, value)| map.serialize_entry(key, value))?;
            if !self.meta.is_empty() {
                map.serialize_entry("meta", &self.meta)?;
            }
            map.end()
        });
        written.map_err(io::Error::from)?;
        Ok(out.write_all(b"\n")?)
    }
}

/// A frame's changes, grouped as a line lists them.
#[derive(Default)]
struct Edits<'a> {
    arrivals: Vec<Arrival>,
    relinks: Vec<Relink>,
    set: BTreeMap<Entity, Vec<(&'a str, Value)>>,
    remove: BTreeMap<Entity, Vec<&'a str>>,
    despawn: Vec<Entity>,
    leave: Vec<Entity>,
    touches_keys: bool,
}

impl<'a> Edits<'a> {
    fn of(frame: Frame<'a>) -> Self {
        let mut edits = Self::default();
        for change in frame.changes().iter() {
            if let Change::Spawned(info) | Change::Entered(info) | Change::Despawned(info) = change
            {
                edits.touches_keys |= info.key.is_some();
            }
            match change {
                Change::Spawned(info) => edits.arrivals.push(Arrival::of(info, Passage::Life)),
                Change::Entered(info) => edits.arrivals.push(Arrival::of(info, Passage::View)),
                Change::Relinked { old, new } => edits.relinks.push(Relink::between(old, new)),
                Change::KeyGone(_) | Change::KeyRestored(_) => edits.touches_keys = true,
                Change::Added { entity, new } => edits.set(entity, new, new.to_value()),
                Change::Changed { entity, old, new } => {
                    edits.set(entity, new, new.changed_since(old))
                }
                Change::Removed { entity, old } if frame.world().contains(entity) => {
                    edits.remove.entry(entity).or_default().push(old.name());
                }
                Change::Despawned(info) => edits.despawn.push(info.id),
                Change::Left(info) => edits.leave.push(info.id),
                _ => {}
            }
        }
        edits.despawn.sort_unstable();
        edits.leave.sort_unstable();
        edits
    }

    fn set(&mut self, entity: Entity, row: Row<'a>, fields: Value) {
        self.set.entry(entity).or_default().push((row.name(), marked(fields, row)));
    }

    fn crosses_view(&self) -> bool {
        !self.leave.is_empty() || self.arrivals.iter().any(|each| each.passage == Passage::View)
    }

    /// How entities came and went in lost ticks is unknown. Entering and leaving claim the least:
    /// an import would refuse to spawn one that had left, or to let a despawned one enter.
    fn assume_view(&mut self) {
        self.arrivals.iter_mut().for_each(|each| each.passage = Passage::View);
        self.leave.append(&mut self.despawn);
    }

    /// The `gone_keys` and `restored_keys` that a line needs.
    ///
    /// `mirror` is the world, less its components, that an import has after the lines so far.
    /// Applying this one to it shows what is implied, with no second copy of the rules for keys.
    fn unimplied_keys(
        &self,
        world: &World,
        mirror: &mut World,
    ) -> Result<(Vec<Value>, Vec<Value>)> {
        structure::arrive(mirror, &self.arrivals)?;
        structure::relink(mirror, &self.relinks)?;
        structure::depart(mirror, &self.despawn, &self.leave)?;
        let (mut gone, mut restored) = (Vec::new(), Vec::new());
        if self.touches_keys && !world.gone_keys().eq(mirror.gone_keys()) {
            let mut implied: BTreeMap<_, _> =
                mirror.gone_keys().map(|(key, each)| (key.clone(), each)).collect();
            for (key, audience) in world.gone_keys() {
                if implied.remove(key) != Some(audience) {
                    gone.push(key_entry(key, audience));
                    mirror.set_key_gone(key.clone(), Some(audience))?;
                }
            }
            for key in implied.into_keys() {
                restored.push(key_entry(&key, Audience::All));
                mirror.set_key_gone(key, None)?;
            }
        }
        mirror.end_tick();
        Ok((gone, restored))
    }
}

fn copy(meta: &Meta) -> MetaKeys {
    meta.iter().map(|(key, value)| (key.to_owned(), value.clone())).collect()
}

/// A list, unless it would be empty.
fn list<T: Into<Value>>(items: impl IntoIterator<Item = T>) -> Option<Value> {
    let mut items = items.into_iter().peekable();
    items.peek().is_some().then(|| items.collect())
}

/// Adds to some `fields` of a row the mark that others are withheld.
fn marked(mut fields: Value, row: Row<'_>) -> Value {
    if let (Value::Struct(fields), Some(audience)) = (&mut fields, row.withheld()) {
        fields.push((Value::WITHHELD.to_owned(), audience.name().into()));
    }
    fields
}

fn arrival(arrival: &Arrival) -> Value {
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
