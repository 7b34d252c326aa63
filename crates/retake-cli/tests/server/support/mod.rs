mod backend;
mod game;
mod http;
mod process;
mod relay;
mod site;

use std::time::{Duration, Instant};

pub use backend::Backend;
pub use game::{Body, Game, recorded, recorded_with, schema};
pub use http::{Answer, Http};
pub use process::{Process, retake};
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
