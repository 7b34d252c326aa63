//! A seeded, simulated link on virtual time, for testing a game on a bad network.
//!
//! ```
//! use std::time::Duration;
//!
//! use retake::{Schema, World};
//! use retake_net::sim::{Conditions, Link};
//! use retake_net::{Client, Server};
//!
//! let schema = Schema::builder().tick_rate(50).build()?;
//! let (mut world, mut server) = (World::new(&schema), Server::builder(&schema).build()?);
//! let mut client = Client::new(&schema)?;
//! let conditions = Conditions::new().round_trip(Duration::from_millis(100)).loss(0.2);
//! let mut link = Link::new(1, conditions, 42);
//! let tree = world.spawn("tree");
//! for tick in 0..100 {
//!     let now = Duration::from_millis(20 * tick);
//!     server.update(world.end_tick(), now)?;
//!     link.exchange(&mut server, &mut client, now);
//!     client.update(now);
//! }
//! assert!(client.world().contains(tree));
//! # Ok::<(), retake_net::Error>(())
//! ```

mod conditions;
mod pipe;

use std::time::Duration;

pub use conditions::Conditions;

use crate::{Client, Server};
use pipe::Pipe;

/// Joins one client to a server in the same process. A listen server's own player uses one too.
#[derive(Debug)]
pub struct Link {
    owner: u64,
    conditions: Conditions,
    connected: bool,
    down_until: Duration,
    up: Pipe,
    down: Pipe,
}

impl Link {
    /// Makes a link for the client with this owner number. The same seed gives the same run.
    pub fn new(owner: u64, conditions: Conditions, seed: u64) -> Self {
        let (up, down) = (Pipe::new(seed), Pipe::new(!seed));
        Self { owner, conditions, connected: false, down_until: Duration::ZERO, up, down }
    }

    /// Changes the conditions for what is sent from now on.
    pub fn set_conditions(&mut self, conditions: Conditions) {
        self.conditions = conditions;
    }

    /// Starts an outage: nothing that is sent before `until` gets through.
    pub fn cut(&mut self, until: Duration) {
        self.down_until = until;
    }

    /// Takes what both ends have to send, and hands over what has arrived. The first call connects.
    ///
    /// Call it after each end has had its turn.
    pub fn exchange(&mut self, server: &mut Server, client: &mut Client, now: Duration) {
        if !std::mem::replace(&mut self.connected, true) {
            server.connect(self.owner, now);
        }
        let conditions =
            if now < self.down_until { self.conditions.loss(1.0) } else { self.conditions };
        let sent = std::iter::from_fn(|| client.poll_message());
        for (channel, message) in self.up.carry(sent, &conditions, now) {
            server.handle(self.owner, channel, &message, now);
        }
        let sent = std::iter::from_fn(|| server.poll_message(self.owner));
        for (channel, message) in self.down.carry(sent, &conditions, now) {
            client.handle(channel, &message, now);
        }
    }
}
