//! Text to a replay, one line at a time.

use std::io::{Read, Write};

use retake::{Audience, Emit, ErrorKind, Limits, Mode, Recorder, Schema, UsedIds, Value, World};

use super::ids::Ids;
use super::line::{Line, Object, check_count};
use super::parse::{self, each, optional, required};
use super::references::References;
use super::shapes::VERSION;
use super::structure::{self, Arrivals, LifecycleChange, blame, check_live};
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

const FRAME_KEYS: [&str; 17] = [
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
    "gone",
    "used_ids",
    "events",
];

pub(crate) fn import<W: Write + Send + 'static>(
    input: impl Read,
    sink: W,
    limits: &Limits,
) -> Result<W> {
    let at_line = |number| move |e: Error| e.at(format_args!("line {number}"));
    let mut lines = Lines::new(input, limits);
    let (number, header) = lines.next_line()?.ok_or_else(|| Error::invalid("it is empty"))?;
    let mut import = Import::start(header, sink, limits).map_err(at_line(number))?;
    while let Some((number, frame)) = lines.next_line()? {
        import.frame(frame).map_err(at_line(number))?;
    }
    import.recorder.finish()
}

/// Reads the schema from the header line of JSON Lines. The frames are not parsed.
pub fn schema(input: impl Read, limits: &Limits) -> Result<Schema> {
    let mut lines = Lines::new(input, limits);
    let (number, header) = lines.next_line()?.ok_or_else(|| Error::invalid("it is empty"))?;
    Ok(parse_header(header, limits).map_err(|e| e.at(format_args!("line {number}")))?.1)
}

fn parse_header(line: &str, limits: &Limits) -> Result<(Value, Schema)> {
    let header = Line::new(line, limits).whole().value()?;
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
    limits: Limits,
    /// A world forgets old ids to bound its memory, and an import must not.
    used: Ids,
    despawned: Ids,
    component_references: References,
    event_references: References,
}

impl<W: Write + Send + 'static> Import<W> {
    fn start(line: &str, sink: W, limits: &Limits) -> Result<Self> {
        let (header, schema) = parse_header(line, limits)?;
        let mut builder = Recorder::builder(&schema).mode(Mode::Blocking);
        for (key, value) in parse::meta(&header)? {
            builder = builder.meta(key, value);
        }
        let recorder = builder.start(sink)?;
        Ok(Self {
            world: World::new(&schema),
            recorder,
            limits: *limits,
            used: Ids::default(),
            despawned: Ids::default(),
            component_references: References::of(schema.components()),
            event_references: References::of(schema.events()),
        })
    }

    fn frame(&mut self, line: &str) -> Result<()> {
        let limits = self.limits;
        let line = Line::new(line, &limits);
        let frame = &line.whole().object(check_frame_key)?;
        let head = &frame.pick(&["tick", "time", "gap", "meta", "used_ids"])?;
        let tick = required(head, "tick", Value::to_integer)?;
        let time = optional(head, "time", parse::time)?;
        if optional(head, "gap", Value::to_bool)? == Some(true) {
            self.world.mark_gap();
        }
        for (key, value) in parse::meta(head)? {
            self.recorder.set_meta(key, value)?;
        }
        self.arrive(frame)?;
        self.edit(frame)?;
        self.annotate(frame, tick)?;
        self.depart(frame)?;
        optional(head, "used_ids", |ids| reserve_ids(&mut self.world, ids))?;
        self.recorder.record(self.world.end_tick_at(tick, time)?)
    }

    fn arrive(&mut self, frame: &Object) -> Result<()> {
        let mut arrivals = Arrivals::default();
        frame.each("spawn", |entry| {
            let arrival = parse::arrival(entry, LifecycleChange::Existence)?;
            if !self.used.insert(arrival.id) {
                let reason = "the id is already used, and cannot be spawned twice";
                return Err(blame(arrival.id, Error::invalid(reason)));
            }
            arrivals.add(&mut self.world, arrival)
        })?;
        frame.each("enter", |entry| {
            let arrival = parse::arrival(entry, LifecycleChange::View)?;
            self.used.insert(arrival.id);
            if self.despawned.contains(arrival.id) {
                let reason = "it was despawned, and only what left can enter again";
                return Err(blame(arrival.id, Error::invalid(reason)));
            }
            arrivals.add(&mut self.world, arrival)
        })?;
        arrivals.finish(&mut self.world)
    }

    fn edit(&mut self, frame: &Object) -> Result<()> {
        let world = &mut self.world;
        let mut relinks = Vec::new();
        let in_set = |e: Error| e.at("set");
        frame.each_unnamed("set", |entry| {
            let (relink, components) = parse::set(entry).map_err(in_set)?;
            check_live(world, relink.id).map_err(in_set)?;
            for (name, fields) in components {
                world.set_value(relink.id, name, fields)?;
                self.component_references.reserve(world, name, fields);
            }
            relinks.extend((!relink.is_empty()).then_some(relink));
            check_count(relinks.len(), &self.limits).map_err(in_set)
        })?;
        structure::relink(world, &relinks).map_err(in_set)?;
        frame.each("remove", |entry| {
            let (id, names) = parse::about(entry, &["id", "components"], |id| {
                required(entry, "components", Value::to_list)?;
                Ok((id, each(entry, "components", Value::to_str)?))
            })?;
            check_live(world, id)?;
            names.iter().try_for_each(|name| world.remove_named(id, name))
        })
    }

    /// Comes before the departures, so that it may name entities that go in this frame.
    fn annotate(&mut self, frame: &Object, tick: u64) -> Result<()> {
        let world = &mut self.world;
        let limits = &self.limits;
        frame.collect("teleport", limits, |id| world.teleport(id.to_entity()?))?;
        frame.collect("stale", limits, |id| world.mark_stale(id.to_entity()?))?;
        frame.each("gone", |entry| {
            let gone = parse::arrival(entry, LifecycleChange::Existence)?;
            world.describe_gone(gone.to_spawn())
        })?;
        frame.each("events", |event| emit(world, event, tick, &self.event_references))
    }

    fn depart(&mut self, frame: &Object) -> Result<()> {
        let world = &mut self.world;
        let limits = &self.limits;
        let ids = |key| frame.collect(key, limits, |id| id.to_entity());
        for id in structure::depart(world, &ids("despawn")?, &ids("leave")?)? {
            self.despawned.insert(id);
        }
        // These come last, as they correct what the arrivals and departures implied.
        frame
            .each("restored_keys", |entry| world.set_key_gone(parse::restored_key(entry)?, None))?;
        let gone = frame.collect("gone_keys", limits, |entry| {
            let (key, audience) = parse::gone_key(entry)?;
            world.set_key_gone(key, Some(audience))
        });
        gone.map(drop)
    }
}

