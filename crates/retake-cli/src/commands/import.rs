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
    args.destination.write(|output| {
        let (name, bar) = (input.name.clone(), terminal::progress("Reading", input.length));
        let mut converting = false;
        let importer = Importer::new().limits(limits).progress(|done, total| {
            if !std::mem::replace(&mut converting, true) {
                terminal::restart(&bar, "Converting", total);
            }
            bar.set_position(done);
        });
        importer.import(bar.wrap_read(input), output).map(drop).context(name)
    })?;
    Ok(ExitCode::SUCCESS)
}
