//! Text to a replay, one line at a time.

use std::io::{Read, Write};

use retake::{ErrorKind, Limits, Mode, Recorder, Schema, Value, World};

use super::VERSION;
use super::ids::Ids;
use super::parse::{self, each, entries, optional, required};
use super::structure::{self, Passage, blame, check_live};
use crate::text::Lines;
use crate::{Error, Result};

const HEADER_KEYS: [&str; 8] = [
    "retake",
    "meta",
    "tick_rate",
    "step_rate",
    "components",
    "events",
    "templates",
    "meta_audiences",
];

const FRAME_KEYS: [&str; 15] = [
    "tick",
    "time",
    "gap",
    "meta",
    "spawn",
    "enter",
    "set",
    "remove",
    "teleport",
    "stale",
    "despawn",
    "leave",
    "gone_keys",
    "restored_keys",
    "events",
];

pub(crate) fn import<W: Write + Send + 'static>(
    input: impl Read,
    sink: W,
    limits: &Limits,
) -> Result<W> {
    let at_line = |number| move |e: Error| e.at(format_args!("line {number}"));
    let mut lines = Lines::new(input, limits);
    let (number, header) = lines.next_line()?.ok_or_else(|| Error::new("it is empty"))?;
    let mut import = Import::start(header, sink, limits).map_err(at_line(number))?;
    while let Some((number, frame)) = lines.next_line()? {
        import.frame(frame).map_err(at_line(number))?;
    }
    Ok(import.recorder.finish()?)
}

/// Reads the schema from the header, and nothing after it.
pub fn schema(input: impl Read, limits: &Limits) -> Result<Schema> {
    let mut lines = Lines::new(input, limits);
    let (number, header) = lines.next_line()?.ok_or_else(|| Error::new("it is empty"))?;
    Ok(parse_header(header, limits).map_err(|e| e.at(format_args!("line {number}")))?.1)
}

fn parse_header(line: &str, limits: &Limits) -> Result<(Value, Schema)> {
    let header = parse::line(line)?;
    check_version(&header)?;
    header.expect_keys(&HEADER_KEYS)?;
    let description =
        header.to_fields()?.iter().filter(|(key, _)| key != "retake" && key != "meta");
    let schema =
        Schema::builder().limits(*limits).define(&Value::fields(description.cloned())).build()?;
    Ok((header, schema))
}

struct Import<W> {
    world: World,
    recorder: Recorder<W>,
    used: Ids,
    despawned: Ids,
}

