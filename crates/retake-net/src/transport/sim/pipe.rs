//! One direction of a link.

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use fastrand::Rng;

use super::conditions::Conditions;
use crate::Channel;
use crate::transport::resend;

const MAX_HOLD: Duration = Duration::from_millis(100);

#[derive(Debug)]
pub(super) struct Pipe {
    dice: Rng,
    /// By arrival, and then in the order sent.
    unreliable: BTreeMap<(Duration, u64), Vec<u8>>,
    sent: u64,
    reliable: VecDeque<(Fate, Vec<u8>)>,
    last_arrival: Duration,
    busy_until: Duration,
}

#[derive(Clone, Copy, Debug)]
enum Fate {
    SendAt(Duration),
    ArrivesAt(Duration),
}

impl Pipe {
    pub fn new(seed: u64) -> Self {
        Self {
            dice: Rng::with_seed(seed),
            unreliable: BTreeMap::new(),
            sent: 0,
            reliable: VecDeque::new(),
            last_arrival: Duration::ZERO,
            busy_until: Duration::ZERO,
        }
    }

    /// Takes new messages, and returns those that have arrived.
    pub fn carry(
        &mut self,
        messages: impl Iterator<Item = (Channel, Vec<u8>)>,
        conditions: &Conditions,
        now: Duration,
    ) -> Vec<(Channel, Vec<u8>)> {
        // Reliable messages go first, as over UDP, or a full queue would always lose them.
        let (reliable, unreliable): (Vec<_>, Vec<_>) =
            messages.partition(|(channel, _)| *channel == Channel::Reliable);
        self.reliable.extend(reliable.into_iter().map(|(_, message)| (Fate::SendAt(now), message)));
        let queued = self.busy_until.saturating_sub(now);
        let waiting = self.reliable.iter().map(|(_, message)| message.len()).sum();
        let again =
            now + resend::interval(2 * conditions.delay + conditions.jitter + queued, waiting);
        for index in 0..self.reliable.len() {
            if matches!(self.reliable[index].0, Fate::SendAt(at) if at <= now) {
                let arrival = self.transmit(self.reliable[index].1.len(), conditions, now);
                self.reliable[index].0 = arrival.map_or(Fate::SendAt(again), Fate::ArrivesAt);
            }
        }
        for (_, message) in unreliable {
            self.send_unreliable(message, conditions, now);
        }
        let due = |(fate, _): &mut (Fate, _)| matches!(*fate, Fate::ArrivesAt(at) if at <= now);
        let reliable = std::iter::from_fn(|| self.reliable.pop_front_if(due));
        let unreliable = self.unreliable.extract_if(..=(now, u64::MAX), |_, _| true);
        (reliable.map(|(_, message)| (Channel::Reliable, message)))
            .chain(unreliable.map(|(_, message)| (Channel::Unreliable, message)))
            .collect()
    }

    fn send_unreliable(&mut self, message: Vec<u8>, conditions: &Conditions, now: Duration) {
        let Some(arrival) = self.transmit(message.len(), conditions, now) else { return };
        let copies = 1 + usize::from(self.dice.f64() < conditions.duplication);
        for message in std::iter::repeat_n(message, copies) {
            let held = if self.dice.f64() < conditions.reordering { self.dice.f64() } else { 0.0 };
            self.sent += 1;
            self.unreliable.insert((arrival + MAX_HOLD.mul_f64(held), self.sent), message);
        }
    }

    /// When a message that is sent now arrives, if it does.
    fn transmit(
        &mut self,
        bytes: usize,
        conditions: &Conditions,
        now: Duration,
    ) -> Option<Duration> {
        let start = self.busy_until.max(now);
        if start > now + conditions.queue || self.dice.f64() < conditions.loss {
            return None;
        }
        let seconds = conditions.bandwidth.map_or(0.0, |rate| bytes as f64 / f64::from(rate));
        self.busy_until = start + Duration::from_secs_f64(seconds);
        let arrival =
            self.busy_until + conditions.delay + conditions.jitter.mul_f64(self.dice.f64());
        self.last_arrival = self.last_arrival.max(arrival);
        Some(self.last_arrival)
    }
}
