//! A replay is the same bytes and the same values on every platform.
//!
//! Each run leaves a file in `RETAKE_EXCHANGE`, if that is set, and reads all that it finds there.

mod game;

use std::path::PathBuf;
use std::{env, fs};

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
