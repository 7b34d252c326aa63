//! What the format promises of cut and damaged files holds with bodies, bridges and waypoints.

use std::fs;
use std::path::{Path, PathBuf};

use retake::{ErrorKind, Player, Replay, World};

use crate::league;
use crate::openings::{Opening, openings};

fn goldens() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../conformance/codec2/prefaces")
}

/// The world at each tick that plays, and the number of errors.
fn play(replay: &Replay) -> (Vec<(u64, World)>, usize) {
    let (mut player, mut worlds, mut errors) = (Player::untyped(replay), Vec::new(), 0);
    while let Some(step) = player.step().transpose() {
        let Ok(frame) = step else {
            errors += 1;
            continue;
        };
        let mut world = World::new(replay.schema());
        world.copy_from(frame.world()).unwrap();
        worlds.push((frame.tick(), world));
    }
    (worlds, errors)
}

/// A file that is small enough to harm at every byte. Its ticks count its frames.
struct Sample {
    file: Vec<u8>,
    blocks: Vec<Opening>,
    worlds: Vec<(u64, World)>,
}

impl Sample {
    fn new() -> Self {
        let file = fs::read(goldens().join("read/waypoints.retake")).unwrap();
        let (blocks, (worlds, _)) =
            (openings(&file), play(&Replay::from_bytes(file.clone()).unwrap()));
        assert!(blocks.iter().any(|block| block.bodies > 0 && block.bridge.is_some()));
        assert!(blocks.iter().any(|block| block.waypoint.is_some()));
        Self { file, blocks, worlds }
    }

    fn first_tick_of(&self, block: Option<&Opening>) -> u64 {
        block.map_or(self.worlds.len() as u64, |block| block.frame)
    }

    /// The ticks that play, each with its right world, and the number of errors.
    fn ticks_of(&self, replay: &Replay) -> (Vec<u64>, usize) {
        let (mut player, mut ticks, mut errors) = (Player::untyped(replay), Vec::new(), 0);
        while let Some(step) = player.step().transpose() {
            match step {
                Ok(frame) => {
                    assert!(*frame.world() == self.worlds[frame.tick() as usize].1);
                    ticks.push(frame.tick());
                }
                Err(_) => errors += 1,
            }
        }
        (ticks, errors)
    }

    /// False if the seek gives an error.
    fn seeks_rightly(&self, replay: &Replay, tick: u64) -> bool {
        let mut player = Player::untyped(replay);
        let Ok(frame) = player.seek_tick(tick) else { return false };
        assert!(frame.tick() == tick && *frame.world() == self.worlds[tick as usize].1);
        true
    }
}

#[test]
fn any_prefix_plays_and_seeks() {
    let sample = Sample::new();
    for cut in sample.blocks[0].bytes.start..sample.file.len() {
        let end = sample.first_tick_of(sample.blocks.iter().find(|block| block.bytes.end > cut));
        let replay = Replay::from_bytes(sample.file[..cut].to_vec()).unwrap();
        assert_eq!(sample.ticks_of(&replay), ((0..end).collect(), 0), "cut at {cut}");
        assert!(end == 0 || sample.seeks_rightly(&replay, end - 1), "cut at {cut}");
    }
}

#[test]
fn a_flipped_bit_is_an_error_that_costs_the_rest_of_its_segment() {
    let sample = Sample::new();
    for block in &sample.blocks {
        let next = sample.blocks.iter().find(|it| it.segment > block.segment);
        let lost = block.frame..sample.first_tick_of(next);
        let kept: Vec<_> =
            (0..sample.first_tick_of(None)).filter(|it| !lost.contains(it)).collect();
        for at in block.bytes.clone() {
            let mut file = sample.file.clone();
            file[at] ^= 1 << (at % 8);
            let replay = Replay::from_bytes(file).unwrap();
            assert_eq!(sample.ticks_of(&replay), (kept.clone(), 1), "byte {at}");
            let tick = kept[at % kept.len()];
            assert!(sample.seeks_rightly(&replay, tick), "byte {at}, tick {tick}");
            assert!(!sample.seeks_rightly(&replay, lost.end - 1), "byte {at}");
        }
    }
}

#[test]
fn seeking_equals_playing_in_every_golden_file() {
    let paths = fs::read_dir(goldens().join("read")).unwrap().map(|entry| entry.unwrap().path());
    let paths: Vec<_> = paths.filter(|it| it.extension() == Some("retake".as_ref())).collect();
    assert!(!paths.is_empty());
    for path in paths {
        let replay = Replay::open(&path).unwrap();
        let ((worlds, errors), mut player) = (play(&replay), Player::untyped(&replay));
        assert_eq!((worlds.len() as u64, errors), (replay.frames(), 0));
        for (tick, world) in worlds.iter().rev().chain(worlds.iter().step_by(3)) {
            let is_same = player.seek_tick(*tick).unwrap().world() == world;
            assert!(is_same, "tick {tick} of {}", path.display());
        }
    }
}

#[test]
fn a_seek_refuses_the_waypoint_that_is_one_too_many() {
    let file = fs::read(goldens().join("refuse/waypoints-too-many.retake")).unwrap();
    let tick = openings(&file).iter().filter(|it| it.waypoint.is_some()).nth(16).unwrap().frame;
    let replay = Replay::from_bytes(file).unwrap();
    assert!(Player::untyped(&replay).seek_tick(tick - 1).is_ok());
    assert_eq!(Player::untyped(&replay).seek_tick(tick).unwrap_err().kind(), ErrorKind::Damaged);
}

/// A crash leaves what the file has been given, so this looks at that after each tick.
#[test]
fn a_crash_loses_a_second_at_most() {
    let disk = tempfile::NamedTempFile::new().unwrap();
    let (mut times, mut lengths) = (Vec::new(), Vec::new());
    let look = |world: &mut World| {
        times.push(world.frame().unwrap().time());
        lengths.push(disk.as_file().metadata().unwrap().len() as usize);
    };
    league::record_into(disk.reopen().unwrap(), (21, 1000), |builder| builder, look);
    let file = fs::read(disk.path()).unwrap();
    let blocks = openings(&file);
    assert!(blocks.iter().any(|block| block.bodies > 0 && block.bridge.is_some()));
    assert!(blocks.iter().any(|block| block.waypoint.is_some()));
    for (now, &length) in times.iter().zip(&lengths) {
        let saved = Replay::from_bytes(file[..length].to_vec()).map_or(0, |it| it.frames());
        let first_lost = times.get(saved as usize).unwrap_or(now);
        assert!(now.saturating_sub(*first_lost).as_secs_f64() <= 1.0, "at {now:?}");
    }
}
