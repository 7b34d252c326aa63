use retake::Player;
use retake_lockstep::{Simulation, check_determinism, verify};
use serde_json::json;

use crate::game::*;

#[test]
fn desync_names_the_field() {
    let with_state = record(builder::<HEALS>().state(true), 600);
    let mut player = Player::new(&with_state, &Game::schema().unwrap());
    let health = player.seek_tick(437).unwrap().world().get::<Body>(fighter(1)).unwrap().health;
    let difference =
        json!({"entity": 2, "field": "Body.health", "recorded": health, "rerun": health - 50});
    assert_eq!(
        verdict(&with_state),
        json!({"verdict": "mismatch", "first_tick": 437, "last_tick": 437, "difference": difference})
    );
    assert_eq!(
        verdict(&record(builder::<HEALS>(), 600)),
        json!({"verdict": "mismatch", "first_tick": 421, "last_tick": 480})
    );
}

#[test]
fn nondeterminism_is_not_cheating() {
    for state in [false, true] {
        let replay = record(builder::<FLAKY>().state(state), 300);
        let verdict = json(&verify::<Skirmish<FLAKY>>(&replay));
        assert_eq!(
            (&verdict["verdict"], &verdict["tick"]),
            (&json!("nondeterministic"), &json!(100))
        );
        assert_eq!(verdict["difference"]["field"], "Body.health");
    }
}

#[test]
fn an_honest_match_is_valid_after_one_rerun_whatever_it_keeps() {
    for (hashes, saves, state) in [(0, 0, false), (1, 0, false), (60, 70, false), (60, 70, true)] {
        let builder = builder::<SOUND>().hash_every(hashes).save_every(saves).state(state);
        let replay = record(builder, 400);
        let before = TICKS_RUN.get();
        assert_eq!(verdict(&replay)["verdict"], "valid");
        assert_eq!(TICKS_RUN.get() - before, 400);
    }
}

/// If a cheat cost much more than an honest match, it would be timed out and not be caught.
#[test]
fn a_cheat_costs_four_times_what_an_honest_match_does() {
    let cost = |replay: retake::Replay, expected: &str| {
        let before = [TICKS_RUN.get(), CAPTURES.get()];
        assert_eq!(verdict(&replay)["verdict"], expected);
        [TICKS_RUN.get() - before[0], CAPTURES.get() - before[1]]
    };
    let [ticks, captures] = cost(record(builder::<SOUND>(), 600), "valid");
    assert_eq!(cost(record(builder::<BOASTS>(), 600), "mismatch"), [4 * ticks, 4 * (captures + 1)]);
}

#[test]
fn an_illegal_input_or_setup_is_named() {
    let speeds = |tick, order: &mut Order| order.steer *= if tick == 33 { 1000.0 } else { 1.0 };
    assert_eq!(
        verdict(&open(record_with(builder::<LAX>(), 100, speeds))),
        json!({"verdict": "illegal_input", "tick": 33, "player": 1, "reason": "too fast"})
    );
    let reason = "the match is too short";
    assert_eq!(
        verdict(&record(builder::<LAX>(), 3)),
        json!({"verdict": "illegal_input", "tick": 0, "player": null, "reason": reason})
    );
}

#[test]
fn a_panic_or_an_error_of_the_rules_is_a_crash() {
    for trap in [Trap::Panic, Trap::Fail] {
        let verdict =
            verdict(&open(record_with(builder::<LAX>(), 20, |_, order| order.trap = trap)));
        assert_eq!(verdict["verdict"], "crashed");
        assert!(verdict["reason"].as_str().unwrap().ends_with("a trap"));
    }
}

#[test]
fn a_cut_or_damaged_file_is_never_valid_with_another_result() {
    let bytes = record_with(builder::<SOUND>(), 130, |_, _| {});
    let honest = verdict(&open(bytes.clone()));
    let judge =
        |bytes: Vec<u8>| retake::Replay::from_bytes(bytes).ok().map(|replay| verdict(&replay));
    for at in 0..bytes.len() {
        let cut = judge(bytes[..at].to_vec());
        assert!(cut.is_none_or(|verdict| verdict["verdict"] == "unreadable"), "cut at {at}");
        let mut flipped = bytes.clone();
        flipped[at] ^= 4;
        // The index can be rebuilt, so damage to it costs nothing.
        let fair =
            |verdict: serde_json::Value| verdict["verdict"] == "unreadable" || verdict == honest;
        assert!(judge(flipped).is_none_or(fair), "flipped at {at}");
    }
}

#[test]
fn a_clip_is_not_a_match() {
    let replay = record(builder::<SOUND>(), 200);
    let tail = verdict(&open(replay.clip().from_tick(50).write(Vec::new()).unwrap()));
    assert!(tail["reason"].as_str().unwrap().contains("not a whole match"), "{tail}");
    let head = verdict(&open(replay.clip().to_tick(50).write(Vec::new()).unwrap()));
    assert!(head["reason"].as_str().unwrap().contains("`meta.result`"), "{head}");
}

#[test]
fn a_save_that_leaves_something_out_is_found() {
    let replay = record(builder::<SOUND>(), 200);
    assert!(check_determinism::<Game>(&replay).is_valid());
    let verdict = json(&check_determinism::<Skirmish<FORGETS>>(&replay));
    assert_eq!(verdict["verdict"], "nondeterministic");
    assert_eq!(verdict["difference"]["field"], "Body.health");
}

#[test]
fn determinism_can_be_checked_on_a_part_of_a_match() {
    let mut recording = builder::<SOUND>().start(Vec::new(), 7, 100).unwrap();
    recording.input(0, order(0, 0)).unwrap();
    assert!(check_determinism::<Game>(&open(recording.finish().unwrap())).is_valid());
}
