//! Replicates a Retake world from a server to its players.
//!
//! A [`Server`] takes the same frames that a recorder does, and a [`Client`] gives them back, so a
//! game applies live play and replays with the same code. Neither does any I/O or reads a clock:
//! they take and give messages on two [`Channel`]s. `udp` carries those over the internet, and
//! [`sim`] over a simulated link for tests. `docs/networking.md` is the guide.

mod bucket;
mod client;
mod pose;
mod predict;
mod quaternion;
mod reasons;
mod resumable;
mod server;
mod transport;
mod viewpoint;
mod wire;

pub use client::{Client, ClientBuilder, ClientEvent, ClientStats};
pub use pose::PoseReader;
pub use predict::correction::Correction;
pub use predict::request::{Request, Step};
pub use predict::turn::Turn;
pub use reasons::{Denial, DisconnectReason, Refusal};
pub use resumable::resumable;
pub use retake::{Error, ErrorKind, Result};
pub use server::{
    CodedKillCam, ConnectionStats, KillCamJob, Policy, Relevancy, Server, ServerBuilder,
    ServerEvent,
};
pub use transport::sim;
#[cfg(feature = "udp")]
pub use transport::udp;
pub use viewpoint::Viewpoint;
pub use wire::{Channel, MAX_MESSAGE_BYTES};

/// Has the guide's examples compiled as tests.
#[cfg(all(doctest, feature = "udp"))]
#[doc = include_str!("../../../docs/networking.md")]
struct Guide;

/// The same for the page on transports.
#[cfg(all(doctest, feature = "udp"))]
#[doc = include_str!("../../../docs/transports.md")]
struct TransportsGuide;

/// The same for the page on replication.
#[cfg(doctest)]
#[doc = include_str!("../../../docs/replication.md")]
struct ReplicationGuide;
