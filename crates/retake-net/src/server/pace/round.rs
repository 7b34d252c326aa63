//! Sums up what became of a client's packets, about a quarter of a second at a time.

use std::ops::AddAssign;
use std::time::Duration;

const MIN_SECONDS: f64 = 0.25;
const MIN_PACKETS: u32 = 8;

/// How a link did with a run of packets.
#[derive(Clone, Copy, Default)]
pub(super) struct Round {
    pub losses: Losses,
    /// The mean round trip, in seconds.
    pub round_trip: f64,
    /// What was sent on both channels, and the seconds over which it arrived.
    bytes: f64,
    seconds: f64,
}

impl Round {
    /// The rate at which bytes arrived.
    pub fn delivered(&self) -> f64 {
        self.bytes * (1.0 - self.losses.share()) / self.seconds.max(MIN_SECONDS)
    }

    /// Takes in the round that follows, whose round trip then stands for both.
    pub fn extend(&mut self, next: &Self) {
        self.losses += next.losses;
        self.round_trip = next.round_trip;
        self.bytes += next.bytes;
        self.seconds += next.seconds;
    }
}

/// Loss by bytes, since a narrow link may pass small packets and drop large ones.
#[derive(Clone, Copy, Default)]
pub(super) struct Losses {
    sent: f64,
    lost: f64,
    squares: f64,
}

impl Losses {
    pub fn share(&self) -> f64 {
        self.lost / self.sent.max(1.0)
    }

    /// How many packets of equal size would tell as much.
    pub fn weight(&self) -> f64 {
        (self.sent * self.sent / self.squares.max(1.0)).max(1.0)
    }

    /// By how many standard deviations the loss is over the share `expected`.
    pub fn excess_over(&self, expected: f64) -> f64 {
        (self.share() - expected) / self.deviation(expected).max(f64::MIN_POSITIVE)
    }

    /// The standard deviation of the share, on a link that loses `expected` at random.
    pub fn deviation(&self, expected: f64) -> f64 {
        ((expected * (1.0 - expected)).max(0.0) / self.weight()).sqrt()
    }
}

impl AddAssign for Losses {
    fn add_assign(&mut self, other: Self) {
        self.sent += other.sent;
        self.lost += other.lost;
        self.squares += other.squares;
    }
}

/// A packet whose round trip was timed.
#[derive(Clone, Copy)]
pub(super) struct Mark {
    pub sent_at: Duration,
    pub round_trip: f64,
    /// All the bytes sent up to its end, on both channels.
    pub bytes: u64,
}

/// A round runs from one mark to a later one.
#[derive(Default)]
pub(super) struct RoundMeter {
    not_before: Duration,
    start: Option<Mark>,
    losses: Losses,
    packets: u32,
    marks: u32,
    round_trips: f64,
}

impl RoundMeter {
    /// Leaves out the packets that were sent before `time`.
    pub fn after(time: Duration) -> Self {
        Self { not_before: time, ..Self::default() }
    }

    pub fn count(&mut self, bytes: usize, arrived: bool) {
        let sent = bytes as f64;
        self.losses +=
            Losses { sent, lost: if arrived { 0.0 } else { sent }, squares: sent * sent };
        self.packets = self.packets.saturating_add(1);
    }

    /// Gives the round that this mark ends, if it is long enough.
    pub fn mark(&mut self, mark: Mark) -> Option<Round> {
        let next = Self { start: Some(mark), ..Self::default() };
        let Some(start) = self.start else {
            if mark.sent_at >= self.not_before {
                *self = next;
            }
            return None;
        };
        self.marks += 1;
        self.round_trips += mark.round_trip;
        // A queue that grows spreads the arrivals out.
        let sending = mark.sent_at.saturating_sub(start.sent_at).as_secs_f64();
        let arriving = sending + mark.round_trip - start.round_trip;
        if arriving < MIN_SECONDS || self.packets < MIN_PACKETS {
            return None;
        }
        let Self { losses, marks, round_trips, .. } = std::mem::replace(self, next);
        let (bytes, round_trip) =
            ((mark.bytes - start.bytes) as f64, round_trips / f64::from(marks));
        Some(Round { losses, round_trip, bytes, seconds: arriving })
    }
}
