//! One way of a link with a round trip of 100 ms, which loses 2% of unreliable messages.

use std::collections::VecDeque;

use bytes::Bytes;

/// In half ticks at 30 Hz.
const DELAY_TURNS: u32 = 3;
const LOSS: f64 = 0.02;

pub struct Message {
    pub client: usize,
    pub channel: usize,
    pub reliable: bool,
    pub bytes: Bytes,
}

pub struct Pipe {
    dice: fastrand::Rng,
    in_flight: VecDeque<(u32, Message)>,
}

impl Pipe {
    pub fn new(seed: u64) -> Self {
        Self { dice: fastrand::Rng::with_seed(seed), in_flight: VecDeque::new() }
    }

    pub fn send(&mut self, messages: Vec<Message>, turn: u32) {
        let kept = messages.into_iter().filter(|it| it.reliable || self.dice.f64() >= LOSS);
        self.in_flight.extend(kept.map(|message| (turn + DELAY_TURNS, message)));
    }

    pub fn arrivals(&mut self, turn: u32) -> Vec<Message> {
        let next = || self.in_flight.pop_front_if(|(due, _)| *due <= turn);
        std::iter::from_fn(next).map(|(_, message)| message).collect()
    }
}
