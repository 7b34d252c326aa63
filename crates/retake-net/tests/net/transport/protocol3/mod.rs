//! What the first release of protocol 3 said, which every later server and client must understand.
//!
//! The ignored tests record the files of `conformance/protocol3` that do not exist yet.

mod conversations;
#[cfg(feature = "udp")]
mod datagrams;
mod files;
mod game;
mod observer;
