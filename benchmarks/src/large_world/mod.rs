//! 10,000 moving entities: writing, playing, seeking, reverse play and size.

mod codec1;
pub mod reverse;
mod scene;

use std::time::Duration;

use anyhow::{Result, ensure};
use retake::{Player, Replay};

use crate::corpus::Corpus;
use crate::crowd::Body;
use crate::report::Measurement;
use crate::timing::{Effort, Times};
use scene::{MOVING, RATE, Scene};

const SEEKS_A_ROUND: usize = 10;

pub fn speed(corpus: &Corpus, effort: Effort) -> Result<Vec<Measurement>> {
    let (scene, mut dice) = (Scene::new(corpus, effort)?, fastrand::Rng::with_seed(1));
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
        playing.push(scene.play(&replay)?);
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
    let scene = Scene::new(corpus, effort)?;
    let files = [scene.record()?.0, codec1::record(&scene)?];
    let [ours, theirs] = files.each_ref().map(Vec::len);
    for file in files {
        scene.check_all(&Replay::from_bytes(file)?)?;
    }
    let work = format!("Size of {} s of those 10,000", scene.ticks().end / u64::from(RATE));
    Ok(vec![Measurement::new(work, ours).share_of("codec 1", theirs).target(1.15, 0.9)])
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
