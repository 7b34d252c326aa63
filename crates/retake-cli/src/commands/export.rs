use std::io::{self, IsTerminal};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use indicatif::ProgressBar;
use retake::Limits;
use retake_formats::jsonl::Exporter;

use crate::input::Source;
use crate::output::Destination;
use crate::terminal;

#[derive(clap::Args)]
pub struct Args {
    /// The replay: a file, a URL, or - for standard input
    replay: PathBuf,
    #[command(flatten)]
    destination: Destination,
}

pub fn run(args: &Args, limits: Limits) -> Result<ExitCode> {
    args.destination.write(|output| {
        let source = Source::open(&args.replay, limits)?;
        let mut warn = source.warn();
        for attachment in source.replay.attachments() {
            let (file, name) = (&source.name, attachment.name());
            terminal::warn(format_args!(
                "{file}: the attachment `{name}` is left out: text holds none"
            ));
        }
        // A bar would be drawn through the lines.
        let bar = match args.destination.is_stdout() && io::stdout().is_terminal() {
            true => ProgressBar::hidden(),
            false => terminal::progress("Exporting", Some(source.replay.frames())),
        };
        Exporter::new()
            .progress(|done, _| bar.set_position(done))
            .skip_damage(|damage| bar.suspend(|| warn(damage)))
            .export(&source.replay, output)
            .with_context(|| source.name.clone())
    })?;
    Ok(ExitCode::SUCCESS)
}
