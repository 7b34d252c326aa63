//! Nothing is dropped unless the game asks, and then it is told.

use std::io::{self, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Mutex;
use std::time::Duration;

use retake::{ErrorKind, Limits, Mode, Recorder, Replay, World};

use crate::disk::Disk;
use crate::game::{Chime, Game, PATIENCE, assert_has_each_chime, assert_plays};

#[test]
fn a_game_that_outruns_the_writer_loses_nothing_by_default() {
    let mut game = Game::new(100);
    let builder = Recorder::builder(game.world.schema()).queue_bytes(4_000);
    let mut recorder = builder.start(Vec::new()).unwrap();
    game.run(&mut recorder, 2_000);
    assert_eq!(recorder.skipped_ticks(), 0);
    let replay = Replay::from_bytes(recorder.finish().unwrap()).unwrap();
    assert_plays(&replay, 100, Some(0..2_000));
    assert_has_each_chime(&replay, 2_000);
}

#[test]
fn dropped_ticks_keep_their_events_and_finish_counts_them() {
    let (mut game, disk) = (Game::new(3), Disk::default());
    let builder = game.recorder().mode(Mode::Dropping).queue_bytes(1);
    let mut recorder = builder.start(disk.clone()).unwrap();
    for _ in 0..3 {
        disk.stall(true);
        recorder.request_flush();
        game.run(&mut recorder, 30);
        disk.stall(false);
        _ = recorder.flush(PATIENCE);
    }
    game.run(&mut recorder, 1);
    let dropped = recorder.skipped_ticks();
    let error = recorder.finish().unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Skipped);
    assert!(dropped > 0 && error.to_string().contains(&format!("{dropped} ticks")), "{error}");
    let replay = disk.replay();
    assert_eq!((replay.is_complete(), replay.dropped_ticks()), (true, dropped));
    assert_has_each_chime(&replay, 91);
}

#[test]
fn dropped_ticks_keep_more_events_than_one_frame_may_hold() {
    let mut limits = Limits::default();
    limits.events = 4;
    let schema = retake::Schema::builder().event::<Chime>().limits(limits).build().unwrap();
    let (mut world, disk) = (World::new(&schema), Disk::default());
    disk.stall(true);
    let builder = Recorder::builder(&schema).mode(Mode::Dropping).queue_bytes(1);
    let mut recorder = builder.start(disk.clone()).unwrap();
    for tick in 0..40 {
        // The fifth event that waits makes the game wait too.
        disk.stall(tick < 4);
        world.emit(&Chime::default()).unwrap();
        recorder.record(world.end_tick()).unwrap();
    }
    assert_eq!(recorder.finish().unwrap_err().kind(), ErrorKind::Skipped);
    let replay = disk.replay();
    assert!(replay.events().map(|event| event.unwrap().origin_tick()).eq(0..40));
}

/// Takes longer over each write than a recorder's drop may be tempted to wait.
struct Slow(Disk);

impl Write for Slow {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        std::thread::sleep(Duration::from_millis(150));
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[test]
fn a_recorder_that_is_dropped_or_unwound_waits_for_a_slow_sink() {
    for panics in [false, true] {
        let (mut game, disk) = (Game::new(3), Disk::default());
        let ended = catch_unwind(AssertUnwindSafe(|| {
            let builder = Recorder::builder(game.world.schema());
            let mut recorder = builder.start(Slow(disk.clone())).unwrap();
            game.run(&mut recorder, 15);
            assert!(!panics, "the game crashes");
        }));
        assert_eq!((ended.is_err(), disk.replay().is_complete()), (panics, true));
        assert_plays(&disk.replay(), 3, Some(0..15));
    }
}

static LOGGED: Mutex<Vec<String>> = Mutex::new(Vec::new());

struct Logger;

impl log::Log for Logger {
    fn enabled(&self, _: &log::Metadata) -> bool {
        true
    }

    fn log(&self, record: &log::Record) {
        LOGGED.lock().unwrap().push(record.args().to_string());
    }

    fn flush(&self) {}
}

#[test]
fn a_dropped_recorder_gives_up_on_a_dead_sink_and_logs_it() {
    log::set_logger(&Logger).unwrap();
    log::set_max_level(log::LevelFilter::Error);
    let (mut game, disk) = (Game::new(3), Disk::default());
    disk.stall(true);
    let builder = Recorder::builder(game.world.schema()).stall_timeout(Duration::from_millis(1));
    game.run(&mut builder.start(disk.clone()).unwrap(), 15);
    disk.stall(false);
    let logged = LOGGED.lock().unwrap();
    assert!(logged.iter().any(|line| line.contains("took nothing for 1ms")), "{logged:?}");
}
