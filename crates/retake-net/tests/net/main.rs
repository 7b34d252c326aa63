//! Servers and clients joined by simulated links, on virtual time.

mod client;
#[path = "../../../retake-formats/tests/corpus/mod.rs"]
mod corpus;
mod game;
mod server;
mod transport;
