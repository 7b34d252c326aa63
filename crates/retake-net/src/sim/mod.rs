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

mod pipe;

use std::time::Duration;

use crate::{Client, Server};
use pipe::Pipe;

/// Longer times than this are taken as this.
const LONGEST: Duration = Duration::from_secs(3600);

/// What a link does to messages, the same each way. Shares are from 0 to 1.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[must_use]
pub struct Conditions {
    delay: Duration,
    jitter: Duration,
    loss: f64,
    duplication: f64,
    reordering: f64,
    bandwidth: Option<u32>,
}

impl Conditions {
    /// A perfect link, on which everything arrives at once.
    pub fn new() -> Self {
        Self::default()
    }

    /// Delays each message by half of this.
    pub fn round_trip(self, round_trip: Duration) -> Self {
        Self { delay: round_trip.min(LONGEST) / 2, ..self }
    }

    /// Delays each message by up to this much more. That alone keeps them in order.
    pub fn jitter(self, jitter: Duration) -> Self {
        Self { jitter: jitter.min(LONGEST), ..self }
    }

    /// Loses this share of messages, from 0 to 1. A reliable one is sent again, and holds up those after it.
    pub fn loss(self, loss: f64) -> Self {
        Self { loss, ..self }
    }

    /// Delivers this share of unreliable messages twice.
    pub fn duplication(self, duplication: f64) -> Self {
        Self { duplication, ..self }
    }

    /// Holds this share of unreliable messages back by up to 100 ms, while others pass.
    pub fn reordering(self, reordering: f64) -> Self {
        Self { reordering, ..self }
    }

    /// Queues what is over this rate, and loses what would wait for more than 300 ms.
    pub fn bandwidth(self, bytes_per_second: u32) -> Self {
        Self { bandwidth: Some(bytes_per_second.max(1)), ..self }
    }
}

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
