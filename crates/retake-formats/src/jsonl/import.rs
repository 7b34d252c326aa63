//! Text to a replay, one line at a time.

use std::io::{Read, Write};

use retake::{Audience, Emit, ErrorKind, Limits, Mode, Recorder, Schema, UsedIds, Value, World};

use super::bare;
use super::ids::Ids;
use super::line::{Line, Object, check_count};
use super::nulls::without_nulls;
use super::parse::{self, each, expect_keys, optional, required};
use super::references::References;
use super::shapes::VERSION;
use super::structure::{self, Arrivals, LifecycleChange, blame, check_live};
use crate::remarks::Remarks;
use crate::text::{Lines, TextLine};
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
    remarks: &mut Remarks<'_>,
) -> Result<W> {
    let mut lines = Lines::new(input, limits);
    let header = first_line(&mut lines)?;
    let mut import = Import::start(header.text, sink, limits).map_err(at_line(header.number))?;
    let (mut frames, mut cut, mut has_warned) = (0, None, false);
    while let Some(TextLine { number, text, is_open }) = lines.next_line()? {
        if is_open && bare::is_unclosed(text) {
            cut = Some(at_line(number)(Error::invalid("the last line is cut short")));
            break;
        }
        import.frame(text).map_err(at_line(number))?;
        frames += 1;
        if let Some(null) = import.first_null.take().filter(|_| !has_warned) {
            (remarks.warn)(&at_line(number)(null));
            has_warned = true;
        }
    }
    let torn = || lines.is_torn.then(|| Error::invalid("the text is cut short"));
    remarks.end(import.recorder, cut.or_else(torn), frames)
}

/// Reads the schema from the header line of JSON Lines. The frames are not parsed.
pub fn schema(input: impl Read, limits: &Limits) -> Result<Schema> {
    let mut lines = Lines::new(input, limits);
    let header = first_line(&mut lines)?;
    Ok(parse_header(header.text, limits).map_err(at_line(header.number))?.1)
}

fn first_line(lines: &mut Lines<impl Read>) -> Result<TextLine<'_>> {
    lines.next_line()?.ok_or_else(|| Error::invalid("it is empty"))
}

fn at_line(number: usize) -> impl Fn(Error) -> Error {
    move |error| error.at(format_args!("line {number}"))
}

fn parse_header(line: &str, limits: &Limits) -> Result<(Value, Schema)> {
    let header = Line::new(line, limits).whole().value()?;
    check_version(&header)?;
    expect_keys(&header, &HEADER_KEYS)?;
    let description = (header.to_fields()?.iter())
        .filter(|(key, value)| key != "retake" && key != "meta" && *value != Value::Null);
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
    /// The first null in this line that stood for a field which cannot hold one.
    first_null: Option<Error>,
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
            first_null: None,
        })
    }

    fn frame(&mut self, line: &str) -> Result<()> {
        let limits = self.limits;
        let line = Line::new(line, &limits);
        let frame = &line.whole().object(check_frame_key)?;
        let head = &frame.pick(&["tick", "time", "gap", "meta", "used_ids"])?;
        let tick = required(head, "tick", Value::to_integer)?;
        let time = optional(head, "time", parse::time)?;
        if optional(head, "gap", parse::flag)? == Some(true) {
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
            for (name, fields) in components.iter().filter(|(_, fields)| *fields != Value::Null) {
                let fields =
                    without_nulls(fields, || world.schema().component(name), &mut self.first_null);
                world.set_value(relink.id, name, &fields)?;
                self.component_references.reserve(world, name, &fields);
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
        frame.each("events", |event| {
            emit(world, event, tick, &self.event_references, &mut self.first_null)
        })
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
        _ => Err(Error::unknown("key", key, FRAME_KEYS)),
    }
}

fn reserve_ids(world: &mut World, ids: &Value) -> Result<()> {
    expect_keys(ids, &["public", "hidden"])?;
    let highest = |range| optional(ids, range, Value::to_integer).map(Option::unwrap_or_default);
    world.reserve_ids(UsedIds { public: highest("public")?, hidden: highest("hidden")? })
}

fn emit(
    world: &mut World,
    event: &Value,
    tick: u64,
    references: &References,
    first_null: &mut Option<Error>,
) -> Result<()> {
    expect_keys(
        event,
        &["name", "fields", "subject", "subject_audience", "subject_owner", "late"],
    )?;
    let name = required(event, "name", Value::to_str)?;
    let subject = optional(event, "subject", Value::to_reference)?.flatten();
    let none = Value::Struct(Vec::new());
    let fields = event.get("fields").filter(|fields| **fields != Value::Null).unwrap_or(&none);
    let fields = without_nulls(fields, || world.schema().event(name), first_null);

    let late = optional(event, "late", Value::to_integer)?.unwrap_or(0);
    if late > tick {
        return Err(Error::invalid(format_args!(
            "late: {late} ticks before tick {tick} is before tick 0"
        )));
    }
    let mut emit = Emit::named(name, &fields).about(subject).late(late);
    let audience = optional(event, "subject_audience", |name| name.to_str()?.parse::<Audience>())?;
    match (subject, audience, optional(event, "subject_owner", Value::to_integer)?) {
        (_, None, None) => {}
        (Some(_), Some(audience), owner) => emit = emit.subject_audience(audience, owner),
        (None, ..) => return Err(Error::invalid("`subject` is missing")),
        (_, None, _) => return Err(Error::invalid("`subject_owner` needs a `subject_audience`")),
    }
    world.emit_with(emit)?;
    subject.into_iter().for_each(|subject| world.reserve_id(subject));
    references.reserve(world, name, &fields);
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
                expect_keys(header, &HEADER_KEYS)?;
            }
            Err(Error::invalid(format_args!(
                r#"the first line must be a header, with "retake": {VERSION}"#
            )))
        }
    }
}
