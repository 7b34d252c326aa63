//! The size of motion captures.

use anyhow::{Context, Result, ensure};
use retake::{Player, Replay};

use crate::corpus::{self, Corpus};
use crate::report::Measurement;

pub fn run(corpus: &Corpus) -> Result<Vec<Measurement>> {
    Ok(vec![
        size("Size of BVH with fixed decimals", &corpus.read("bvh", "bvh")?)?.target(2.1, 2.6),
        size("Size of BVH with significant digits", &corpus.read("bvh-digits", "bvh")?)?
            .target(1.3, 2.0),
    ])
}

fn size(work: &str, sources: &[Vec<u8>]) -> Result<Measurement> {
    let (mut ours, mut theirs) = (0, 0);
    for source in sources {
        let (file, packed) = (corpus::import(source)?, zstd::encode_all(&source[..], 19)?);
        (ours, theirs) = (ours + file.len(), theirs + packed.len());
        ensure!(zstd::decode_all(&packed[..])? == *source);
        check(&Replay::from_bytes(file)?, str::from_utf8(source)?)?;
    }
    Ok(Measurement::new(work, ours).less_than("`zstd -19`", theirs))
}

/// Checks every number of the motion.
fn check(replay: &Replay, text: &str) -> Result<()> {
    let (head, motion) = text.split_once("Frame Time:").context("a BVH file has no motion")?;
    let joints = head.lines().filter_map(|line| line.trim().strip_prefix("CHANNELS"));
    let (mut numbers, mut player) = (motion.split_whitespace().skip(1), Player::untyped(replay));
    while let Some(frame) = player.step()? {
        let world = frame.world();
        let rows = world.entities().filter_map(|joint| world.row(joint.id, "Channels"));
        for (fields, channels) in rows.map(|row| row.to_value()).zip(joints.clone()) {
            for name in channels.split_whitespace().skip(1) {
                let found = fields.get(name).context("a channel is missing")?.to_f64()?;
                let expected: f64 = numbers.next().context("there are too many frames")?.parse()?;
                ensure!(found == expected, "{name} at {} is {found}, not {expected}", frame.tick());
            }
        }
    }
    ensure!(numbers.next().is_none(), "numbers are missing");
    Ok(())
}
