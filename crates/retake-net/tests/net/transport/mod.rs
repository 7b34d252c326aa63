//! What carries the messages.

mod congestion;
mod protocol3;
#[cfg(feature = "udp")]
mod reconnects;
#[cfg(feature = "udp")]
mod sockets;
#[cfg(feature = "udp")]
mod udp;
