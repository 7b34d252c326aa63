//! The `retake` command.

use std::process::ExitCode;

fn main() -> ExitCode {
    retake_cli::run(std::env::args_os()).into()
}
