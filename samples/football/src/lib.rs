//! Car football for two against two on `rapier2d`, with no graphics, written on Retake's public API.
//!
//! This is a sample: its API and its rules may change in any release.
//!
//! | To see | Read |
//! |---|---|
//! | The state, described once | `state.rs` |
//! | An engine that is kept in line with a world | `physics.rs` |
//! | The step that the server runs and clients predict | `rules.rs` |
//! | A server that shares the ball and the cars | `host.rs` |
//! | A client that serves save, restore and step requests | `guest.rs` |
//! | Clients on a simulated link | `demo.rs` |

mod bot;
mod demo;
mod guest;
mod host;
mod physics;
mod pitch;
mod rules;
mod state;

pub use bot::Bot;
pub use demo::{Demo, PLAYERS, PlayerSummary};
pub use guest::Guest;
pub use host::Host;
pub use pitch::{gap, recorder};
pub use retake::{Error, ErrorKind, Result};
pub use state::{Ball, Block, Body, Car, Controls, Goal, Score, TICK, TICK_RATE, schema};

/// Has the README's example compiled as a test.
#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;
