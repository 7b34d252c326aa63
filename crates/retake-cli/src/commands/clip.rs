use std::path::PathBuf;

use anyhow::{Context, Result};
use retake::{Filter, Limits, Player};

use crate::exit::Exit;
use crate::input::Source;
use crate::output::Destination;
use crate::position::Position;
use crate::terminal;

#[derive(clap::Args)]
pub struct Args {
    /// The replay: a file, a URL, or - for standard input
    replay: PathBuf,
    /// The first frame: seconds (83.5 or 1:23.5), a tick (tick:2500), end or end-5
    #[arg(long, value_name = "POS", allow_negative_numbers = true)]
    from: Option<Position>,
    /// The last frame
    #[arg(long, value_name = "POS", allow_negative_numbers = true)]
    to: Option<Position>,
    /// Keep only what has the audience `all`
    #[arg(long)]
    public: bool,
    #[command(flatten)]
    destination: Destination,
}

pub fn run(args: &Args, limits: Limits) -> Result<Exit> {
    args.destination.refuse_terminal()?;
    args.destination.write(|output| {
        let source = Source::open(&args.replay, limits)?;
        _ = source.warn();
        let mut player = Player::untyped(&source.replay);
        let mut clip = source.replay.clip();
        if let Some(from) = args.from {
            let frame = from.seek(&mut player).with_context(|| source.name.clone())?;
            clip = match from {
                Position::Tick(_) => clip.from_tick(frame.tick()),
                // Several frames may have this time.
                _ => clip.from(frame.time() - source.replay.start_time()),
            };
        }
        if let Some(to) = args.to {
            clip = clip.to_tick(to.seek(&mut player).with_context(|| source.name.clone())?.tick());
        }
        if args.public {
            source.warn_of_hidden_attachments();
            clip = clip.filter(Filter::new().public());
        }
        let bar = terminal::progress("Clipping", None);
        clip.write(bar.wrap_write(output)).map(drop).with_context(|| source.name.clone())
    })?;
    Ok(Exit::Success)
}