fn check_frame_key(key: &str) -> Result<()> {
    match key {
        _ if FRAME_KEYS.contains(&key) => Ok(()),
        "retake" => Err(Error::invalid("a second header: a file holds one replay")),
        _ => Ok(Value::fields([(key, Value::Null)]).expect_keys(&FRAME_KEYS)?),
    }
}

fn reserve_ids(world: &mut World, ids: &Value) -> Result<()> {
    ids.expect_keys(&["public", "hidden"])?;
    let highest = |range| optional(ids, range, Value::to_integer).map(Option::unwrap_or_default);
    world.reserve_ids(UsedIds { public: highest("public")?, hidden: highest("hidden")? })
}

fn emit(world: &mut World, event: &Value, tick: u64, references: &References) -> Result<()> {
    event.expect_keys(&[
        "name",
        "fields",
        "subject",
        "subject_audience",
        "subject_owner",
        "late",
    ])?;
    let name = required(event, "name", Value::to_str)?;
    let subject = optional(event, "subject", Value::to_entity)?;
    let none = Value::Struct(Vec::new());
    let fields = event.get("fields").filter(|fields| **fields != Value::Null);

    let late = optional(event, "late", Value::to_integer)?.unwrap_or(0);
    if late > tick {
        return Err(Error::invalid(format_args!(
            "late: {late} ticks before tick {tick} is before tick 0"
        )));
    }
    let mut emit = Emit::named(name, fields.unwrap_or(&none)).about(subject).late(late);
    let audience = optional(event, "subject_audience", |name| name.to_str()?.parse::<Audience>())?;
    match (subject, audience, optional(event, "subject_owner", Value::to_integer)?) {
        (_, None, None) => {}
        (Some(_), Some(audience), owner) => emit = emit.subject_audience(audience, owner),
        (None, ..) => return Err(Error::invalid("`subject` is missing")),
        (_, None, _) => return Err(Error::invalid("`subject_owner` needs a `subject_audience`")),
    }
    world.emit_with(emit)?;
    subject.into_iter().for_each(|subject| world.reserve_id(subject));
    references.reserve(world, name, fields.unwrap_or(&none));
    Ok(())
}

/// Comes before any other check, since a newer format may have keys that are unknown here.
fn check_version(header: &Value) -> Result<()> {
    match optional(header, "retake", Value::to_integer::<u64>)? {
        Some(VERSION) => Ok(()),
        Some(0) => Err(Error::invalid("retake: there is no version 0 of the text format")),
        Some(newer) => Err(Error::new(
            ErrorKind::Unsupported,
            format_args!(
                "version {newer} of the text format needs a newer Retake; this one reads version {VERSION}"
            ),
        )),
        None => {
            if header.get("components").is_some() {
                header.expect_keys(&HEADER_KEYS)?;
            }
            Err(Error::invalid(format_args!(
                r#"the first line must be a header, with "retake": {VERSION}"#
            )))
        }
    }
}
