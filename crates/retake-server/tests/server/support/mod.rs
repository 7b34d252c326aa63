//! The tests of the `retake` command use these too.

mod backend;
mod game;
mod http;
mod relay;
mod site;

use std::time::{Duration, Instant};

pub use backend::Backend;
pub use game::{Body, Game, parts, recorded, recorded_with, schema};
pub use http::{Answer, Http};
pub use relay::Relay;
pub use site::{Site, WRITE_TOKEN, uploader};

/// Only a test that fails waits this long.
pub const PATIENCE: Duration = Duration::from_secs(120);

#[track_caller]
pub fn eventually(mut holds: impl FnMut() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < PATIENCE, "it never came about");
        std::thread::sleep(Duration::from_millis(5));
    }
}
