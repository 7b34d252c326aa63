use std::error::Error as _;
use std::time::Duration;

use retake::{Audience, Filter, Player, Replay};
use retake_lockstep::{Error, ErrorKind, Simulation, add_state, player, rerun};
use serde_json::json;

use crate::game::*;

#[test]
fn a_file_names_its_rules_seed_and_result() {
    let replay = record(builder::<SOUND>().meta("title", "Final"), 200);
    let score = &verdict(&replay)["result"];
    assert!(score["score"].is_i64());
    let expected = json!({"rules": "skirmish 2", "seed": 7, "result": score, "title": "Final"});
    assert_eq!(json(replay.meta()), expected);
    assert_eq!(replay.schema().components().len(), 0);
}

#[test]
fn hashes_and_saves_come_at_their_ticks() {
    let replay = record(builder::<SOUND>().hash_every(80).save_every(100), 250);
    let ticks = |name| -> Vec<u64> {
        let events = replay.events().map(Result::unwrap);
        events.filter(|event| event.name() == name).map(|event| event.tick()).collect()
    };
    assert_eq!(ticks("lockstep.Hash"), [0, 80, 100, 160, 200, 240, 249]);
    assert_eq!(ticks("lockstep.Save"), [100, 200]);
}

/// A change to the hash would turn every stored replay into a cheat.
#[test]
fn the_hash_is_pinned() {
    let replay = record(builder::<SOUND>(), 100);
    let hash = replay.events().last().unwrap().unwrap();
    assert_eq!(format!("{:?}", hash.row()), r#"lockstep.Hash {"hash":4283945620}"#);
}

#[test]
fn the_rules_get_an_input_as_the_file_holds_it() {
    let mut recording = builder::<SOUND>().start(Vec::new(), 7, 100).unwrap();
    recording.input(0, Order { steer: 0.3, ..Order::default() }).unwrap();
    assert_eq!(recording.simulation().bodies[0].x, -4.75);
}

#[test]
fn a_refused_input_leaves_no_trace() {
    let mut recording = builder::<SOUND>().start(Vec::new(), 7, 10).unwrap();
    for steer in [9.0, f32::NAN] {
        let refused = recording.input(1, Order { steer, ..Order::default() });
        assert!(matches!(refused, Err(Error::Illegal { tick: 0, player: Some(1), .. })));
    }
    while !recording.is_over() {
        recording.end_tick().unwrap();
    }
    let late = recording.input(0, Order::default()).unwrap_err();
    assert_eq!(late.to_string(), "tick 10: the input of player 0 is refused: the match is over");
    assert_eq!((late.kind(), late.place()), (ErrorKind::Invalid, Some("tick 10".into())));
    assert_eq!(late.source().unwrap().to_string(), "the match is over");
    assert!(matches!(recording.end_tick(), Err(Error::Over)));
    let expected = json!({
        "verdict": "valid", "seed": 7, "setup": 10, "ticks": 10, "ended": true, "result": {"score": 0}
    });
    assert_eq!(verdict(&open(recording.finish().unwrap())), expected);
}

#[test]
fn a_match_that_is_given_up_keeps_its_last_input_and_claims_nothing() {
    let mut recording = builder::<SOUND>().start(Vec::new(), u64::MAX, 100).unwrap();
    recording.end_tick().unwrap();
    recording.input(0, order(0, 1)).unwrap();
    let replay = open(recording.finish().unwrap());
    let expected = json!({"verdict": "unfinished", "seed": u64::MAX, "setup": 100, "ticks": 2});
    assert_eq!(verdict(&replay), expected);
    assert_eq!(verdict(&open(add_state::<Game, _>(&replay, Vec::new()).unwrap())), expected);
}

#[test]
fn a_recorder_that_is_dropped_keeps_its_last_input_and_its_result() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("match.retake");
    let mut recording = builder::<SOUND>().create(&path, 7, 100).unwrap();
    for tick in 0..100 {
        recording.input(0, order(0, tick)).unwrap();
        recording.input(1, order(1, tick)).unwrap();
        if tick < 99 {
            recording.end_tick().unwrap();
        }
    }
    drop(recording);
    assert_eq!(verdict(&Replay::open(path).unwrap()), verdict(&record(builder::<SOUND>(), 100)));
}

#[test]
fn rules_that_panic_leave_the_ticks_before_and_no_claim() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("match.retake");
    let crash = std::panic::catch_unwind(|| {
        let mut recording = builder::<SOUND>().create(&path, 7, 100).unwrap();
        recording.end_tick().unwrap();
        recording.input(0, order(0, 1)).unwrap();
        recording.input(1, Order { trap: Trap::Panic, ..order(1, 1) })
    });
    let replay = Replay::open(&path).unwrap();
    assert!(crash.is_err() && replay.is_complete());
    assert_eq!((replay.frames(), replay.meta().get("result")), (1, None));
}

/// A turn may take minutes, and a block's worth of game time a whole match.
#[test]
fn a_turn_reaches_the_file_while_the_game_waits_for_the_next() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("match.retake");
    let mut recording = builder::<SOUND>().create(&path, 7, 100).unwrap();
    recording.end_tick().unwrap();
    let is_stored = (0..400).any(|_| {
        std::thread::sleep(Duration::from_millis(50));
        Replay::open(&path).is_ok_and(|replay| replay.frames() == 1)
    });
    assert!(is_stored);
}

