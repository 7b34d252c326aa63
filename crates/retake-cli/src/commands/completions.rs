use anyhow::Result;
use clap_complete::Shell;

use crate::exit::Exit;
use crate::output;

#[derive(clap::Args)]
pub struct Args {
    /// The shell that will read the script
    shell: Shell,
}

pub fn run(args: &Args, mut command: clap::Command) -> Result<Exit> {
    // The generator panics if a write fails, as one to a closed pipe does.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut command, "retake", &mut script);
    output::print(script)?;
    Ok(Exit::Success)
}
