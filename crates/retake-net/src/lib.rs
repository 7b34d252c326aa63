//! Replicates a Retake world from a server to its players.
//!
//! A [`Server`] takes the same frames that a recorder does, and a [`Client`] gives them back, so a
//! game applies live play and replays with the same code. Neither does any I/O or reads a clock:
//! they take and give messages on two [`Channel`]s. [`udp`] carries those over the internet, and
//! [`sim`] over a simulated link for tests. `docs/networking.md` is the guide.

mod client;
mod error;
mod protocol;
mod server;
pub mod sim;
mod timeline;
pub mod udp;
mod viewpoint;

pub use client::{Client, ClientBuilder, ClientEvent, ClientStats, Step};
pub use error::{DisconnectReason, Error, Refusal, Result};
pub use protocol::{Channel, MAX_MESSAGE_BYTES, predicted_id};
pub use server::{Input, Policy, Relevancy, Server, ServerBuilder, ServerEvent, Stats};
pub use viewpoint::Viewpoint;
