//! Carries a server's and a client's messages over encrypted UDP.
//!
//! A service that the game trusts, such as a matchmaker, shares a [`PrivateKey`] with the server and hands
//! each player a [`Token`]. The token fixes their owner number, so nobody can play as another.
//! Nothing here blocks or starts a thread. Only tokens go by the system's clock.

mod channels;
mod client;
mod datagram;
mod gate;
mod peer;
mod server;
mod socket;
mod token;

pub use client::ClientSocket;
pub use server::ServerSocket;
pub use token::{PrivateKey, Token};

/// Versions differ in the handshake instead, which can say how.
const PROTOCOL_ID: u64 = u64::from_le_bytes(*b"retake\0\0");

fn unix_time() -> std::time::Duration {
    std::time::UNIX_EPOCH.elapsed().unwrap_or_default()
}
