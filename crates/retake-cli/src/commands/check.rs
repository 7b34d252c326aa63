use std::io;
use std::path::PathBuf;

use anyhow::{Context, Result};
use retake::{ErrorKind, Frame, Limits};

use crate::exit::Exit;
use crate::input::{Seen, Source, dropped, unfinished};
use crate::output::answer;
use crate::terminal::{self, count, escaped};
use crate::threads::Threads;

/// How many gaps are named.
const GAPS_SHOWN: usize = 10;

#[derive(clap::Args)]
pub struct Args {
    /// The replay: a file, a URL, or - for standard input
    replay: PathBuf,
    #[command(flatten)]
    threads: Threads,
}

pub fn run(args: &Args, limits: Limits) -> Result<Exit> {
    let Source { name, replay } = Source::open(&args.replay, limits)?;
    let (skipped, mut damage): (Vec<_>, Vec<_>) =
        replay.damage().iter().cloned().partition(|error| error.kind() == ErrorKind::Skipped);
    // The last of these may have a frame that only carries their events.
    let dropped_at_end = skipped.first().and_then(retake::Error::lost_ticks);
    let bar = terminal::progress("Checking", Some(replay.frames()));
    let mut frames = 0;
    let mut events = 0;
    let mut last_tick = None;
    let mut gaps = Vec::new();
    let mut more_gaps = 0;
    let mut note_gap = |first: u64, last: u64| match gaps.len() {
        GAPS_SHOWN => more_gaps += 1,
        _ => gaps.push(format!("{first} to {last}")),
    };
    let summary = |frame: Frame<'_>| ((frame.tick(), frame.follows_gap(), frame.events().len()), 0);
    let passed = args.threads.pass(&args.replay).checking().run(&replay, summary, |frame| {
        match frame {
            Ok((tick, follows_gap, its_events)) => {
                frames += 1;
                events += its_events as u64;
                match last_tick.replace(tick).filter(|before| follows_gap && before + 1 < tick) {
                    Some(before) if dropped_at_end.is_some_and(|end| end.first <= before + 1) => {}
                    Some(before) => note_gap(before + 1, tick - 1),
                    None => {}
                }
                bar.set_position(frames);
            }
            Err(error) => damage.push(error),
        }
        Ok::<_, retake::Error>(())
    });
    passed.with_context(|| name.clone())?;
    if let Some(end) = dropped_at_end {
        note_gap(end.first, end.last.unwrap_or(end.first));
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
    let dropped = dropped(&replay);
    if dropped.is_some() || dropped_at_end.is_some() {
        lines.extend(dropped);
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
