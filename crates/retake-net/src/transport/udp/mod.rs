//! Carries a server's and a client's messages over encrypted UDP.
//!
//! A service that the game trusts, such as a matchmaker, shares a [`PrivateKey`] with the server and hands
//! each player a [`Token`]. The token fixes their owner number, so nobody can play as another.
//! Nothing here blocks or starts a thread. Only tokens go by the system's clock.

mod channels;
mod client;
mod server;
mod token;

pub use client::ClientSocket;
pub use server::ServerSocket;
pub use token::{PrivateKey, Token};

/// Versions differ in the handshake instead, which can say how.
const PROTOCOL_ID: u64 = u64::from_le_bytes(*b"retake\0\0");

/// The most datagrams taken in one call, so that a flood cannot keep a game from its tick.
const MAX_DATAGRAMS: usize = 16_384;

fn unix_time() -> std::time::Duration {
    std::time::UNIX_EPOCH.elapsed().unwrap_or_default()
}

/// Before it authenticates a datagram, `renetcode` 2.0 panics if its sequence number is longer than
/// 8 bytes, near overflow, or leaves no room for the tag.
fn is_sound(datagram: &[u8]) -> bool {
    const TAG_BYTES: usize = 16;
    let sequence_bytes = datagram.first().map_or(0, |prefix| usize::from(prefix >> 4));
    (1 + sequence_bytes + TAG_BYTES..=renetcode::NETCODE_MAX_PACKET_BYTES).contains(&datagram.len())
        && (sequence_bytes < 8 || (sequence_bytes == 8 && datagram[8] != u8::MAX))
}

/// Hands the waiting datagrams to `take`.
fn drain(
    socket: &std::net::UdpSocket,
    mut take: impl FnMut(std::net::SocketAddr, &mut [u8]),
) -> crate::Result<()> {
    use std::io::ErrorKind::{ConnectionRefused, ConnectionReset, Interrupted, WouldBlock};
    // Room for any datagram, since Windows reports one that does not fit as an error.
    let mut buffer = [0; 1 << 16];
    for _ in 0..MAX_DATAGRAMS {
        match socket.recv_from(&mut buffer) {
            Ok((length, _)) if !is_sound(&buffer[..length]) => {}
            Ok((length, from)) => take(from, &mut buffer[..length]),
            Err(error) if error.kind() == WouldBlock => break,
            // The first two tell of an earlier datagram that found nobody.
            Err(error)
                if matches!(error.kind(), ConnectionRefused | ConnectionReset | Interrupted) => {}
            Err(error) => return Err(error.into()),
        }
    }
    Ok(())
}
