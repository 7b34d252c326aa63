use std::io;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use retake::{ErrorKind, Limits, Player};

use crate::input::{Seen, Source, dropped, unfinished};
use crate::output::answer;
use crate::terminal::{self, count, escaped};

/// How many gaps are named.
const GAPS_SHOWN: usize = 10;

#[derive(clap::Args)]
pub struct Args {
    /// The replay: a file, a URL, or - for standard input
    replay: PathBuf,
}

pub fn run(args: &Args, limits: Limits) -> Result<ExitCode> {
    let Source { name, replay } = Source::open(&args.replay, limits)?;
    let mut damage = replay.damage().to_vec();
    let bar = terminal::progress("Checking", Some(replay.frames()));
    let mut player = Player::untyped(&replay);
    let mut frames = 0;
    let mut events = 0;
    let mut last_tick = None;
    let mut gaps = Vec::new();
    let mut more_gaps = 0;
    loop {
        match player.step() {
            Ok(Some(frame)) => {
                frames += 1;
                events += frame.events().len() as u64;
                let before = last_tick.replace(frame.tick());
                match before.filter(|before| frame.follows_gap() && before + 1 < frame.tick()) {
                    Some(_) if gaps.len() == GAPS_SHOWN => more_gaps += 1,
                    Some(before) => gaps.push(format!("{} to {}", before + 1, frame.tick() - 1)),
                    None => {}
                }
                bar.set_position(frames);
            }
            Ok(None) => break,
            Err(error) if error.kind() == ErrorKind::Damaged => damage.push(error),
            Err(error) => return Err(error).context(name),
        }
    }
    for mut attachment in replay.attachments() {
        // Read as a stream, since one may be larger than memory.
        if let Err(error) = io::copy(&mut attachment, &mut io::sink()) {
            match error.downcast::<retake::Error>() {
                Ok(error) if error.kind() == ErrorKind::Damaged => damage.push(error),
                Ok(error) => return Err(error).context(name),
                Err(error) => return Err(error).context(name),
            }
        }
    }
    drop(bar);

    let mut seen = Seen::default();
    let mut lines: Vec<_> = damage
        .iter()
        .filter(|each| seen.is_new(each))
        .map(|each| format!("damaged: {each}"))
        .collect();
    lines.extend((!replay.is_complete()).then(|| unfinished(last_tick)));
    if let Some(dropped) = dropped(&replay) {
        lines.push(dropped);
        lines.extend(gaps.iter().map(|ticks| format!("ticks {ticks} are missing")));
        lines.extend((more_gaps > 0).then(|| format!("and {}", count(more_gaps, "more gap"))));
    }
    let whole = lines.is_empty();
    let decoded = format!("{} and {}", count(frames, "frame"), count(events, "event"));
    lines.push(if whole { format!("ok, {decoded}") } else { format!("{decoded} can be read") });
    let report: String =
        lines.iter().map(|line| escaped(format_args!("{name}: {line}")) + "\n").collect();
    answer(whole, report)
}
