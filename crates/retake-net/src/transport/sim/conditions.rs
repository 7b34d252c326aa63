use std::time::Duration;

/// Longer times than this are taken as this.
const LONGEST: Duration = Duration::from_secs(3600);

/// What a link does to messages, the same each way. Shares are from 0 to 1.
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct Conditions {
    pub(super) delay: Duration,
    pub(super) jitter: Duration,
    pub(super) loss: f64,
    pub(super) duplication: f64,
    pub(super) reordering: f64,
    pub(super) bandwidth: Option<u32>,
    pub(super) queue: Duration,
}

impl Default for Conditions {
    fn default() -> Self {
        Self {
            delay: Duration::ZERO,
            jitter: Duration::ZERO,
            loss: 0.0,
            duplication: 0.0,
            reordering: 0.0,
            bandwidth: None,
            queue: Duration::from_millis(300),
        }
    }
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

    /// Queues what is over this rate, and loses what the [`queue`](Self::queue) has no room for.
    pub fn bandwidth(self, bytes_per_second: u32) -> Self {
        Self { bandwidth: Some(bytes_per_second.max(1)), ..self }
    }

    /// Sets the longest that a message may wait for the bandwidth. The default is 300 ms.
    pub fn queue(self, longest_wait: Duration) -> Self {
        Self { queue: longest_wait.min(LONGEST), ..self }
    }
}
