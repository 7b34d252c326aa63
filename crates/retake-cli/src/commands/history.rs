use std::io::{BufWriter, Write};
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use retake::{Entity, Frame, Limits};
use retake_inspect::History;

use crate::exit::Exit;
use crate::input::Source;
use crate::output::{Output, json_line};
use crate::threads::Threads;

#[derive(clap::Args)]
pub struct Args {
    /// The replay: a file, a URL, or - for standard input
    replay: PathBuf,
    /// The entity's id
    #[arg(long, value_name = "ID")]
    entity: u64,
    /// Print only the changes of this field, or the coming and going of this component
    #[arg(long, value_name = "COMPONENT.FIELD")]
    field: Option<String>,
    #[command(flatten)]
    threads: Threads,
}

pub fn run(args: &Args, limits: Limits) -> Result<Exit> {
    let entity = Entity::from_id(args.entity).context("--entity: an id is from 1 to 2^53 - 1")?;
    let source = Source::open(&args.replay, limits)?;
    let history =
        History::new(source.replay.schema(), entity, args.field.as_deref()).context("--field")?;
    let mut warn = source.warn();
    let mut out = BufWriter::new(Output::stdout());
    let mut seen = false;
    let lines_of = |frame: Frame<'_>| {
        let mut text = Vec::new();
        let written = history.changes(frame).iter().try_for_each(|line| json_line(&mut text, line));
        let bytes = text.capacity();
        ((frame.world().contains(entity), written.map(|()| text)), bytes)
    };
    let passed = args.threads.pass(&args.replay).run(&source.replay, lines_of, |frame| {
        match frame {
            Ok((is_there, text)) => {
                seen |= is_there;
                out.write_all(&text?)?;
            }
            Err(damage) => warn(&damage),
        }
        anyhow::Ok(())
    });
    // Only the replay's errors take its name, and not those of the output.
    passed.map_err(|error| match error.is::<retake::Error>() {
        true => error.context(source.name.clone()),
        false => error,
    })?;
    ensure!(seen, "{}: entity {entity} is in none of its frames", source.name);
    out.flush()?;
    Ok(Exit::Success)
}
