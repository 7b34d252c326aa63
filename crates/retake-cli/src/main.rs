//! The `retake` command.

use std::process::ExitCode;
use std::thread;
use std::time::Duration;

/// The system's allocator on Linux keeps what a large world has freed, so a server would never shrink.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    // By itself it returns memory only while the program is busy allocating.
    _ = thread::Builder::new().name("retake memory".into()).spawn(|| {
        loop {
            thread::sleep(Duration::from_secs(2));
            mimalloc::collect(true);
        }
    });
    retake_cli::run(std::env::args_os()).into()
}
