//! What recording costs the game's thread, at 60 Hz in real time.

mod game;
mod through_bevy;
mod through_c;

use anyhow::{Result, ensure};
use retake::{Recorder, World};

use crate::corpus::Corpus;
use crate::crowd::{self, Body, Crowd};
use crate::report::Measurement;
use crate::timing::Times;
use game::{MOVING, RATE, play, play_to_end};

const STILL: usize = 100_000;

pub fn run(corpus: &Corpus) -> Result<Vec<Measurement>> {
    let crowd = Crowd::new(corpus, RATE)?;
    let peer = snapshot(&crowd)?;
    let among_still = record(&crowd, STILL)?;
    let alone = record(&crowd, 0)?;
    let through_c = through_c::record(&crowd)?.median();
    let through_bevy = through_bevy::added_to_a_tick(&crowd)?;
    let percentiles = [("median", 50), ("99th percentile", 99)];
    let beside_peer = percentiles.map(|(name, percent)| {
        Measurement::new(
            format!("Record 10,000 moving entities, {name}"),
            alone.percentile(percent),
        )
        .share_of("`postcard` and `lz4_flex`", peer.percentile(percent))
        .target(if percent == 50 { 0.5 } else { 1.0 }, 0.25)
    });
    let beside_itself = percentiles.map(|(name, percent)| {
        let work = format!("The same among 100,000 still ones, {name}");
        Measurement::new(work, among_still.percentile(percent))
            .share_of("without them", alone.percentile(percent))
            .target(1.5, 1.1)
    });
    let through_hosts = [
        Measurement::new("Record those 10,000 through the C interface, median", through_c)
            .share_of("in Rust", alone.median())
            .target(1.5, 1.1),
        Measurement::new("Record those 10,000 through Bevy, median", through_bevy)
            .share_of("in Rust", alone.median())
            .target(3.0, 1.5),
    ];
    Ok(beside_peer.into_iter().chain(beside_itself).chain(through_hosts).collect())
}

/// The peer reuses its buffers, and stores nothing.
fn snapshot(crowd: &Crowd) -> Result<Times> {
    let mut plain = vec![0; 2 * MOVING * size_of::<Body>()];
    let mut packed = vec![0; lz4_flex::block::get_maximum_output_size(plain.len())];
    let mut length = 0;
    let (times, bodies) = play(crowd, |bodies, times| {
        times.time(|| {
            length = lz4_flex::compress_into(postcard::to_slice(bodies, &mut plain)?, &mut packed)?;
            Ok(())
        })
    })?;
    let unpacked = lz4_flex::decompress(&packed[..length], plain.len())?;
    ensure!(postcard::from_bytes::<Vec<Body>>(&unpacked)? == bodies);
    Ok(times)
}

fn record(crowd: &Crowd, still: usize) -> Result<Times> {
    let (schema, folder) = (crowd.schema()?, tempfile::tempdir()?);
    let (path, mut world) = (folder.path().join("crowd.retake"), World::new(&schema));
    let (mut entities, mut scenery) = (Vec::new(), vec![Body::default(); still]);
    crowd.place(&mut scenery, 0);
    // Spawned in turn, so that the moving ones do not lie together in memory.
    let mut props = Vec::new();
    for index in 0..MOVING {
        entities.extend(crowd::spawn(&mut world, 1));
        world.set(entities[index], &crowd.on_pitch(index, MOVING, 0))?;
        for body in &scenery[index * still / MOVING..(index + 1) * still / MOVING] {
            props.push(world.spawn("prop"));
            world.set(props[props.len() - 1], body)?;
        }
    }
    let mut recorder = Recorder::create(&path, &schema)?;
    let (times, bodies) = play(crowd, |bodies, times| {
        times.time(|| {
            world.set_many::<Body, _>(entities.iter().copied().zip(bodies))?;
            Ok(recorder.record(world.end_tick())?)
        })
    })?;
    recorder.finish()?;
    let player = play_to_end(&path, crowd)?;
    crowd::check(player.world(), &entities, &bodies)?;
    crowd::check(player.world(), &props, &scenery)?;
    Ok(times)
}
