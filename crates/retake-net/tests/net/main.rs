//! Servers and clients joined by simulated links, on virtual time.

mod abuse;
mod budget;
mod calls;
mod convergence;
#[path = "../../../retake-formats/tests/corpus/mod.rs"]
mod corpus;
mod game;
mod handshake;
mod prediction;
mod relevancy;
mod replays;
mod state;
mod time;
#[cfg(feature = "udp")]
mod udp;
