//! One way of each client's link, which loses 2% of unreliable messages.

use std::collections::VecDeque;
use std::time::Duration;

use bytes::Bytes;

const LOSS: f64 = 0.02;

pub struct Message {
    pub client: usize,
    pub channel: usize,
    pub reliable: bool,
    pub bytes: Bytes,
}

pub struct Pipes {
    dice: fastrand::Rng,
    /// By client: its delay, and its messages with when they are due.
    pipes: Vec<(Duration, VecDeque<(Duration, Message)>)>,
}

impl Pipes {
    pub fn new(seed: u64, delays: impl Iterator<Item = Duration>) -> Self {
        let pipes = delays.map(|delay| (delay, VecDeque::new())).collect();
        Self { dice: fastrand::Rng::with_seed(seed), pipes }
    }

    pub fn send(&mut self, messages: Vec<Message>, now: Duration) {
        for message in messages.into_iter().filter(|it| it.reliable || self.dice.f64() >= LOSS) {
            let (delay, in_flight) = &mut self.pipes[message.client];
            in_flight.push_back((now + *delay, message));
        }
    }

    pub fn arrivals(&mut self, client: usize, now: Duration) -> Vec<Message> {
        let next = || self.pipes[client].1.pop_front_if(|(due, _)| *due <= now);
        std::iter::from_fn(next).map(|(_, message)| message).collect()
    }
}
