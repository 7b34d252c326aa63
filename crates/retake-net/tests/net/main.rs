//! Servers and clients joined by simulated links, on virtual time.

mod abuse;
mod budget;
mod calls;
mod convergence;
#[path = "../../../retake-formats/tests/corpus/mod.rs"]
mod corpus;
mod distances;
mod game;
mod gone;
mod handshake;
mod kill_cams;
mod prediction;
mod relevancy;
mod replays;
mod resuming;
mod sources;
mod state;
mod time;
mod turns;
#[cfg(feature = "udp")]
mod udp;
