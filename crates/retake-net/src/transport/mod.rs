//! What carries messages between a server and its clients.

mod resend;
pub mod sim;
#[cfg(feature = "udp")]
pub mod udp;
