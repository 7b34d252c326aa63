//! What carries messages between a server and its clients.

pub mod sim;
#[cfg(feature = "udp")]
pub mod udp;
