use std::fmt::Write as _;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use clap::value_parser;
use retake::Limits;
use retake_arena::{Demo, Host, PlayerSummary, TICK_RATE};
use retake_net::sim::Conditions;

use crate::commands::view;
use crate::output::{Destination, print};
use crate::terminal::{self, count};

const BOTS: u64 = 4;
const DEFAULT_FOLDER: &str = "retake-demo";

#[derive(clap::Args)]
pub struct Args {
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

fn percent(text: &str) -> Result<f64, &'static str> {
    let percent = text.trim_end_matches('%').parse().ok();
    percent
        .filter(|percent| (0.0..=100.0).contains(percent))
        .ok_or("expected a number from 0 to 100")
}

pub fn run(args: &Args, limits: Limits) -> Result<ExitCode> {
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

    let (server, players) = play(args)?;
    let replays = [&server].into_iter().chain(players.iter().map(|player| &player.replay));
    fs::create_dir_all(&folder).with_context(|| format!("cannot make {}", folder.display()))?;
    write_all(&paths.iter().zip(replays).collect::<Vec<_>>(), args.force)?;

    print(summary(args, &players, &paths[0], server.len())?)?;
    for player in &players {
        if let Some(reason) = &player.dropped {
            terminal::warn(format_args!("{} was dropped: {reason}", Host::name(player.owner)));
        }
    }
    if args.no_view {
        return Ok(ExitCode::SUCCESS);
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

fn play(args: &Args) -> Result<(Vec<u8>, Vec<PlayerSummary>)> {
    let link =
        Conditions::new().round_trip(Duration::from_millis(args.rtt)).loss(args.loss / 100.0);
    let mut demo = Demo::new(BOTS, args.seed, link)?;
    let ticks = args.seconds * u64::from(TICK_RATE);
    let bar = terminal::progress("Playing", Some(ticks));
    // The first frame is at time 0, so this many more make the replay as long as was asked.
    for _ in 0..=ticks {
        demo.tick()?;
        bar.inc(1);
    }
    Ok(demo.finish()?)
}

/// Each is written within the one before, so none is kept until all are whole.
fn write_all(files: &[(&PathBuf, &Vec<u8>)], force: bool) -> Result<()> {
    let [(path, bytes), rest @ ..] = files else { return Ok(()) };
    Destination::new(path, force).write(|mut output| {
        output.write_all(bytes)?;
        write_all(rest, force)
    })
}

fn summary(args: &Args, players: &[PlayerSummary], path: &Path, bytes: usize) -> Result<String> {
    let Args { seconds, seed, rtt, loss, .. } = args;
    let kills = count(players.iter().map(|player| u64::from(player.deaths)).sum(), "kill");
    let mut text = format!(
        "{kills} in {seconds} s, with seed {seed}, a round trip of {rtt} ms and {loss}% loss\n\n"
    );
    text +=
        "client    kills  deaths  predictions  rejections  corrections  bytes sent  replay bytes\n";
    for player in players {
        let PlayerSummary {
            owner, kills, deaths, predictions, rejections, corrections, bytes, ..
        } = player;
        let name = format!("{owner} {}", Host::name(*owner));
        let replay = player.replay.len();
        writeln!(
            text,
            "{name:9} {kills:5} {deaths:7} {predictions:12} {rejections:11} {corrections:12} {bytes:11} {replay:13}"
        )?;
    }
    writeln!(
        text,
        "\nThe server's replay is {}, {bytes} bytes.",
        terminal::escaped(path.display())
    )?;
    Ok(text)
}
