//! Runs the peers and tools that are programs of their own.

use std::io::{Seek, Write};
use std::process::Command;

use anyhow::{Context, Result, ensure};

/// What a command prints when it is given `input`.
pub fn output_of(command: &mut Command, input: &[u8]) -> Result<Vec<u8>> {
    // A file cannot fill up, as a pipe would while the output is not being read.
    let mut file = tempfile::tempfile()?;
    file.write_all(input)?;
    file.rewind()?;
    let output = command.stdin(file).output().with_context(|| format!("cannot run {command:?}"))?;
    let complaint = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "{command:?} failed: {complaint}");
    Ok(output.stdout)
}
