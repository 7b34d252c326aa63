use std::time::Duration;

use battle::bot;
use battle::rules::{Battle, Side, hero};
use retake::{Filter, Mode, Player, Recorder, Replay};
use retake_lockstep::{InputRecorderBuilder, Simulation, check_determinism, player, rerun, verify};
use serde_json::json;

fn played(recording: InputRecorderBuilder<Battle>, seed: u64) -> Replay {
    Replay::from_bytes(bot::play(recording, seed).unwrap()).unwrap()
}

#[test]
fn matches_verify_even_when_saved_and_loaded_at_every_tick() {
    for seed in (0..12).chain([u64::MAX]) {
        let verdict = check_determinism::<Battle>(&played(bot::recording(), seed));
        assert!(verdict.is_valid(), "seed {seed}: {verdict}");
    }
}

#[test]
fn a_seek_through_saved_states_equals_the_recorded_state() {
    let inputs = played(bot::recording().save_every(7), 3);
    let mut state = player::<Battle>(&played(bot::recording().state(true), 3)).unwrap();
    let mut rerun = rerun::<Battle>(&inputs).unwrap();
    for tick in (0..inputs.frames()).rev() {
        assert_eq!(rerun.seek_tick(tick).unwrap().world(), state.seek_tick(tick).unwrap().world());
    }
}

/// Version 0.1.0 wrote these, with `battle play --seed 1` and `battle play --seed 2 --state`.
#[test]
fn matches_that_the_first_release_stored_verify() {
    let inputs = &include_bytes!("released/inputs.retake")[..];
    for stored in [inputs, include_bytes!("released/inputs-and-state.retake")] {
        let verdict = verify::<Battle>(&Replay::from_bytes(stored.to_vec()).unwrap());
        assert!(verdict.is_valid(), "{verdict}");
    }
}

/// If the rules were meant to change, change `Battle::RULES` along with this.
#[test]
fn the_rules_are_those_that_their_version_names() {
    let replay = played(bot::recording(), 1);
    let hash = replay.events().last().unwrap().unwrap().row().to_value();
    assert_eq!(
        json!([Battle::RULES, replay.meta().get("result"), hash]),
        json!(["battle 1", {"winner": 1, "score": 9, "turns": 18}, {"hash": 3793401417_u32}])
    );
}

#[test]
fn a_public_clip_shows_no_hand_and_no_deck() {
    let cards = |replay: &Replay| {
        let mut player = player::<Battle>(replay).unwrap();
        let side: Side = player.seek_tick(0).unwrap().world().get(hero(0)).unwrap();
        (side.mana, side.hand.len(), side.deck.len())
    };
    let replay = played(bot::recording().state(true), 1);
    let clip = replay.clip().filter(Filter::new().public()).write(Vec::new()).unwrap();
    assert_eq!([&replay, &Replay::from_bytes(clip).unwrap()].map(cards), [(1, 4, 16), (1, 0, 0)]);
}

/// Prints the figures in docs/lockstep.md.
#[test]
fn inputs_take_less_room_than_state() {
    let both = played(bot::recording().state(true), 1);
    let schema = Battle::schema().unwrap();
    let state = Recorder::builder(&schema).mode(Mode::Inline);
    let mut state = state.block_duration(Duration::from_secs(60)).start(Vec::new()).unwrap();
    let mut player = Player::new(&both, &schema);
    while let Some(frame) = player.step().unwrap() {
        state.record(frame).unwrap();
    }
    let [inputs, saves] = [0, 20].map(|n| played(bot::recording().save_every(n), 1).bytes());
    let (ticks, state, both) = (both.frames(), state.finish().unwrap().len() as u64, both.bytes());
    println!("{ticks} ticks: inputs {inputs}, saves {saves}, state {state}, both {both}");
    assert!(inputs < saves.min(state) && state < both);
}
