//! The size of Slippi games, whose floats have no precisions.

use std::process::Command;

use anyhow::{Result, ensure};
use retake::Replay;
use retake_formats::jsonl::Exporter;

use crate::corpus::{self, Corpus};
use crate::program::output_of;
use crate::report::Measurement;

pub fn run(corpus: &Corpus) -> Result<Vec<Measurement>> {
    let (paths, mut ours, mut theirs) = (corpus.paths("slippi", "slp")?, 0, 0);
    for path in &paths {
        let (source, script) = (std::fs::read(path)?, path.with_file_name("slippi.py"));
        let packed = output_of(Command::new("xz").arg("-9"), &source)?;
        ensure!(output_of(Command::new("xz").arg("-d"), &packed)? == source);
        let file = corpus::import(&output_of(Command::new("python3").args([&script, path]), &[])?)?;
        (ours, theirs) = (ours + file.len(), theirs + packed.len());
        let mut text = Vec::new();
        Exporter::new().export(&Replay::from_bytes(file)?, &mut text)?;
        let back = output_of(Command::new("python3").arg(&script).arg("--back"), &text)?;
        ensure!(back == source, "{} does not come back byte for byte", path.display());
    }
    let work = format!("Size of {} Slippi games", paths.len());
    Ok(vec![Measurement::new(work, ours).less_than("`xz -9`", theirs).target(1.4, 1.8)])
}
