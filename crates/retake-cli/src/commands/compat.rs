use std::path::PathBuf;

use anyhow::Result;
use retake::{Compatibility, Limits};

use crate::exit::Exit;
use crate::input::read_schema;
use crate::output::answer;
use crate::terminal::escaped;

#[derive(clap::Args)]
pub struct Args {
    /// A replay or JSON Lines file with the schema that was recorded
    old: PathBuf,
    /// One with the schema that reads it
    new: PathBuf,
}

pub fn run(args: &Args, limits: Limits) -> Result<Exit> {
    let compatibility =
        Compatibility::between(&read_schema(&args.old, limits)?, &read_schema(&args.new, limits)?);
    let report = match compatibility.notes() {
        [] => "everything reads as it was recorded\n".to_owned(),
        notes => notes.iter().map(|note| escaped(note) + "\n").collect(),
    };
    answer(compatibility.is_convertible(), report)
}
