use std::path::PathBuf;

use anyhow::Result;
use retake::Limits;

use crate::exit::Exit;
use crate::input::Source;
use crate::output::answer;
use crate::terminal;

#[derive(clap::Args)]
pub struct Args {
    /// One replay
    a: PathBuf,
    /// The other
    b: PathBuf,
}

pub fn run(args: &Args, limits: Limits) -> Result<Exit> {
    let a = Source::open(&args.a, limits)?;
    let b = Source::open(&args.b, limits)?;
    _ = (a.warn(), b.warn());
    let bar = terminal::progress("Comparing", Some(a.replay.frames()));
    let difference =
        retake_inspect::diff([&a.replay, &b.replay], |frames| bar.set_position(frames))?;
    drop(bar);
    answer(difference.is_none(), difference.map_or_else(String::new, |line| format!("{line}\n")))
}
