//! Real processes that die. Each test runs itself again as the game.

use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use retake::{Recorder, Replay};

use crate::game::{Game, PATIENCE, TICK_RATE, assert_plays};

const RECORD_TO: &str = "RETAKE_TEST_RECORD_TO";

/// In the child, the game and a recorder with default settings.
fn as_child() -> Option<(Game, Recorder)> {
    let (path, game) = (PathBuf::from(std::env::var_os(RECORD_TO)?), Game::new(50));
    let recorder = Recorder::create(path, game.world.schema()).unwrap();
    Some((game, recorder))
}

fn spawn(test: &str, path: &Path) -> Child {
    Command::new(std::env::current_exe().unwrap())
        .args(["--exact", test, "--nocapture"])
        .env(RECORD_TO, path)
        .stdout(Stdio::null())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap()
}

#[test]
fn a_killed_process_loses_at_most_two_blocks() {
    if let Some((mut game, mut recorder)) = as_child() {
        // Ends only if the parent has gone, and its pipe with it.
        for recorded in 1..100_000 {
            game.run(&mut recorder, 1);
            eprintln!("{recorded}");
            // A game waits for its next tick. This one runs at ten times the speed.
            std::thread::sleep(Duration::from_millis(100 / TICK_RATE));
        }
        return;
    }
    for kill_at in [25, 40, 41] {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("killed.retake");
        let mut child = spawn("crash::a_killed_process_loses_at_most_two_blocks", &path);
        let mut recorded = 0_u64;
        for line in BufReader::new(child.stderr.take().unwrap()).lines() {
            recorded = line.unwrap().parse().unwrap_or(recorded);
            if recorded == kill_at {
                child.kill().unwrap();
            }
        }
        assert!(!child.wait().unwrap().success() && recorded >= kill_at);

        let replay = Replay::open(&path).unwrap();
        assert!(!replay.is_complete());
        assert_plays(&replay, 50, Some(0..replay.frames()));
        let lost = recorded.saturating_sub(replay.frames());
        println!("lost {lost} of {recorded} ticks: {} block(s)", lost.div_ceil(TICK_RATE));
        assert!(lost <= 2 * TICK_RATE);
    }
}

#[test]
fn a_panic_hook_saves_the_last_finished_tick() {
    if let Some((mut game, mut recorder)) = as_child() {
        let flusher = recorder.flusher();
        // Exits without unwinding, as `panic = "abort"` does, so the recorder is never dropped.
        std::panic::set_hook(Box::new(move |_| {
            std::process::exit(if flusher.flush(PATIENCE).is_ok() { 42 } else { 1 })
        }));
        game.run(&mut recorder, 37);
        recorder.set_meta("cause", "a bug").unwrap();
        game.world.spawn("half made");
        panic!("a bug");
    }
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("panicked.retake");
    let status = spawn("crash::a_panic_hook_saves_the_last_finished_tick", &path).wait().unwrap();
    assert_eq!(status.code(), Some(42));
    let replay = Replay::open(&path).unwrap();
    assert_eq!((replay.is_complete(), replay.meta().text("cause")), (false, Some("a bug")));
    assert_plays(&replay, 50, Some(0..37));
}
