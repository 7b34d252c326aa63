//! 10,000 moving entities: writing, playing, seeking, reverse play and size.

mod codec1;
mod scene;

use std::time::Duration;

use anyhow::{Result, ensure};
use retake::{Playback, Player, Replay};

use crate::corpus::Corpus;
use crate::crowd::Body;
use crate::report::Measurement;
use crate::timing::{Effort, Times};
use scene::{MOVING, RATE, Scene};

const SEEKS_A_ROUND: usize = 10;
/// The machine's own pauses are told from slow frames by playing each frame this often.
const REVERSE_ROUNDS: usize = 3;

fn scene(corpus: &Corpus, effort: Effort) -> Result<Scene> {
    Scene::new(corpus, effort.choose(15, 5))
}

pub fn speed(corpus: &Corpus, effort: Effort) -> Result<Vec<Measurement>> {
    let (scene, mut dice) = (scene(corpus, effort)?, fastrand::Rng::with_seed(1));
    let [mut encoding, mut decoding, mut writing, mut playing, mut seeking] =
        <[Times; 5]>::default();
    for _ in 0..effort.choose(5, 1) {
        let (encode, decode) = snapshots(&scene)?;
        encoding.push(encode);
        decoding.push(decode);
        let (file, write) = scene.record()?;
        writing.push(write);
        let replay = Replay::from_bytes(file)?;
        scene.check_all(&replay)?;
        playing.push(play(&scene, &replay)?);
        let mut player = Player::new(&replay, &scene.schema);
        for _ in 0..SEEKS_A_ROUND {
            // From the start, so that no seek gains from where the last one ended.
            player.seek_tick(0)?;
            let tick = dice.u64(scene.ticks());
            scene.check(Some(seeking.time(|| player.seek_tick(tick))?), tick)?;
        }
    }
    Ok(vec![
        Measurement::new("Play a frame of 10,000 moving entities", playing.median())
            .share_of("decoding a snapshot", decoding.median())
            .target(4.0, 2.0),
        Measurement::new("The writer's work for such a frame", writing.median())
            .share_of("encoding a snapshot", encoding.median())
            .target(2.0, 1.0),
        Measurement::new("Seek among those 10,000", seeking.mean())
            .share_of("decoding a snapshot", decoding.median())
            .target(200.0, 100.0),
    ])
}

pub fn size(corpus: &Corpus, effort: Effort) -> Result<Vec<Measurement>> {
    let scene = scene(corpus, effort)?;
    let files = [scene.record()?.0, codec1::record(&scene)?];
    let [ours, theirs] = files.each_ref().map(Vec::len);
    for file in files {
        scene.check_all(&Replay::from_bytes(file)?)?;
    }
    let work = format!("Size of {} s of those 10,000", scene.ticks().end / u64::from(RATE));
    Ok(vec![Measurement::new(work, ours).share_of("codec 1", theirs).target(1.15, 0.9)])
}

pub fn reverse(corpus: &Corpus, effort: Effort) -> Result<Vec<Measurement>> {
    let scene = scene(corpus, effort)?;
    let replay = Replay::from_bytes(scene.record()?.0)?;
    there_and_back(&scene, &replay, true)?;
    let (mut forward, mut backward) = (Times::default(), Vec::new());
    for _ in 0..REVERSE_ROUNDS {
        forward.push(play(&scene, &replay)?);
        backward.push(there_and_back(&scene, &replay, false)?);
    }
    let backward = Times::least_of_each(&backward);
    Ok(vec![
        Measurement::new("Their worst frame in reverse", backward.percentile(100))
            .share_of("the mean frame forward", forward.median())
            .target(5.0, 2.0),
        Measurement::new("Their mean frame in reverse", backward.mean())
            .share_of("the mean frame forward", forward.median()),
    ])
}

/// The mean times to encode and to decode a snapshot. The peer reuses its buffers.
fn snapshots(scene: &Scene) -> Result<(Duration, Duration)> {
    let mut plain = vec![0; 2 * MOVING * size_of::<Body>()];
    let mut packed = vec![0; lz4_flex::block::get_maximum_output_size(plain.len())];
    let [mut encoding, mut decoding] = <[Times; 2]>::default();
    for tick in scene.ticks() {
        let bodies = scene.bodies(tick);
        let length = encoding.time(|| -> Result<_> {
            Ok(lz4_flex::compress_into(postcard::to_slice(&bodies, &mut plain)?, &mut packed)?)
        })?;
        let decoded = decoding.time(|| -> Result<Vec<Body>> {
            let length = lz4_flex::decompress_into(&packed[..length], &mut plain)?;
            Ok(postcard::from_bytes(&plain[..length])?)
        })?;
        ensure!(decoded == bodies, "the snapshot of tick {tick} is wrong");
    }
    Ok((encoding.mean(), decoding.mean()))
}

/// The mean time of a frame, checkpoints included.
fn play(scene: &Scene, replay: &Replay) -> Result<Duration> {
    let (mut player, mut times) = (Player::new(replay, &scene.schema), Times::default());
    for _ in scene.ticks() {
        times.time(|| player.step().map(drop))?;
    }
    scene.check(player.frame(), scene.ticks().end - 1)?;
    Ok(times.mean())
}

/// Plays to the end, turns round, and times every frame of the way back, the first included.
fn there_and_back(scene: &Scene, replay: &Replay, checks_bodies: bool) -> Result<Times> {
    let mut playback = Playback::new(Player::new(replay, &scene.schema));
    let (frame, mut times) = (Duration::from_secs(1) / RATE, Times::default());
    while !playback.is_at_end() {
        playback.advance(frame)?;
    }
    playback.set_speed(-1.0)?;
    // The clock stays halfway between frames, so that rounding cannot skip one.
    let mut elapsed = frame / 2;
    for tick in scene.ticks().rev().skip(1) {
        times.time(|| playback.advance(elapsed))?;
        elapsed = frame;
        let shown = playback.frame().map(|frame| frame.tick());
        ensure!(shown == Some(tick), "reverse play shows {shown:?} in place of tick {tick}");
        if checks_bodies {
            scene.check(playback.frame(), tick)?;
        }
    }
    scene.check(playback.frame(), 0)?;
    Ok(times)
}
