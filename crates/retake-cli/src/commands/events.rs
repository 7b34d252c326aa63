use std::io::{BufWriter, Write};
use std::path::PathBuf;

use anyhow::{Context, Result};
use retake::{ErrorKind, Limits};
use retake_inspect::event_json;

use crate::exit::Exit;
use crate::input::Source;
use crate::output::{Output, json_line};

#[derive(clap::Args)]
pub struct Args {
    /// The replay: a file, a URL, or - for standard input
    replay: PathBuf,
    /// Print only the events with this name
    #[arg(long)]
    name: Option<String>,
}

pub fn run(args: &Args, limits: Limits) -> Result<Exit> {
    let source = Source::open(&args.replay, limits)?;
    if let Some(name) = &args.name {
        source.replay.schema().event(name).with_context(|| source.name.clone())?;
    }
    let mut warn = source.warn();
    let mut out = BufWriter::new(Output::stdout());
    for event in source.replay.events() {
        match event {
            Ok(event) if args.name.as_ref().is_some_and(|name| name != event.name()) => {}
            Ok(event) => json_line(&mut out, &event_json(&event))?,
            Err(error) if error.kind() == ErrorKind::Damaged => warn(&error),
            Err(error) => return Err(error).with_context(|| source.name.clone()),
        }
    }
    out.flush()?;
    Ok(Exit::Success)
}
