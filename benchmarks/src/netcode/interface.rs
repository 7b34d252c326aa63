//! What the benchmark asks of each netcode.

use std::time::Duration;

use anyhow::Result;

use super::link::Message;
use crate::crowd::Body;

/// A server with its clients, which are numbered from 0.
pub trait Netcode {
    /// One tick of the server: it takes what has arrived, moves the bodies and sends.
    fn serve(
        &mut self,
        inbox: Vec<Message>,
        bodies: &[Body],
        now: Duration,
    ) -> Result<Vec<Message>>;
    fn run_client(&mut self, client: usize, inbox: Vec<Message>, now: Duration) -> Vec<Message>;
    /// The bodies that a client has, in the server's order.
    fn seen_by(&mut self, client: usize) -> Vec<Option<Body>>;
}
