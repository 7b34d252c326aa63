//! Measures a client's link, and sets how much it is sent.

use std::time::Duration;

use crate::bucket::Bucket;

/// Loss above this is taken for congestion.
const TOLERATED_LOSS: f64 = 0.1;
/// So is a round trip this much longer than the shortest lately, which shows a queue building.
const TOLERATED_QUEUE: f64 = 0.15;
const MIN_PERIOD: f64 = 0.25;
/// No link is too slow for this, so loss at this rate has another cause.
const MIN_BUDGET: f64 = 4000.0;

/// Times are in seconds, and budgets in bytes a second.
pub(super) struct Pace {
    pub budget: f64,
    ceiling: f64,
    tick_rate: f64,
    pub allowance: Bucket,
    pub round_trip: Option<f64>,
    shortest: f64,
    pub loss: f64,
    /// When the budget was last judged, and the packets sent and arrived by then.
    judged: (Duration, u64, u64),
}

impl Pace {
    pub fn new(budget: f64, tick_rate: f64, now: Duration) -> Self {
        Self {
            budget,
            ceiling: budget,
            tick_rate,
            allowance: Bucket::full(now),
            round_trip: None,
            shortest: f64::INFINITY,
            loss: 0.0,
            judged: (now, 0, 0),
        }
    }

    pub fn refill(&mut self, now: Duration) {
        let capacity = (2.0 * self.budget / self.tick_rate).max(crate::MAX_MESSAGE_BYTES as f64);
        self.allowance.fill(now, self.budget, capacity);
    }

    /// In debt, only the packet that every tick has is sent. It must not keep the debt from being paid.
    pub fn charge(&mut self, bytes: usize) {
        let most = if self.allowance.level > 0.0 {
            f64::INFINITY
        } else {
            self.budget / self.tick_rate / 2.0
        };
        self.allowance.level -= most.min(bytes as f64);
    }

    pub fn time(&mut self, sample: f64) {
        self.round_trip =
            Some(self.round_trip.map_or(sample, |smooth| smooth + (sample - smooth) / 8.0));
        self.shortest = self.shortest.min(sample);
    }

    /// How long a packet may go unacknowledged before it counts as lost.
    pub fn patience(&self) -> Duration {
        Duration::from_secs_f64(self.round_trip.map_or(1.0, |round_trip| 2.0 * round_trip + 0.1))
    }

    /// The ticks after which to send again without waiting to hear. Only a lossy link is worth it.
    pub fn repeat_after(&self) -> u64 {
        match self.round_trip.filter(|_| self.loss > TOLERATED_LOSS) {
            Some(round_trip) => (round_trip * self.tick_rate / 4.0).max(2.0) as u64,
            None => u64::MAX,
        }
    }

    /// Takes the counts of packets that were due to arrive, and that did.
    pub fn judge(&mut self, now: Duration, sent: u64, arrived: u64) {
        let (then, sent_then, arrived_then) = self.judged;
        let round_trip = self.round_trip.unwrap_or(0.0);
        if now.saturating_sub(then).as_secs_f64() < round_trip.max(MIN_PERIOD)
            || sent < sent_then + 8
        {
            return;
        }
        let delivered = arrived.saturating_sub(arrived_then) as f64 / (sent - sent_then) as f64;
        self.loss = (self.loss + (1.0 - delivered - self.loss) / 4.0).clamp(0.0, 1.0);
        let congested = self.loss > TOLERATED_LOSS || round_trip > self.shortest + TOLERATED_QUEUE;
        // A queue shows only after a while, so a low budget must not rise by much of itself meanwhile.
        let rise = (self.ceiling / 16.0).min(self.budget / 8.0);
        let budget = if congested { self.budget * 0.75 } else { self.budget + rise };
        self.budget = budget.max(self.ceiling / 16.0).max(MIN_BUDGET).min(self.ceiling);
        // Drifts up, so that a route that got longer is not taken for a queue for ever.
        self.shortest += 0.002;
        self.judged = (now, sent, arrived);
    }
}
