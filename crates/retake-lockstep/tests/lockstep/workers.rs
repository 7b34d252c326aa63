//! The workers are this test program, told to run only the test that starts by becoming one.

use std::path::PathBuf;
use std::time::Duration;

use retake_lockstep::{Error, Verifier};
use serde_json::{Value, json};

use crate::game::*;

fn verifier() -> Verifier {
    let only = ["--exact", "workers::a_program_that_is_no_worker_blames_no_replay", "--nocapture"];
    Verifier::init::<Game>().worker_command(std::env::current_exe().unwrap(), only)
}

fn trapped(trap: Trap) -> Vec<u8> {
    record_with(builder::<LAX>(), 100, |tick, order| {
        order.trap = if tick == 50 { trap } else { Trap::None };
    })
}

fn honest<const BUILD: u8>() -> Vec<u8> {
    record_with(builder::<BUILD>(), 100, |_, _| {})
}

fn judge<const N: usize>(verifier: Verifier, files: [Vec<u8>; N]) -> [Value; N] {
    let folder = tempfile::tempdir().unwrap();
    let write = |(n, bytes)| {
        let path = folder.path().join(format!("{n}.retake"));
        std::fs::write(&path, bytes).map(|()| path).unwrap()
    };
    let paths: Vec<PathBuf> = files.into_iter().enumerate().map(write).collect();
    let verdicts: Vec<_> = verifier.verify_all(&paths).unwrap().iter().map(json).collect();
    verdicts.try_into().unwrap()
}

#[test]
fn a_program_that_is_no_worker_blames_no_replay() {
    let verifier = Verifier::init::<Game>();
    let lists_tests = verifier.clone().worker_command(std::env::current_exe().unwrap(), ["--list"]);
    let error = lists_tests.verify("match.retake").unwrap_err();
    assert!(error.to_string().contains("`Verifier::init`"), "{error}");
    let folder = tempfile::tempdir().unwrap();
    let missing = verifier.worker_command(folder.path().join("missing"), [""; 0]);
    assert!(matches!(missing.verify_all(&["a", "b", "c"]), Err(Error::Worker(_))));
}

#[test]
fn verifier_outlives_bad_replays() {
    let illegal = record_with(builder::<LAX>(), 100, |_, order| order.steer = 5.0);
    let batch = [
        trapped(Trap::Spin),
        honest::<SOUND>(),
        honest::<BOASTS>(),
        illegal,
        honest::<OLD>(),
        trapped(Trap::Panic),
    ];
    let verdicts = judge(verifier().time_limit(Duration::from_secs(3)), batch);
    assert_eq!(
        verdicts.each_ref().map(|verdict| verdict["verdict"].as_str().unwrap()),
        ["timed_out", "valid", "mismatch", "illegal_input", "other_rules", "crashed"]
    );
    assert_eq!(verdicts[1], verdict(&open(honest::<SOUND>())));
    let score = verdicts[1]["result"]["score"].as_i64().unwrap();
    assert_eq!(
        verdicts[2]["difference"],
        json!({"entity": null, "field": "result.score", "recorded": score + 1, "rerun": score})
    );
    assert_eq!(
        verdicts[4],
        json!({"verdict": "other_rules", "recorded": "skirmish 1", "current": "skirmish 2"})
    );
    assert_eq!(verdicts[5]["reason"], "panicked: a trap");
}

#[test]
fn what_a_worker_prints_or_how_it_exits_decides_nothing() {
    let [exits, chatters, junk] =
        judge(verifier(), [trapped(Trap::Exit), trapped(Trap::Chatter), b"junk".to_vec()]);
    assert_eq!(
        [&exits["verdict"], &chatters["verdict"], &junk["verdict"]],
        ["crashed", "valid", "unreadable"]
    );
}

#[test]
fn a_huge_claim_is_still_a_mismatch_and_is_not_repeated() {
    let boast = crate::text::edited_bytes(&open(honest::<SOUND>()), |lines| {
        lines[100]["meta"]["result"]["score"] = json!("é\u{1}".repeat(600_000));
    });
    let [verdict] = judge(verifier().time_limit(Duration::from_secs(600)), [boast]);
    assert_eq!(verdict["verdict"], "mismatch");
    let recorded = verdict["difference"]["recorded"].as_str().unwrap();
    assert!(recorded.len() < 1000 && recorded.ends_with('…'), "{recorded}");
}

#[test]
fn rules_that_differ_only_between_processes_are_nondeterministic() {
    let [verdict] = judge(verifier(), [trapped(Trap::ProcessId)]);
    assert_eq!(verdict, json!({"verdict": "nondeterministic", "tick": 60}));
}

#[cfg(target_os = "linux")]
#[test]
fn memory_is_limited() {
    let [hoards, modest] =
        judge(verifier().memory_limit(128 << 20), [trapped(Trap::Hoard), honest::<SOUND>()]);
    assert_eq!([&hoards["verdict"], &modest["verdict"]], ["crashed", "valid"]);
    assert!(hoards["reason"].as_str().unwrap().contains("memory allocation"), "{hoards}");
    assert_eq!(judge(verifier(), [trapped(Trap::Hoard)])[0]["verdict"], "valid");
}

#[test]
fn a_match_that_is_cut_short_fails_the_batch() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("match.retake");
    builder::<SOUND>().create(&path, 7, 100).unwrap().finish().unwrap();
    let expected = json!({"verdict": "unfinished", "seed": 7, "setup": 100, "ticks": 1});
    assert_eq!(json(&verifier().verify(&path).unwrap()), expected);
    assert_eq!(verifier().run([&path]), std::process::ExitCode::FAILURE);
}
