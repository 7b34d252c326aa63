//! Replicates a Retake world from a server to its players.
//!
//! A [`Server`] takes the same frames that a recorder does, and a [`Client`] gives them back, so a
//! game applies live play and replays with the same code. Neither does any I/O or reads a clock:
//! they take and give messages on two [`Channel`]s. `udp` carries those over the internet, and
//! [`sim`] over a simulated link for tests. `docs/networking.md` is the guide.

mod bucket;
mod client;
mod protocol;
mod reasons;
mod server;
pub mod sim;
mod timeline;
mod turn;
#[cfg(feature = "udp")]
pub mod udp;
mod viewpoint;

pub use client::{Client, ClientBuilder, ClientEvent, ClientStats, Correction};
pub use protocol::{Channel, MAX_MESSAGE_BYTES};
pub use reasons::{DisconnectReason, Refusal};
pub use retake::{Error, ErrorKind, Result};
pub use server::{ConnectionStats, Policy, Relevancy, Server, ServerBuilder, ServerEvent};
pub use turn::Turn;
pub use viewpoint::Viewpoint;

/// Has the guide's examples compiled as tests.
#[cfg(all(doctest, feature = "udp"))]
#[doc = include_str!("../../../docs/networking.md")]
struct Guide;
