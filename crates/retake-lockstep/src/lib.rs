//! Input replays: record a seed and the players' inputs, rerun the rules to watch, and rerun them
//! on a server to catch cheats.
//!
//! A game implements [`Simulation`]. An [`InputRecorder`] runs it and writes an ordinary Retake file.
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
mod input_log;
mod layout;
#[cfg(feature = "ggrs")]
mod peer;
mod play;
mod recorder;
mod rewrite;
mod rng;
mod run;
mod simulation;
mod verify;

pub use builder::InputRecorderBuilder;
pub use error::{Error, Result};
#[cfg(feature = "ggrs")]
pub use ggrs;
#[cfg(feature = "ggrs")]
pub use peer::Peer;
pub use play::{player, rerun};
pub use recorder::InputRecorder;
pub use retake::ErrorKind;
pub use rewrite::add_state;
pub use rng::Rng;
pub use simulation::{Fallible, Simulation, Tick};
pub use verify::{Difference, Verdict, Verifier, check_determinism, verify};
