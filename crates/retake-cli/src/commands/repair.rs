use std::path::PathBuf;

use anyhow::{Context, Result};
use retake::Limits;

use crate::exit::Exit;
use crate::input::Source;
use crate::output::Destination;
use crate::terminal;

#[derive(clap::Args)]
pub struct Args {
    /// The damaged or unfinished replay, or - for standard input
    file: PathBuf,
    #[command(flatten)]
    destination: Destination,
}

pub fn run(args: &Args, limits: Limits) -> Result<Exit> {
    args.destination.refuse_terminal()?;
    args.destination.write(|output| {
        let source = Source::open(&args.file, limits)?;
        let warn = source.warn();
        let bar = terminal::progress("Repairing", Some(source.replay.bytes()));
        let (_, lost) =
            source.replay.repair(bar.wrap_write(output)).with_context(|| source.name.clone())?;
        drop(bar);
        lost.iter().for_each(warn);
        Ok(())
    })?;
    Ok(Exit::Success)
}
