//! What carries the messages.

mod congestion;
#[cfg(feature = "udp")]
mod sockets;
#[cfg(feature = "udp")]
mod udp;
