//! Worlds that are large enough for columns come back whole, however they are played.

use std::time::Duration;

use retake::{Playback, Player, Replay};

use crate::crowd::Recording;
use crate::dice::Dice;

fn assert_steps(recording: &Recording, replay: &Replay) {
    let mut player = Player::untyped(replay);
    for (tick, _) in &recording.frames {
        recording.assert_has(*tick, player.step().unwrap().unwrap().world());
    }
    assert!(player.step().unwrap().is_none());
}

/// One player does them all, so that whatever a segment leaves behind meets another.
fn assert_seeks(recording: &Recording, replay: &Replay, dice: &mut Dice) {
    let mut player = Player::untyped(replay);
    for _ in 0..6 {
        let mut frames = recording.frames[dice.below(recording.frames.len())..].iter();
        let (tick, _) = frames.next().unwrap();
        recording.assert_has(*tick, player.seek_tick(*tick).unwrap().world());
        for (tick, _) in frames.take(dice.below(3)) {
            recording.assert_has(*tick, player.step().unwrap().unwrap().world());
        }
    }
}

/// A playback decodes ahead of its world, and takes checkpoints in pieces.
fn assert_plays_both_ways(recording: &Recording, replay: &Replay, dice: &mut Dice) {
    let mut playback = Playback::new(Player::untyped(replay));
    playback.set_work_budget(dice.pick(&[None, Some(5_000)]));
    playback.set_memory_budget(dice.pick(&[4 << 20, 64 << 20]));
    for (speed, end) in [(1.0, replay.last_tick()), (-1.0, replay.first_tick())] {
        playback.set_speed(speed).unwrap();
        playback.play();
        let mut shown = None;
        for _ in 0..10_000 {
            playback.advance(Duration::from_millis(dice.pick(&[10, 17, 60]))).unwrap();
            if let Some(frame) = playback.frame().filter(|frame| Some(frame.tick()) != shown) {
                recording.assert_has(frame.tick(), frame.world());
                shown = Some(frame.tick());
            }
            if playback.is_at_end() {
                break;
            }
        }
        assert!(shown == end && playback.damage().is_empty());
    }
}

fn assert_comes_back(seed: u64, count: usize, length: (usize, f64)) -> Replay {
    let (recording, dice) = (Recording::random(seed, count, length), &mut Dice(seed));
    let replay = Replay::from_bytes(recording.bytes.clone()).unwrap();
    assert_steps(&recording, &replay);
    assert_seeks(&recording, &replay, dice);
    assert_plays_both_ways(&recording, &replay, dice);
    replay
}

#[test]
fn crowds_come_back_through_short_segments() {
    for seed in 0..2 {
        assert!(assert_comes_back(seed, 600, (24, 0.1)).segments() >= 3);
    }
}

/// Rows that have gone or been still are swept out every 32 frames.
#[test]
fn crowds_come_back_through_long_segments() {
    assert_comes_back(5, 600, (80, 60.0));
}

#[test]
fn crowds_come_back_from_checkpoints_of_several_parts() {
    for (seed, count) in [(6, 1_024), (7, 2_100)] {
        assert!(assert_comes_back(seed, count, (8, 0.05)).segments() >= 2);
    }
}
