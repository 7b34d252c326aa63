//! Input replays: record a seed and the players' inputs, rerun the rules to watch, and rerun them
//! on a server to catch cheats.
//!
//! A game implements [`Simulation`]. A [`Recording`] runs it and writes an ordinary Retake file.
//! [`player`] plays that with the same clock and changes as any replay, [`verify`] judges it, and a
//! [`Verifier`] judges strangers' files in worker processes. With the feature `ggrs`, `Peer` runs
//! it live between machines.
//!
//! ```
#![doc = include_str!("../examples/dice.rs")]
//! ```

mod builder;
mod error;
mod hash;
mod layout;
#[cfg(feature = "ggrs")]
mod peer;
mod play;
mod recording;
mod rewrite;
mod rng;
mod run;
mod simulation;
mod tape;
mod verify;

pub use builder::RecordingBuilder;
pub use error::{Error, Result};
#[cfg(feature = "ggrs")]
pub use ggrs;
#[cfg(feature = "ggrs")]
pub use peer::Peer;
pub use play::{player, rerun};
pub use recording::Recording;
pub use rewrite::add_state;
pub use rng::Rng;
pub use simulation::{Fallible, Simulation, Tick};
pub use verify::{Difference, Verdict, Verifier, check_determinism, verify};
