//! A pass gives the same on many threads as on one.

mod game;

use std::collections::HashSet;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::thread;

use retake::{Error, ErrorKind, Frame, Limits, Player, Replay};
use retake_formats::{Pass, jsonl};

use game::record;

fn describe(frame: Frame<'_>) -> String {
    let changes: Vec<_> = frame.changes().iter().collect();
    let rest = (frame.follows_gap(), frame.jumped(), frame.used_ids(), frame.meta(), frame.stale());
    format!("{} {changes:?} {:?} {rest:?}", frame.tick(), frame.events())
}

fn played(replay: &Replay) -> Vec<String> {
    let (mut player, mut seen) = (Player::untyped(replay), Vec::new());
    while let Some(next) = player.step().transpose() {
        let is_fatal = next.as_ref().is_err_and(|error| error.kind() != ErrorKind::Damaged);
        seen.push(next.map_or_else(|error| error.to_string(), describe));
        if is_fatal {
            break;
        }
    }
    seen
}

fn passed(replay: &Replay, pass: Pass) -> Vec<String> {
    let mut seen = Vec::new();
    let ending = pass.run(
        replay,
        |frame| (describe(frame), 500),
        |next| {
            seen.push(next.unwrap_or_else(|error| error.to_string()));
            Ok::<_, Error>(())
        },
    );
    seen.extend(ending.err().map(|error| error.to_string()));
    seen
}

/// A whole replay, and then copies that are damaged in one place or in many, or cut short.
fn replays(step: usize) -> impl Iterator<Item = Replay> {
    let whole = record(1, 300, 0);
    let length = whole.len();
    let mut files = vec![whole.clone()];
    for percent in (15..100).step_by(step) {
        let at = length * percent / 100;
        let [mut once, mut often] = [whole.clone(), whole.clone()];
        once[at] ^= 4;
        (at..length).step_by(length / 40).take(12).for_each(|at| often[at] ^= 4);
        files.extend([once[..(at + length) / 2].to_vec(), once, often, whole[..at].to_vec()]);
    }
    files.into_iter().map(|bytes| Replay::from_bytes(bytes).unwrap())
}

#[test]
fn frames_and_errors_are_those_of_a_player() {
    for (case, replay) in replays(7).enumerate() {
        let expected = played(&replay);
        for threads in [1, 2, 5] {
            assert!(passed(&replay, Pass::new().threads(threads)) == expected, "{case}, {threads}");
        }
    }
}

#[test]
fn text_is_the_same_on_any_threads() {
    for (case, replay) in replays(7).enumerate() {
        let [one, many] = [1, 4].map(|threads| {
            let (mut text, mut damage) = (Vec::new(), Vec::new());
            let exporter = jsonl::Exporter::new().pass(Pass::new().threads(threads));
            let exporter = exporter.skip_damage(|error| damage.push(error.to_string()));
            exporter.export(&replay, &mut text).unwrap();
            let mut until_damage = Vec::new();
            let strict = jsonl::Exporter::new().pass(Pass::new().threads(threads));
            let error = strict.export(&replay, &mut until_damage).map_err(|it| it.to_string());
            (text, damage, until_damage, error)
        });
        assert!(one == many, "case {case}");
    }
}

#[test]
fn sizes_are_the_same_on_any_threads() {
    let growing = Replay::from_bytes(record(2, 200, 3)).unwrap();
    for (case, replay) in replays(30).chain([growing]).enumerate() {
        let expected = replay.sizes().unwrap();
        assert_eq!(expected.iter().map(|(_, bytes)| bytes).sum::<u64>(), replay.bytes());
        for bytes in [256 << 10, 64 << 20] {
            let pass = Pass::new().threads(4).memory_bytes(bytes);
            assert_eq!(pass.sizes(&replay).unwrap(), expected, "case {case}");
        }
    }
}

#[cfg(feature = "parquet")]
#[test]
fn tables_are_the_same_on_any_threads() {
    for (case, replay) in replays(60).enumerate() {
        let [one, many] = [1, 4].map(|threads| {
            let folder = tempfile::tempdir().unwrap();
            let exporter = retake_formats::parquet::Exporter::new().buffer_bytes(20_000);
            let exporter = exporter.pass(Pass::new().threads(threads)).skip_damage(|_| {});
            exporter.export(&replay, folder.path()).unwrap();
            ["frames", "entities", "meta", "Body", "Hit"]
                .map(|name| std::fs::read(folder.path().join(format!("{name}.parquet"))).unwrap())
        });
        assert!(one == many, "case {case}");
    }
}

#[test]
fn a_world_that_outgrows_its_share_goes_on_with_fewer_threads() {
    let replay = Replay::from_bytes(record(2, 200, 3)).unwrap();
    let expected = played(&replay);
    for bytes in [0, 1 << 10, 16 << 10, 128 << 10, 1 << 20, 2 << 20] {
        let pass = Pass::new().threads(8).memory_bytes(bytes);
        assert!(passed(&replay, pass) == expected, "in {bytes} bytes");
    }

    let (caller, elsewhere) = (thread::current().id(), Mutex::new(Vec::new()));
    let note = |frame: Frame<'_>| {
        let is_elsewhere = thread::current().id() != caller;
        elsewhere.lock().unwrap().extend(is_elsewhere.then(|| frame.world().len()));
        ((), 0)
    };
    Pass::new().threads(8).memory_bytes(512 << 10).run(&replay, note, |next| next).unwrap();
    let largest = elsewhere.into_inner().unwrap().into_iter().max().unwrap();
    assert!((100..400).contains(&largest), "a worker held {largest} of 600 entities");
}

#[test]
fn the_replays_own_limits_fail_where_they_would_on_one_thread() {
    let mut limits = Limits::default();
    limits.entities = 300;
    let replay = Replay::builder().limits(limits).from_bytes(record(2, 200, 3)).unwrap();
    let seen = passed(&replay, Pass::new().threads(4));
    assert!(seen.last().unwrap().contains("past the limit of 300") && seen == played(&replay));
}

#[test]
fn every_thread_works_and_few_results_wait() {
    const RESULT_BYTES: usize = 100 << 10;
    let replay = Replay::from_bytes(record(3, 1000, 0)).unwrap();
    let (threads, waiting, mut most) = (Mutex::new(HashSet::new()), AtomicUsize::new(0), 0);
    let prepare = |_: Frame<'_>| {
        threads.lock().unwrap().insert(thread::current().id());
        waiting.fetch_add(RESULT_BYTES, SeqCst);
        ((), RESULT_BYTES)
    };
    let consume = |next| {
        most = most.max(waiting.fetch_sub(RESULT_BYTES, SeqCst));
        next
    };
    Pass::new().threads(4).memory_bytes(6 << 20).run(&replay, prepare, consume).unwrap();
    assert_eq!((threads.into_inner().unwrap().len(), waiting.into_inner()), (4, 0));
    assert!(most <= 3 << 20, "{most} bytes waited");
}
