use std::io::{Read, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use retake::Limits;
use retake_formats::Importer;

use crate::input::Input;
use crate::output::Destination;
use crate::terminal;

#[derive(clap::Args)]
pub struct Args {
    /// The file to convert, or - for standard input. Its content tells the format
    #[arg(value_name = "IN")]
    input: PathBuf,
    #[command(flatten)]
    destination: Destination,
}

pub fn run(args: &Args, limits: Limits) -> Result<ExitCode> {
    args.destination.refuse_terminal()?;
    let input = Input::open(&args.input)?;
    let name = input.name.clone();
    let length = input.length;
    args.destination
        .write(|output| convert(input, length, output, limits).map(drop).context(name))?;
    Ok(ExitCode::SUCCESS)
}

/// Imports `input`, which has `length` bytes if that is known, and shows the progress.
pub fn convert<W: Write + Send + 'static>(
    input: impl Read,
    length: Option<u64>,
    output: W,
    limits: Limits,
) -> retake_formats::Result<W> {
    let bar = terminal::progress("Reading", length);
    let mut converting = false;
    let importer = Importer::new().limits(limits).progress(|done, total| {
        if !std::mem::replace(&mut converting, true) {
            terminal::restart(&bar, "Converting", total);
        }
        bar.set_position(done);
    });
    importer.import(bar.wrap_read(input), output)
}
