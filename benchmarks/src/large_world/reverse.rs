//! Reverse play of a large world: its slowest frame, and its memory.

use std::path::Path;
use std::time::Duration;

use anyhow::{Result, ensure};
use retake::{Playback, Player, Replay};

use super::scene::{RATE, Scene};
use crate::corpus::Corpus;
use crate::memory;
use crate::report::Measurement;
use crate::timing::{Effort, Times};

/// The machine's own pauses are told from slow frames by playing each frame this often.
const ROUNDS: usize = 3;
const DEFAULT_BUDGET: usize = 64 << 20;

pub fn run(corpus: &Corpus, effort: Effort) -> Result<Vec<Measurement>> {
    let scene = Scene::new(corpus, effort)?;
    let (file, _) = scene.record()?;
    let replay = Replay::from_bytes(file.clone())?;
    let player = || Player::new(&replay, &scene.schema);
    there_and_back(player(), |playback, tick| scene.check(playback.frame(), tick))?;
    let (mut forward, mut clocked, mut backward) = (Times::default(), Times::default(), Vec::new());
    for _ in 0..ROUNDS {
        forward.push(scene.play(&replay)?);
        let [there, back] = there_and_back(player(), |_, _| Ok(()))?;
        clocked.push(there.mean());
        backward.push(back);
    }
    let backward = Times::least_of_each(&backward);
    let beside_forward = |work, time: Duration| {
        Measurement::new(work, time).share_of("the mean frame forward", forward.median())
    };
    let mut results = vec![
        beside_forward("Their worst frame in reverse", backward.percentile(100)).target(5.0, 2.0),
        beside_forward("Their mean frame in reverse", backward.mean()),
        beside_forward("Their mean frame forward, ready to turn round", clocked.median()),
    ];
    if cfg!(target_os = "linux") {
        let copy = tempfile::NamedTempFile::new()?;
        std::fs::write(&copy, file)?;
        let added = memory::in_child("--reverse-memory-of", copy.path())?;
        let added = Measurement::new("Memory that their reverse play adds", added);
        results.push(added.share_of("its budget", DEFAULT_BUDGET).target(1.0, 1.0));
    }
    Ok(results)
}

/// Prints how much more memory reverse play takes than a player that only goes forward.
pub fn print_memory(path: &Path) -> Result<()> {
    let mut player = Player::untyped(&Replay::open(path)?);
    while player.step()?.is_some() {}
    let before = memory::peak_so_far()?;
    let replay = player.replay().clone();
    drop(player);
    there_and_back(Player::untyped(&replay), |_, _| Ok(()))?;
    println!("{}", memory::peak_so_far()?.saturating_sub(before));
    Ok(())
}

/// Times every frame to the end, and every frame of the way back, from the first after the turn.
fn there_and_back(
    player: Player,
    mut check: impl FnMut(&Playback, u64) -> Result<()>,
) -> Result<[Times; 2]> {
    let last = player.replay().last_tick().unwrap_or(0);
    let (mut playback, frame) = (Playback::new(player), Duration::from_secs(1) / RATE);
    let [mut there, mut back] = <[Times; 2]>::default();
    while !playback.is_at_end() {
        there.time(|| playback.advance(frame))?;
    }
    playback.set_speed(-1.0)?;
    // The clock stays halfway between frames, so that rounding cannot skip one.
    let mut elapsed = frame / 2;
    for tick in (0..last).rev() {
        back.time(|| playback.advance(elapsed))?;
        elapsed = frame;
        let shown = playback.frame().map(|frame| frame.tick());
        ensure!(shown == Some(tick), "reverse play shows {shown:?} in place of tick {tick}");
        check(&playback, tick)?;
    }
    Ok([there, back])
}
