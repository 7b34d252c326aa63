use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result};
use indicatif::ProgressBar;
use retake::Limits;
use retake_formats::{Pass, jsonl, parquet};

use crate::input::Source;
use crate::output::{Destination, Output};
use crate::terminal;
use crate::threads::Threads;

#[derive(clap::Args)]
pub struct Args {
    /// The replay: a file, a URL, or - for standard input
    replay: PathBuf,
    /// What to write [default: parquet if OUT ends in .parquet, or else jsonl]
    #[arg(long)]
    format: Option<Format>,
    #[command(flatten)]
    destination: Destination,
    #[command(flatten)]
    threads: Threads,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// JSON Lines, which import reads back
    Jsonl,
    /// A folder with a table for each component and event
    Parquet,
}

pub fn run(args: &Args, limits: Limits) -> Result<ExitCode> {
    let implied =
        if args.destination.has_extension("parquet") { Format::Parquet } else { Format::Jsonl };
    let open = || Source::open(&args.replay, limits);
    let pass = args.threads.pass(&args.replay);
    match args.format.unwrap_or(implied) {
        Format::Jsonl => args.destination.write(|output| {
            text(&open()?, pass, output, args.destination.is_stdout() && io::stdout().is_terminal())
        }),
        Format::Parquet => args.destination.write_folder(|folder| tables(&open()?, pass, folder)),
    }?;
    Ok(ExitCode::SUCCESS)
}

fn text(source: &Source, pass: Pass, output: Output, to_terminal: bool) -> Result<()> {
    let mut warn = source.warn();
    source.warn_of_attachments(|_| true, "text holds none");
    // A bar would be drawn through the lines.
    let bar = match to_terminal {
        true => ProgressBar::hidden(),
        false => terminal::progress("Exporting", Some(source.replay.frames())),
    };
    jsonl::Exporter::new()
        .pass(pass)
        .progress(|done, _| bar.set_position(done))
        .skip_damage(|damage| bar.suspend(|| warn(damage)))
        .export(&source.replay, output)
        .with_context(|| source.name.clone())
}

fn tables(source: &Source, pass: Pass, folder: &Path) -> Result<()> {
    let mut warn = source.warn();
    source.warn_of_attachments(|_| true, "tables hold none");
    let bar = terminal::progress("Exporting", Some(source.replay.frames()));
    parquet::Exporter::new()
        .pass(pass)
        .progress(|done, _| bar.set_position(done))
        .skip_damage(|damage| bar.suspend(|| warn(damage)))
        .export(&source.replay, folder)
        .with_context(|| source.name.clone())
}
