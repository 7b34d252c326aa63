use std::path::PathBuf;

use anyhow::{Context, Result};
use retake::{Limits, Player};
use retake_inspect::state_json;

use crate::exit::Exit;
use crate::input::{Source, read_schema};
use crate::output::{json_line, print};
use crate::position::Position;
use crate::terminal;

#[derive(clap::Args)]
#[command(override_usage = "retake state [OPTIONS] <REPLAY> --at <POS>...")]
pub struct Args {
    /// The replay: a file, a URL, or - for standard input
    replay: PathBuf,
    /// Seconds from the first frame (83.5 or 1:23.5), a tick (tick:2500), end or end-5
    #[arg(long, value_name = "POS", required = true, num_args = 1.., allow_negative_numbers = true)]
    at: Vec<Position>,
    /// Read through the schema of this replay or JSON Lines file
    #[arg(long = "as", value_name = "OTHER")]
    other: Option<PathBuf>,
}

pub fn run(args: &Args, limits: Limits) -> Result<Exit> {
    let source = Source::open(&args.replay, limits)?;
    _ = source.warn();
    let mut player = match &args.other {
        Some(other) => Player::new(&source.replay, &read_schema(other, limits)?),
        None => Player::untyped(&source.replay),
    };
    // Held back, so that a bad position leaves no partial output.
    let mut lines = Vec::new();
    for position in &args.at {
        let frame = position.seek(&mut player).with_context(|| source.name.clone())?;
        json_line(&mut lines, &state_json(frame))?;
    }
    player.compatibility().notes().iter().filter(|note| note.is_loss()).for_each(terminal::warn);
    print(lines)?;
    Ok(Exit::Success)
}
