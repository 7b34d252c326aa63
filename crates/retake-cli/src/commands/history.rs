use std::io::{BufWriter, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use retake::{Entity, ErrorKind, Limits, Player};
use retake_inspect::History;

use crate::input::Source;
use crate::output::{Output, json_line};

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
}

pub fn run(args: &Args, limits: Limits) -> Result<ExitCode> {
    let entity = Entity::from_id(args.entity).context("--entity: an id is from 1 to 2^53 - 1")?;
    let source = Source::open(&args.replay, limits)?;
    let history =
        History::new(source.replay.schema(), entity, args.field.as_deref()).context("--field")?;
    let mut player = Player::untyped(&source.replay);
    let mut warn = source.warn();
    let mut out = BufWriter::new(Output::stdout());
    let mut seen = false;
    loop {
        match player.step() {
            Ok(Some(frame)) => {
                seen |= frame.world().contains(entity);
                history.changes(frame).iter().try_for_each(|line| json_line(&mut out, line))?;
            }
            Ok(None) => break,
            Err(error) if error.kind() == ErrorKind::Damaged => warn(&error),
            Err(error) => return Err(error).with_context(|| source.name.clone()),
        }
    }
    ensure!(seen, "{}: entity {entity} is in none of its frames", source.name);
    out.flush()?;
    Ok(ExitCode::SUCCESS)
}