impl<W: Write + Send + 'static> Import<W> {
    fn start(line: &str, sink: W, limits: &Limits) -> Result<Self> {
        let (header, schema) = parse_header(line, limits)?;
        let mut builder = Recorder::builder(&schema).mode(Mode::Blocking);
        for (key, value) in entries(&header, "meta")? {
            builder = builder.meta(key, value);
        }
        let recorder = builder.start(sink)?;
        Ok(Self {
            world: World::new(&schema),
            recorder,
            used: Ids::default(),
            despawned: Ids::default(),
        })
    }

    fn frame(&mut self, line: &str) -> Result<()> {
        let frame = &parse::line(line)?;
        if frame.get("retake").is_some() {
            return Err(Error::new("a second header: a file holds one replay"));
        }
        frame.expect_keys(&FRAME_KEYS)?;
        let tick = required(frame, "tick", Value::to_integer)?;
        let time = optional(frame, "time", parse::time)?;
        self.arrive(frame)?;
        self.edit(frame)?;
        self.annotate(frame)?;
        self.depart(frame)?;
        Ok(self.recorder.record(self.world.end_tick_at(tick, time)?)?)
    }

    fn arrive(&mut self, frame: &Value) -> Result<()> {
        let mut arrivals = each(frame, "spawn", |entry| {
            let arrival = parse::arrival(entry, Passage::Life)?;
            match self.used.insert(arrival.id) {
                true => Ok(arrival),
                false => Err(blame(
                    arrival.id,
                    Error::new("the id is already used, and cannot be spawned twice"),
                )),
            }
        })?;
        arrivals.extend(each(frame, "enter", |entry| {
            let arrival = parse::arrival(entry, Passage::View)?;
            self.used.insert(arrival.id);
            match self.despawned.contains(arrival.id) {
                true => Err(blame(
                    arrival.id,
                    Error::new("it was despawned, and only what left can enter again"),
                )),
                false => Ok(arrival),
            }
        })?);
        structure::arrive(&mut self.world, &arrivals)
    }

    fn edit(&mut self, frame: &Value) -> Result<()> {
        let world = &mut self.world;
        let (relinks, components): (Vec<_>, Vec<_>) =
            each(frame, "set", parse::set)?.into_iter().unzip();
        structure::relink(world, &relinks).map_err(|e| e.at("set"))?;
        for (relink, components) in relinks.iter().zip(components) {
            for (name, fields) in components {
                world.set_value(relink.id, name, fields)?;
            }
        }
        each(frame, "remove", |entry| {
            let (id, names) = parse::about(entry, &["id", "components"], |id| {
                required(entry, "components", Value::to_list)?;
                Ok((id, each(entry, "components", Value::to_str)?))
            })?;
            check_live(world, id)?;
            Result::<()>::Ok(names.iter().try_for_each(|name| world.remove_named(id, name))?)
        })?;
        Ok(())
    }

    /// Comes before the departures, so that it may name entities that go in this frame.
    fn annotate(&mut self, frame: &Value) -> Result<()> {
        let world = &mut self.world;
        each(frame, "teleport", |id| world.teleport(id.to_entity()?))?;
        each(frame, "stale", |id| world.mark_stale(id.to_entity()?))?;
        each(frame, "events", |event| {
            event.expect_keys(&["name", "fields", "subject", "late"])?;
            let name = required(event, "name", Value::to_str)?;
            let subject = optional(event, "subject", Value::to_entity)?;
            let none = Value::Struct(Vec::new());
            let fields = event.get("fields").filter(|fields| **fields != Value::Null);
            world.emit_value(name, subject, fields.unwrap_or(&none))?;
            world.backdate_event(optional(event, "late", Value::to_integer)?.unwrap_or(0));
            Result::<()>::Ok(())
        })?;
        if optional(frame, "gap", Value::to_bool)? == Some(true) {
            world.mark_gap();
        }
        for (key, value) in entries(frame, "meta")? {
            self.recorder.set_meta(key, value)?;
        }
        Ok(())
    }

    fn depart(&mut self, frame: &Value) -> Result<()> {
        let world = &mut self.world;
        let despawn = each(frame, "despawn", Value::to_entity)?;
        let leave = each(frame, "leave", Value::to_entity)?;
        for id in structure::depart(world, &despawn, &leave)? {
            self.despawned.insert(id);
        }
        // These come last, as they correct what the arrivals and departures implied.
        for key in each(frame, "restored_keys", parse::restored_key)? {
            world.set_key_gone(key, None)?;
        }
        for (key, audience) in each(frame, "gone_keys", parse::gone_key)? {
            world.set_key_gone(key, Some(audience)).map_err(|e| Error::from(e).at("gone_keys"))?;
        }
        Ok(())
    }
}

/// Comes before any other check, since a newer format may have keys that are unknown here.
fn check_version(header: &Value) -> Result<()> {
    match optional(header, "retake", Value::to_integer::<u64>)? {
        Some(VERSION) => Ok(()),
        Some(0) => Err(Error::new("retake: there is no version 0 of the text format")),
        Some(newer) => Err(Error::of_kind(
            ErrorKind::Unsupported,
            format_args!(
                "version {newer} of the text format needs a newer Retake; this one reads version {VERSION}"
            ),
        )),
        None => {
            if header.get("components").is_some() {
                header.expect_keys(&HEADER_KEYS)?;
            }
            Err(Error::new(format_args!(
                r#"the first line must be a header, with "retake": {VERSION}"#
            )))
        }
    }
}
