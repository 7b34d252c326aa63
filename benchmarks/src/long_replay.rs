//! Seeking in a replay of ten hours, beside one of one hour.

use std::path::{Path, PathBuf};

use anyhow::Result;
use retake::{Entity, Mode, Player, Recorder, Replay, World};

use crate::corpus::Corpus;
use crate::crowd::{self, Body, Crowd};
use crate::memory;
use crate::report::Measurement;
use crate::timing::Times;

const RATE: u32 = 30;
const MOVING: usize = 8;
const SEEKS: usize = 1000;

pub fn run(corpus: &Corpus) -> Result<Vec<Measurement>> {
    let (crowd, folder) = (Crowd::new(corpus, RATE)?, tempfile::tempdir()?);
    let (schema, mut dice) = (crowd.schema()?, fastrand::Rng::with_seed(1));
    let paths: [PathBuf; 2] = ["1.retake", "10.retake"].map(|name| folder.path().join(name));
    let entities = record(&crowd, 1, &paths[0])?;
    record(&crowd, 10, &paths[1])?;
    let mut players = [Player::open(&paths[0], &schema)?, Player::open(&paths[1], &schema)?];
    let (mut times, mut bodies) = (<[Times; 2]>::default(), [Body::default(); MOVING]);
    for _ in 0..SEEKS {
        for (player, times) in players.iter_mut().zip(&mut times) {
            let tick = dice.u64(..player.replay().frames());
            times.time(|| player.seek_tick(tick))?;
            crowd.place(&mut bodies, tick);
            crowd::check(player.world(), &entities, &bodies)?;
        }
    }
    let mut results = vec![
        Measurement::new("Seek in 10 hours", times[1].mean())
            .share_of("in 1 hour", times[0].mean())
            .target(1.5, 1.1),
    ];
    if cfg!(target_os = "linux") {
        let long = Measurement::new(
            "Peak memory to seek in 10 hours",
            memory::in_child("--memory-of", &paths[1])?,
        );
        results.push(
            long.share_of("in 1 hour", memory::in_child("--memory-of", &paths[0])?)
                .target(1.5, 1.1),
        );
    }
    Ok(results)
}

fn record(crowd: &Crowd, hours: u64, path: &Path) -> Result<Vec<Entity>> {
    let (schema, mut bodies) = (crowd.schema()?, [Body::default(); MOVING]);
    let mut recorder = Recorder::builder(&schema).mode(Mode::Inline).create(path)?;
    let mut world = World::new(&schema);
    let entities = crowd::spawn(&mut world, MOVING);
    for tick in 0..hours * 3600 * u64::from(RATE) {
        crowd.place(&mut bodies, tick);
        world.set_many::<Body, _>(entities.iter().copied().zip(&bodies))?;
        recorder.record(world.end_tick())?;
    }
    recorder.finish()?;
    Ok(entities)
}

/// Prints the most that opening a replay and seeking in it adds to this process's private memory.
pub fn print_memory(path: &Path) -> Result<()> {
    let (before, mut dice) = (memory::now()?, fastrand::Rng::with_seed(1));
    let (mut player, mut most) = (Player::untyped(&Replay::open(path)?), 0);
    for _ in 0..SEEKS {
        most = most.max(memory::peak_so_far()?);
        player.seek_tick(dice.u64(..player.replay().frames()))?;
    }
    println!("{}", most - before);
    Ok(())
}
