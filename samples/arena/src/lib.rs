//! A small top-down shooter with no graphics, written on Retake's public API.
//!
//! This is a sample: its API and its rules may change in any release.
//!
//! | To see | Read |
//! |---|---|
//! | The abilities, as a designer wrote them | `rules.toml` |
//! | The state, described once | `state.rs` |
//! | The step that the server runs and clients predict | `arena.rs` |
//! | The game's own ability steps | `steps.rs` |
//! | A server with kill cams, which can go on from a replay | `host.rs` |
//! | Clients on a simulated link | `demo.rs` |

mod arena;
mod bot;
mod clock;
mod demo;
mod geometry;
mod host;
mod level;
mod shots;
mod state;
mod steps;

pub use arena::Arena;
pub use bot::Bot;
pub use clock::{TICK, TICK_RATE};
pub use demo::{Demo, PlayerSummary};
pub use host::Host;
pub use retake::{Error, ErrorKind, Result};
pub use state::{ABILITIES, Beam, Block, Body, Controls, Fighter, Kill, Look, Pickup, Shot};

/// Has the README's example compiled as a test.
#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;
