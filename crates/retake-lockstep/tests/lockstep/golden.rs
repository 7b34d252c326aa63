//! An input replay from the first release. It is never made again, so the game's rules must stay.

use std::fs;
use std::path::{Path, PathBuf};

use retake::Replay;
use retake_lockstep::{player, rerun};

use crate::game::*;

fn golden(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../conformance/v1/inputs").join(name)
}

#[test]
fn a_stored_input_replay_verifies_and_seeks() {
    let replay = Replay::open(golden("skirmish.retake")).unwrap();
    let expected = fs::read(golden("verdict.json")).unwrap();
    assert_eq!(verdict(&replay), serde_json::from_slice::<serde_json::Value>(&expected).unwrap());
    assert!(retake_lockstep::verify::<Game>(&replay).is_valid());

    // The rerun starts from a save, and must reach the state that was recorded beside the inputs.
    let (mut stored, mut again) =
        (player::<Game>(&replay).unwrap(), rerun::<Game>(&replay).unwrap());
    assert!(stored.seek_tick(250).unwrap().world() == again.seek_tick(250).unwrap().world());
}
