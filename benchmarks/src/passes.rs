//! Passes over whole matches, on all cores beside one.

use anyhow::{Result, ensure};
use retake::{Frame, Replay};
use retake_formats::Pass;
use retake_formats::jsonl::Exporter;

use crate::corpus::{self, Corpus};
use crate::report::Measurement;
use crate::timing::{Effort, Times};

pub fn run(corpus: &Corpus, effort: Effort) -> Result<Vec<Measurement>> {
    let sources = corpus.matches()?;
    let replays = sources.iter().take(effort.choose(usize::MAX, 3));
    let replays = replays.map(|source| Ok(Replay::from_bytes(corpus::import(source)?)?));
    let replays = replays.collect::<Result<Vec<_>>>()?;
    Ok(vec![
        compare("Check a match on all cores", &replays, count_events)?,
        compare("Export a match as text on all cores", &replays, export)?,
    ])
}

fn compare<T: PartialEq>(
    work: &str,
    replays: &[Replay],
    pass_over: fn(&Replay, Pass) -> Result<T>,
) -> Result<Measurement> {
    let [mut on_all, mut on_one] = <[Times; 2]>::default();
    for replay in replays {
        let expected = on_one.time(|| pass_over(replay, Pass::new().threads(1)))?;
        ensure!(on_all.time(|| pass_over(replay, Pass::new()))? == expected, "the outputs differ");
    }
    Ok(Measurement::new(work, on_all.mean()).less_than("on one", on_one.mean()))
}

/// How many events each frame has.
fn count_events(replay: &Replay, pass: Pass) -> Result<Vec<usize>> {
    let (mut counts, count) = (Vec::new(), |frame: Frame<'_>| (frame.events().len(), 0));
    pass.run(replay, count, |count| count.map(|count| counts.push(count)))?;
    ensure!(counts.len() as u64 == replay.frames(), "frames are missing");
    Ok(counts)
}

fn export(replay: &Replay, pass: Pass) -> Result<Vec<u8>> {
    let mut text = Vec::new();
    Exporter::new().pass(pass).export(replay, &mut text)?;
    Ok(text)
}
