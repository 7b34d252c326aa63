//! A replay is the same bytes and the same values on every platform.
//!
//! Each run leaves a file in `RETAKE_EXCHANGE`, if that is set, and reads all that it finds there.

mod game;
#[expect(dead_code, reason = "the model tests use the rest")]
#[path = "../model/openings.rs"]
mod openings;
#[expect(dead_code, reason = "the recording tests use the rest")]
#[path = "../recording/records.rs"]
mod records;

use std::path::PathBuf;
use std::{env, fs};

#[test]
fn the_game_has_bodies_bridges_and_waypoints() {
    let blocks = openings::openings(&game::record());
    assert!(blocks.iter().any(|block| block.bodies > 0 && block.bridge.is_some()));
    assert!(blocks.iter().any(|block| block.waypoint.is_some()));
}

#[test]
fn files_from_every_platform_are_alike() {
    let scratch = tempfile::tempdir().unwrap();
    let shared = env::var_os("RETAKE_EXCHANGE").map(PathBuf::from);
    let folder = shared.unwrap_or_else(|| scratch.path().to_owned());
    let own = game::record();
    fs::write(folder.join(format!("{}.retake", env::consts::ARCH)), &own).unwrap();

    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        let file = fs::read(&path).unwrap();
        assert_eq!(game::first_difference(&file), None, "{} has other values", path.display());
        assert!(file == own, "{} has other bytes", path.display());
    }
}
