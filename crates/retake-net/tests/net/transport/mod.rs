//! What carries the messages.

#[cfg(feature = "udp")]
mod udp;
