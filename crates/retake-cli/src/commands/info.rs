use std::path::PathBuf;

use anyhow::{Context, Result};
use indicatif::DecimalBytes;
use retake::{Audience, Definition, Field, Limits, Meta, Replay, Schema, Type};
use serde::{Serialize, Serializer};

use crate::exit::Exit;
use crate::input::Source;
use crate::output::{json_line, print};
use crate::terminal::{count, escaped, seconds};
use crate::threads::Threads;

/// The characters of a metadata value that are shown. `--json` has them all.
const VALUE_WIDTH: usize = 100;

#[derive(clap::Args)]
pub struct Args {
    /// The replay: a file, a URL, or - for standard input
    replay: PathBuf,
    /// Print one line of JSON
    #[arg(long)]
    json: bool,
    /// Decode everything, and show which fields take the bytes
    #[arg(long)]
    sizes: bool,
    #[command(flatten)]
    threads: Threads,
}

#[derive(Serialize)]
struct Info<'a> {
    meta: &'a Meta,
    first_tick: Option<u64>,
    last_tick: Option<u64>,
    duration: f64,
    complete: bool,
    frames: u64,
    #[serde(skip_serializing_if = "is_zero")]
    dropped_ticks: u64,
    tick_rate: f64,
    bytes: u64,
    segments: usize,
    schema: &'a Schema,
    /// Bytes by name, largest first.
    #[serde(skip_serializing_if = "Vec::is_empty", serialize_with = "as_object")]
    sizes: Vec<(String, u64)>,
}

fn is_zero(count: &u64) -> bool {
    *count == 0
}

fn as_object<S: Serializer>(sizes: &[(String, u64)], out: S) -> Result<S::Ok, S::Error> {
    out.collect_map(sizes.iter().map(|(name, bytes)| (name, bytes)))
}

pub fn run(args: &Args, limits: Limits) -> Result<Exit> {
    let source = Source::open(&args.replay, limits)?;
    _ = source.warn();
    let mut info = Info::of(&source.replay);
    if args.sizes {
        let pass = args.threads.pass(&args.replay);
        info.sizes = pass.sizes(&source.replay).with_context(|| source.name.clone())?;
    }
    if args.json {
        let mut line = Vec::new();
        json_line(&mut line, &info)?;
        print(line)?;
    } else {
        print(info.lines().iter().map(|line| escaped(line) + "\n").collect::<String>())?;
    }
    Ok(Exit::Success)
}

impl<'a> Info<'a> {
    fn of(replay: &'a Replay) -> Self {
        Self {
            meta: replay.meta(),
            first_tick: replay.first_tick(),
            last_tick: replay.last_tick(),
            duration: seconds(replay.duration()),
            complete: replay.is_complete(),
            frames: replay.frames(),
            dropped_ticks: replay.dropped_ticks(),
            tick_rate: replay.schema().tick_rate(),
            bytes: replay.bytes(),
            segments: replay.segments(),
            schema: replay.schema(),
            sizes: Vec::new(),
        }
    }

    fn lines(&self) -> Vec<String> {
        let ticks = self.first_tick.zip(self.last_tick);
        let ticks = ticks.map_or("none".to_owned(), |(first, last)| format!("{first} to {last}"));
        let whole = self.duration as u64;
        let mut lines = vec![
            format!(
                "Length    {}:{:02} ({} s), {}",
                whole / 60,
                whole % 60,
                self.duration,
                count(self.frames, "frame")
            ),
            format!("Ticks     {ticks}, at {} a second", self.tick_rate),
            format!(
                "Size      {} in {}",
                DecimalBytes(self.bytes),
                count(self.segments as u64, "segment")
            ),
            format!("Complete  {}", if self.complete { "yes" } else { "no" }),
        ];
        if self.dropped_ticks > 0 {
            lines.push(format!("Dropped   {}", count(self.dropped_ticks, "tick")));
        }
        let size = |(name, bytes): &(String, u64)| {
            format!("  {bytes:>10} B {:>5.1}%  {name}", 100.0 * *bytes as f64 / self.bytes as f64)
        };
        let sections: [(_, Vec<_>); 4] = [
            (
                "Metadata",
                self.meta.iter().map(|(key, value)| format!("  {key}: {}", brief(value))).collect(),
            ),
            ("Components", self.schema.components().flat_map(definition).collect()),
            ("Events", self.schema.events().flat_map(definition).collect()),
            ("Sizes", self.sizes.iter().map(size).collect()),
        ];
        for (title, section) in sections.into_iter().filter(|(_, section)| !section.is_empty()) {
            lines.extend([String::new(), title.to_owned()]);
            lines.extend(section);
        }
        lines
    }
}

fn brief(value: &serde_json::Value) -> String {
    let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    match text.char_indices().nth(VALUE_WIDTH) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text,
    }
}

fn definition(definition: &Definition) -> impl Iterator<Item = String> {
    let title = format!("  {}{}", definition.name, audience(definition.audience));
    let fields = definition.fields.iter().map(|field| format!("    {}", named(field)));
    std::iter::once(title).chain(fields)
}

fn named(field: &Field) -> String {
    format!("{}: {}{}", field.name, kind(field), audience(field.audience))
}

fn kind(field: &Field) -> String {
    let join = |parts: Vec<String>| parts.join(", ");
    let ty = match &field.ty {
        Type::List(item) => format!("list of {}", kind(item)),
        Type::Map(key, value) => format!("map from {} to {}", kind(key), kind(value)),
        Type::Struct(fields) => format!("{{{}}}", join(fields.iter().map(named).collect())),
        Type::Enum(variants) => {
            format!("enum ({})", join(variants.iter().map(|each| each.name.clone()).collect()))
        }
        plain => plain.name().to_owned(),
    };
    let precision = field.precision.map(|step| format!(" in steps of {step}")).unwrap_or_default();
    format!("{}{ty}{precision}", if field.optional { "optional " } else { "" })
}

fn audience(audience: Audience) -> String {
    match audience {
        Audience::All => String::new(),
        narrower => format!(" [{}]", narrower.name()),
    }
}
