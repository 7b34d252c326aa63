//! The `battle` command: arguments, files and printing.

mod blame;
mod output;

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use battle::bot;
use battle::narrator::Narrator;
use battle::rules::Battle;
use clap::Parser;
use retake::Replay;
use retake_formats::{Format, Importer};
use retake_lockstep::{Fallible, Verifier};

use crate::blame::about;
use crate::output::Destination;

/// A card battle that is recorded as inputs, and verified by rerunning them.
#[derive(Parser)]
#[command(version)]
enum Arguments {
    /// Record a match between two bots
    Play {
        /// Decides the decks, the shuffle and the bots' choices
        #[arg(long, default_value_t = 0)]
        seed: u64,
        /// Also record the state, which `retake view` and later rules can play
        #[arg(long)]
        state: bool,
        #[command(flatten)]
        output: Destination,
    },
    /// Narrate a match
    Show {
        /// A replay, or one in JSON Lines
        file: PathBuf,
    },
    /// Rerun matches and print a line of JSON for each. Exits with 1 unless all are valid
    Verify {
        /// The replays
        #[arg(required = true, value_name = "FILE")]
        files: Vec<PathBuf>,
    },
    /// Verify a match and write it again with its state, so that it outlives these rules
    AddState {
        /// A replay
        file: PathBuf,
        #[command(flatten)]
        output: Destination,
    },
}

fn main() -> ExitCode {
    // In a worker, this never returns.
    let verifier = Verifier::init::<Battle>();
    let done = match Arguments::parse() {
        Arguments::Verify { files } => return verifier.run(files),
        Arguments::Play { seed, state, output } => play(seed, state, &output),
        Arguments::Show { file } => show(&file),
        Arguments::AddState { file, output } => add_state(&file, &output),
    };
    let reader_left = |error: &io::Error| error.kind() == io::ErrorKind::BrokenPipe;
    match done {
        Err(error) if !error.downcast_ref().is_some_and(reader_left) => {
            eprintln!("error: {error}");
            ExitCode::from(2)
        }
        _ => ExitCode::SUCCESS,
    }
}

fn play(seed: u64, state: bool, output: &Destination) -> Fallible {
    output.write(&bot::play(bot::recording().state(state), seed)?)
}

fn add_state(file: &Path, output: &Destination) -> Fallible {
    let bytes = retake_lockstep::add_state::<Battle, _>(&open(file)?, Vec::new());
    output.write(&bytes.map_err(about(file))?)
}

fn show(file: &Path) -> Fallible {
    let replay = open(file)?;
    let mut player = retake_lockstep::player::<Battle>(&replay).map_err(about(file))?;
    let mut narrator = Narrator::default();
    let mut out = io::stdout().lock();
    while let Some(frame) = player.step()? {
        narrator.tell(frame).iter().try_for_each(|line| writeln!(out, "{line}"))?;
    }
    if !narrator.saw_a_fighter() {
        return Err(about(file)("this is no battle: nothing in it has the component `Fighter`"));
    }
    if !replay.is_complete() {
        eprintln!("warning: {}: the recording breaks off here", file.display());
    }
    Ok(())
}

fn open(path: &Path) -> Fallible<Replay> {
    let mut file = File::open(path).map_err(about(path))?;
    let mut head = Vec::new();
    (&file).take(Format::HEAD_BYTES as u64).read_to_end(&mut head).map_err(about(path))?;
    if Format::detect(&head) != Some(Format::JsonLines) {
        return Ok(Replay::open(path)?);
    }
    file.rewind().map_err(about(path))?;
    Ok(Replay::from_bytes(Importer::new().import(file, Vec::new()).map_err(about(path))?)?)
}
