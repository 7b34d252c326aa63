//! Slow and full disks, and flushes.

use std::io;
use std::time::Duration;

use retake::{ErrorKind, Mode};

use crate::disk::Disk;
use crate::game::{Game, PATIENCE, assert_has_each_chime, assert_plays, play};

#[test]
fn stalled_disk_never_blocks_the_game() {
    let (mut game, disk) = (Game::new(100), Disk::default());
    let builder = game.recorder().mode(Mode::Dropping).queue_bytes(200_000);
    let mut recorder = builder.start(disk.clone()).unwrap();
    game.run(&mut recorder, 5);
    recorder.flush(PATIENCE).unwrap();

    disk.stall(true);
    game.run(&mut recorder, 1);
    // The writer is stuck at this flush, so the queue only fills.
    assert_eq!(recorder.flush(Duration::ZERO).unwrap_err().kind(), ErrorKind::TimedOut);
    game.run(&mut recorder, 4994);
    let kept = 5000 - recorder.skipped_ticks();
    // A tick changes 1,600 bytes of values.
    assert!(kept <= 7 + 200_000 / 1600, "{kept} ticks were kept");

    disk.stall(false);
    assert_eq!(recorder.flush(PATIENCE).unwrap_err().kind(), ErrorKind::Skipped);
    assert_eq!(disk.replay().damage().len(), 1);
    game.run(&mut recorder, 5);
    recorder.flush(PATIENCE).unwrap();
    assert_eq!(recorder.skipped_ticks(), 5000 - kept);

    disk.fill_after(10);
    game.run(&mut recorder, 1);
    let full = Some(io::ErrorKind::StorageFull);
    assert_eq!(recorder.flush(PATIENCE).unwrap_err().io().map(io::Error::kind), full);
    for _ in 0..100 {
        assert_eq!(recorder.record(game.tick()).unwrap_err().io().map(io::Error::kind), full);
    }
    assert_eq!(recorder.finish().unwrap_err().kind(), ErrorKind::Io);
    assert!(!disk.replay().is_complete());
    assert_plays(&disk.replay(), 100, [0..kept, 5000..5005]);
    assert_has_each_chime(&disk.replay(), 5005);
}

#[test]
fn flush_stores_the_last_finished_tick() {
    for mode in [Mode::Background, Mode::Blocking, Mode::Dropping, Mode::Inline] {
        let (mut game, disk) = (Game::new(3), Disk::default());
        let mut recorder = game.recorder().mode(mode).start(disk.clone()).unwrap();
        for ticks in (0..50).step_by(7) {
            recorder.flush(PATIENCE).unwrap();
            assert_plays(&disk.replay(), 3, Some(0..ticks));
            game.run(&mut recorder, 7);
        }
    }
}

#[test]
fn flush_gives_up_waiting_but_goes_on() {
    let (mut game, disk) = (Game::new(3), Disk::default());
    let mut recorder = game.recorder().mode(Mode::Background).start(disk.clone()).unwrap();
    recorder.flush(PATIENCE).unwrap();
    disk.stall(true);
    game.run(&mut recorder, 4);
    let error = recorder.flush(Duration::from_millis(10)).unwrap_err();
    assert_eq!((error.kind(), disk.replay().frames()), (ErrorKind::TimedOut, 0));
    disk.stall(false);
    game.run(&mut recorder, 4);
    assert_plays(&recorder.finish().unwrap().replay(), 3, Some(0..8));
}

#[test]
fn dropping_a_recorder_finishes_the_replay() {
    let (mut game, disk) = (Game::new(3), Disk::default());
    game.run(&mut game.recorder().start(disk.clone()).unwrap(), 15);
    assert!(disk.replay().is_complete());
    assert_plays(&disk.replay(), 3, Some(0..15));
}

#[test]
fn finishing_gives_up_waiting_but_goes_on() {
    let (mut game, disk) = (Game::new(3), Disk::default());
    disk.stall(true);
    let mut recorder = game.recorder().mode(Mode::Background).start(disk.clone()).unwrap();
    game.run(&mut recorder, 15);
    recorder.request_flush();
    assert_eq!(recorder.finish_within(Duration::ZERO).unwrap_err().kind(), ErrorKind::TimedOut);
    assert_eq!(recorder.record(game.tick()).unwrap_err().kind(), ErrorKind::Invalid);
    disk.stall(false);
    recorder.finish_within(PATIENCE).unwrap();
    let replay = recorder.into_sink().unwrap().replay();
    assert!(replay.is_complete());
    assert_plays(&replay, 3, Some(0..15));
}

#[test]
fn ticks_skipped_at_the_very_end_are_reported_and_named_in_the_file() {
    let (mut game, disk) = (Game::new(3), Disk::default());
    disk.stall(true);
    let builder = game.recorder().mode(Mode::Dropping).queue_bytes(1);
    let mut recorder = builder.start(disk.clone()).unwrap();
    game.run(&mut recorder, 20);
    disk.stall(false);
    let mut errors = vec![recorder.flush(PATIENCE).unwrap_err()];
    errors.extend_from_slice(disk.replay().damage());
    errors.push(recorder.finish_within(PATIENCE).unwrap_err());
    let replay = recorder.into_sink().unwrap().replay();
    errors.extend_from_slice(replay.damage());
    assert_eq!((replay.is_complete(), replay.dropped_ticks(), errors.len()), (true, 19, 4));
    assert_eq!(play(&replay, 3).ticks, [0]);
    assert_has_each_chime(&replay, 20);
    for error in errors {
        let lost = error.lost_ticks().unwrap();
        assert_eq!((error.kind(), lost.first, lost.last), (ErrorKind::Skipped, 1, Some(19)));
    }
}
