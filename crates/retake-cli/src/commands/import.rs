use std::io::{Read, Write};
use std::path::PathBuf;

use anyhow::{Context, Result};
use retake::Limits;
use retake_formats::Importer;

use crate::exit::Exit;
use crate::input::Input;
use crate::output::Destination;
use crate::pipe::Pipe;
use crate::terminal;

#[derive(clap::Args)]
pub struct Args {
    /// The file to convert, or - for standard input. Its content tells the format
    #[arg(value_name = "IN")]
    input: PathBuf,
    #[command(flatten)]
    destination: Destination,
}

pub fn run(args: &Args, limits: Limits) -> Result<Exit> {
    args.destination.refuse_terminal()?;
    let mut input = Input::open(&args.input)?;
    let name = input.name.clone();
    let import = |input: &mut dyn Read, length, output| {
        convert(input, &name, length, output, limits).map(drop).context(name.clone())
    };
    match input.length {
        length @ Some(_) => args.destination.write(|output| import(&mut input, length, output))?,
        // What came through a pipe cannot be read again, so an interrupt must not discard it.
        None => {
            let mut pipe = Pipe::new(input)?;
            args.destination.write_unguarded(|output| import(&mut pipe, None, output))?;
            pipe.pass_signal_on()?;
        }
    }
    Ok(Exit::Success)
}

/// Imports `input`, which has `length` bytes if that is known, and shows the progress.
pub fn convert<W: Write + Send + 'static>(
    input: impl Read,
    name: &str,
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
    let warn =
        |warning: &retake::Error| bar.suspend(|| terminal::warn(format_args!("{name}: {warning}")));
    importer.warnings(warn).import(bar.wrap_read(input), output)
}
