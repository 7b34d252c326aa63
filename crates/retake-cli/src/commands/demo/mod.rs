mod arena;
mod football;

use std::fs;
use std::io::Write;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use clap::value_parser;
use retake::Limits;
use retake_net::sim::Conditions;

use crate::commands::view;
use crate::exit::Exit;
use crate::output::{Destination, print};
use crate::terminal;

const BOTS: u64 = retake_football::PLAYERS;
const DEFAULT_FOLDER: &str = "retake-demo";

#[derive(clap::Args)]
pub struct Args {
    /// What the bots play
    #[arg(long, value_enum, default_value_t = Game::Arena)]
    game: Game,
    /// The folder for the replays [default: retake-demo, with a number if that exists]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// The length of the match, up to ten hours
    #[arg(long, value_name = "N", default_value_t = 60, value_parser = value_parser!(u64).range(1..=36_000))]
    seconds: u64,
    /// The same seed gives the same match
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
    /// Each bot's round trip, in milliseconds
    #[arg(long, value_name = "MS", default_value_t = 100, value_parser = value_parser!(u64).range(..=5_000))]
    rtt: u64,
    /// The share of packets lost in each direction
    #[arg(long, value_name = "PERCENT", default_value_t = 2.0, value_parser = percent)]
    loss: f64,
    /// Do not open the viewer
    #[arg(long)]
    no_view: bool,
    /// Replace the replays in DIR if they exist
    #[arg(short, long)]
    force: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Game {
    /// A shooter with abilities
    Arena,
    /// Two against two, with cars and a ball that all predict
    Football,
}

/// A finished match of any game.
struct Played {
    /// How it ended, as the start of a sentence.
    outcome: String,
    /// A line for each client, under a heading.
    table: String,
    /// The server's, and then each client's.
    replays: Vec<Vec<u8>>,
    /// The names of those who lost their connection, with why.
    dropped: Vec<(String, String)>,
}

impl Args {
    fn link(&self) -> Conditions {
        Conditions::new().round_trip(Duration::from_millis(self.rtt)).loss(self.loss / 100.0)
    }

    fn run_ticks(&self, rate: u32, mut tick: impl FnMut() -> retake::Result<()>) -> Result<()> {
        let ticks = self.seconds * u64::from(rate);
        let bar = terminal::progress("Playing", Some(ticks));
        // The first frame is at time 0, so this many more make the replay as long as was asked.
        for _ in 0..=ticks {
            tick()?;
            bar.inc(1);
        }
        Ok(())
    }
}

fn percent(text: &str) -> Result<f64, &'static str> {
    let percent = text.trim_end_matches('%').parse().ok();
    percent
        .filter(|percent| (0.0..=100.0).contains(percent))
        .ok_or("expected a number from 0 to 100")
}

pub fn run(args: &Args, limits: Limits) -> Result<Exit> {
    let folder = args.out.clone().unwrap_or_else(unused_folder);
    let clients = (1..=BOTS).map(|owner| format!("client-{owner}.retake"));
    let paths: Vec<_> = ["server.retake".to_owned()]
        .into_iter()
        .chain(clients)
        .map(|name| folder.join(name))
        .collect();
    if let Some(path) = paths.iter().find(|path| !args.force && path.symlink_metadata().is_ok()) {
        bail!("{} exists: pass --force to replace it", path.display());
    }
    if folder.exists() && !folder.is_dir() {
        bail!("{} is not a folder", folder.display());
    }

    let Played { outcome, table, replays, dropped } = match args.game {
        Game::Arena => arena::play(args)?,
        Game::Football => football::play(args)?,
    };
    fs::create_dir_all(&folder).with_context(|| format!("cannot make {}", folder.display()))?;
    write_all(&paths.iter().zip(&replays).collect::<Vec<_>>(), args.force)?;

    let Args { seconds, seed, rtt, loss, .. } = args;
    print(format!(
        "{outcome} in {seconds} s, with seed {seed}, a round trip of {rtt} ms and {loss}% loss\n\n\
         {table}\nThe server's replay is {}, {} bytes.\n",
        terminal::escaped(paths[0].display()),
        replays[0].len()
    ))?;
    for (name, reason) in dropped {
        terminal::warn(format_args!("{name} was dropped: {reason}"));
    }
    if args.no_view {
        return Ok(Exit::Success);
    }
    view::show(&paths[0], view::ANY_LOCAL_PORT, true, limits)
}

fn unused_folder() -> PathBuf {
    let mut folder = PathBuf::from(DEFAULT_FOLDER);
    let mut number = 1;
    while folder.symlink_metadata().is_ok() {
        number += 1;
        folder = format!("{DEFAULT_FOLDER}-{number}").into();
    }
    folder
}

/// Each is written within the one before, so none is kept until all are whole.
fn write_all(files: &[(&PathBuf, &Vec<u8>)], force: bool) -> Result<()> {
    let [(path, bytes), rest @ ..] = files else { return Ok(()) };
    Destination::new(path, force).write(|mut output| {
        output.write_all(bytes)?;
        write_all(rest, force)
    })
}