#[test]
fn a_new_match_moves_the_last_one_aside() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name| folder.path().join(name);
    let seed = |name| Replay::open(path(name)).unwrap().meta().get("seed").cloned();
    for seed in [1, 2] {
        builder::<SOUND>().create(path("match.retake"), seed, 10).unwrap().finish().unwrap();
    }
    assert_eq!(["match.1.retake", "match.retake"].map(seed), [Some(json!(1)), Some(json!(2))]);

    drop(builder::<SOUND>().replace_existing().create(path("match.retake"), 3, 10).unwrap());
    assert_eq!(seed("match.retake"), Some(json!(3)));
    assert!(!path("match.2.retake").exists());
}

#[test]
fn a_failed_tick_stops_the_recording() {
    let mut recording = builder::<SOUND>().start(Vec::new(), 7, 100).unwrap();
    let failed = recording.input(0, Order { trap: Trap::Fail, ..order(0, 0) });
    assert!(matches!(failed, Err(Error::Failed { tick: 0, .. })));
    assert!(matches!(recording.end_tick(), Err(Error::Stopped(_))));
    assert!(matches!(recording.finish(), Err(Error::Stopped(_))));
}

#[test]
fn bad_settings_leave_no_file() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("match.retake");
    let own_key = builder::<SOUND>().meta("seed", 1).create(&path, 7, 100).err().unwrap();
    assert!(own_key.to_string().contains("`seed`"));
    let setup = builder::<SOUND>().create(&path, 7, 1).err().unwrap();
    assert_eq!(setup.to_string(), "tick 0: the setup is refused: the match is too short");
    assert!(!path.exists());
}

#[test]
fn the_state_track_can_be_added_and_outlives_the_rules() {
    let mut recording = builder::<OLD>().meta("title", "Final").start(Vec::new(), 7, 300).unwrap();
    recording.attach("thumbnail", [1, 2, 3]).unwrap();
    recording.attach_for("deck", [4], Audience::Owner, Some(1)).unwrap();
    for tick in 0..300 {
        if tick == 50 {
            recording.set_meta("round", 2).unwrap();
        }
        recording.input(0, order(0, tick)).unwrap();
        recording.end_tick().unwrap();
    }
    recording.set_meta("rating", 5).unwrap();
    let inputs = open(recording.finish().unwrap());
    let both = open(add_state::<Skirmish<OLD>, _>(&inputs, Vec::new()).unwrap());
    assert_eq!((both.meta(), both.initial_meta()), (inputs.meta(), inputs.initial_meta()));
    assert_eq!(both.attachment("thumbnail").unwrap().to_vec().unwrap(), [1, 2, 3]);
    let audiences: Vec<_> = both.attachments().map(|it| (it.audience(), it.owner())).collect();
    assert_eq!(audiences, [(Audience::Server, None), (Audience::Owner, Some(1))]);
    assert!(retake_lockstep::verify::<Skirmish<OLD>>(&both).is_valid());

    let refused = player::<Game>(&inputs).unwrap_err().to_string();
    assert!(refused.contains("skirmish 1") && refused.contains("skirmish 2"), "{refused}");
    let (mut old, mut new) =
        (rerun::<Skirmish<OLD>>(&inputs).unwrap(), player::<Game>(&both).unwrap());
    while let Some(old) = old.step().unwrap() {
        let new = new.step().unwrap().unwrap();
        assert_eq!((old.world(), old.events()), (new.world(), new.events()));
        assert_eq!(old.meta(), new.meta());
    }
    assert!(
        Player::untyped(&both).seek_tick(299).unwrap().world().row(fighter(1), "Body").is_some()
    );
}

#[test]
fn a_cheat_gets_no_state_track() {
    let refused = add_state::<Game, _>(&record(builder::<BOASTS>(), 100), Vec::new());
    assert!(matches!(refused, Err(Error::Unverified(_))));
}

#[test]
fn a_public_clip_gives_away_neither_seed_nor_inputs() {
    let replay = record(builder::<SOUND>().state(true).save_every(50), 200);
    let clip = open(replay.clip().filter(Filter::new().public()).write(Vec::new()).unwrap());
    assert_eq!(clip.meta().get("seed"), None);
    let names: Vec<_> = clip.events().map(|event| event.unwrap().name().to_owned()).collect();
    assert!(!names.is_empty() && names.iter().all(|name| name == "Hit"));
}

/// Prints the figures in docs/lockstep.md.
#[test]
fn inputs_take_less_room_than_state() {
    let sizes = [1, 30].map(|seconds| {
        let builder = || builder::<SOUND>().block_duration(Duration::from_secs(seconds));
        let both = record(builder().state(true), 18_000);
        let mut player = Player::new(&both, &Game::schema().unwrap());
        let state = retake::Recorder::builder(player.world().schema()).mode(retake::Mode::Inline);
        let mut state =
            state.block_duration(Duration::from_secs(seconds)).start(Vec::new()).unwrap();
        while let Some(frame) = player.step().unwrap() {
            state.record(frame).unwrap();
        }
        let [inputs, saves] = [0, 600].map(|n| record(builder().save_every(n), 18_000).bytes());
        let (state, both) = (state.finish().unwrap().len() as u64, both.bytes());
        println!("{seconds} s blocks: inputs {inputs}, saves {saves}, state {state}, both {both}");
        [inputs, saves, state, both]
    });
    assert!(
        sizes.iter().all(|[inputs, saves, state, both]| inputs < saves.min(state) && state < both)
    );
}
