//! The commands that run a server or talk to one. The server itself is tested in its own crate.

mod commands;
mod crashes;
mod golden;
mod operations;
mod process;
#[expect(dead_code, unused_imports, reason = "the server's own tests use the rest")]
#[path = "../../../retake-server/tests/server/support/mod.rs"]
mod support;
