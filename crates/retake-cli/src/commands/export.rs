use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use indicatif::ProgressBar;
use retake::Limits;
use retake_formats::parquet::{self, Dataset, Report};
use retake_formats::{find_replays, jsonl};

use crate::exit::Exit;
use crate::input::Source;
use crate::output::{Destination, Output};
use crate::terminal;
use crate::threads::Threads;

#[derive(clap::Args)]
pub struct Args {
    /// The replay: a file, a URL, or - for standard input. A folder of them becomes one dataset
    replay: PathBuf,
    /// What to write [default: jsonl, or parquet for a folder, --table, --rate or an OUT in .parquet]
    #[arg(long)]
    format: Option<Format>,
    /// Write only this component, event or other table. May be repeated
    #[arg(long = "table", value_name = "NAME")]
    tables: Vec<String>,
    /// Sample each entity this many times a second, blended as in playback
    #[arg(long, value_name = "HZ", allow_negative_numbers = true)]
    rate: Option<f64>,
    /// Write integers from 2^53 up as strings, since jq and JavaScript would round them
    #[arg(long)]
    quote_large_integers: bool,
    #[command(flatten)]
    destination: Destination,
    #[command(flatten)]
    threads: Threads,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    /// JSON Lines, which import reads back unless they are samples
    Jsonl,
    /// A folder with a table for each component and event
    Parquet,
}

impl Args {
    fn format(&self) -> Format {
        let out = &self.destination;
        let is_text =
            out.is_stdout() || ["jsonl", "ndjson", "json"].iter().any(|it| out.has_extension(it));
        let wants_tables = self.replay.is_dir() || self.rate.is_some() || !self.tables.is_empty();
        let is_parquet = out.has_extension("parquet") || (wants_tables && !is_text);
        self.format.unwrap_or(if is_parquet { Format::Parquet } else { Format::Jsonl })
    }
}

pub fn run(args: &Args, limits: Limits) -> Result<Exit> {
    let open = || Source::open(&args.replay, limits);
    match args.format() {
        Format::Parquet if args.quote_large_integers => {
            bail!("--quote-large-integers is for JSON Lines, and Parquet needs none")
        }
        Format::Parquet if args.replay.is_dir() => return dataset(args, limits),
        Format::Parquet => {
            args.destination.write_folder(|folder| tables(&open()?, args, folder))?
        }
        Format::Jsonl if args.replay.is_dir() => {
            bail!(
                "{} is a folder, which becomes Parquet tables: name a folder with -o",
                args.replay.display()
            )
        }
        Format::Jsonl if args.rate.is_none() && !args.tables.is_empty() => {
            bail!("--table needs --format parquet or --rate, as JSON Lines holds a whole replay")
        }
        Format::Jsonl => args.destination.write(|output| text(&open()?, args, output))?,
    }
    Ok(Exit::Success)
}

fn text(source: &Source, args: &Args, output: Output) -> Result<()> {
    let mut warn = source.warn();
    source.warn_of_attachments(|_| true, "text holds none");
    // A bar would be drawn through the lines.
    let bar = match args.destination.is_stdout() && io::stdout().is_terminal() {
        true => ProgressBar::hidden(),
        false => terminal::progress("Exporting", Some(source.replay.frames())),
    };
    let exporter = jsonl::Exporter::new()
        .pass(args.threads.pass(&args.replay))
        .quote_large_integers(args.quote_large_integers)
        .progress(|done, total| advance(&bar, done, total))
        .skip_damage(|damage| bar.suspend(|| warn(damage)));
    let exported = match args.rate {
        Some(rate) => exporter.export_samples(&source.replay, rate, &args.tables, output),
        None => exporter.export(&source.replay, output),
    };
    exported.with_context(|| source.name.clone())
}

fn tables(source: &Source, args: &Args, folder: &Path) -> Result<()> {
    let mut warn = source.warn();
    source.warn_of_attachments(|_| true, "tables hold none");
    let bar = terminal::progress("Exporting", Some(source.replay.frames()));
    parquet::Exporter::new()
        .pass(args.threads.pass(&args.replay))
        .tables(&args.tables)
        .rate(args.rate)
        .progress(|done, total| advance(&bar, done, total))
        .skip_damage(|damage| bar.suspend(|| warn(damage)))
        .export(&source.replay, folder)
        .with_context(|| source.name.clone())
}

/// Answers no if a replay is left out.
fn dataset(args: &Args, limits: Limits) -> Result<Exit> {
    let mut dataset = Dataset::new()
        .tables(&args.tables)
        .rate(args.rate)
        .threads(args.threads.threads)
        .limits(limits);
    for (name, path) in find_replays(&args.replay)? {
        dataset = dataset.replay(name, path);
    }
    let (bar, mut exit) = (terminal::progress("Exporting", Some(0)), Exit::Success);
    let report = |report: Report<'_>| {
        match report {
            Report::Progress { done, total } => advance(&bar, done, total),
            Report::Warning { replay, error } => {
                bar.suspend(|| terminal::warn(format_args!("{replay}: {error}")));
            }
            Report::Failure { replay, error } => {
                bar.suspend(|| terminal::error(format_args!("{replay} is left out: {error}")));
                exit = Exit::No;
            }
        }
        Ok(())
    };
    args.destination.write_folder(|folder| {
        dataset.export(folder, report).map(drop).with_context(|| args.replay.display().to_string())
    })?;
    Ok(exit)
}

fn advance(bar: &ProgressBar, done: u64, total: u64) {
    if bar.length() != Some(total) {
        bar.set_length(total);
    }
    bar.set_position(done);
}
