//! The same test for wasm32, which has no files and no test harness. `.ci/portability` builds it.

mod game;

use std::process::ExitCode;

const FILE: &[u8] = include_bytes!(concat!(env!("RETAKE_EXCHANGE"), "/x86_64.retake"));

/// It cannot print, so it exits with 1 for other values and 2 for other bytes.
fn main() -> ExitCode {
    match game::first_difference(FILE) {
        Some(_) => ExitCode::from(1),
        None if game::record() != FILE => ExitCode::from(2),
        None => ExitCode::SUCCESS,
    }
}
