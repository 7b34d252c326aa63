//! Measures a client's link, and sets how much it is sent.

mod congestion;
mod round;

use std::collections::VecDeque;
use std::time::Duration;

use crate::bucket::Bucket;
use crate::wire::up::Report;
use congestion::{Congestion, MIN_BUDGET};
use round::{Mark, RoundMeter};

/// Above this, a change is worth sending twice.
const HEAVY_LOSS: f64 = 0.1;
/// The packets that are remembered for a client that has stopped acknowledging.
const MAX_IN_FLIGHT: usize = 4096;
/// How long past its time an acknowledgement may be before the budget is suspended.
const SILENCE: Duration = Duration::from_millis(500);
/// The packets that the reported loss is averaged over.
const LOSS_SPAN: f64 = 100.0;

/// Times are in seconds, and budgets in bytes a second.
pub(super) struct Pace {
    pub budget: f64,
    pub allowance: Bucket,
    pub round_trip: Option<f64>,
    pub loss: f64,
    tick_rate: f64,
    /// All the bytes sent, on both channels.
    charged: u64,
    in_flight: VecDeque<Packet>,
    /// How many packets the client had at its last report.
    arrived: u64,
    /// When it last acknowledged one.
    heard_at: Duration,
    meter: RoundMeter,
    congestion: Congestion,
}

struct Packet {
    sequence: u64,
    bytes: usize,
    sent_at: Duration,
    /// All the bytes sent up to its end.
    charged: u64,
}

impl Pace {
    pub fn new(budget: f64, tick_rate: f64, now: Duration) -> Self {
        Self {
            budget,
            allowance: Bucket::full(now),
            round_trip: None,
            loss: 0.0,
            tick_rate,
            charged: 0,
            in_flight: VecDeque::new(),
            arrived: 0,
            heard_at: now,
            meter: RoundMeter::after(now),
            congestion: Congestion::new(budget, tick_rate),
        }
    }

    pub fn refill(&mut self, now: Duration) {
        // With no word from the client, the link may be too full to carry any.
        let waiting_since = self.in_flight.front().map(|oldest| oldest.sent_at.max(self.heard_at));
        if waiting_since.is_some_and(|since| now.saturating_sub(since) > self.patience() + SILENCE)
        {
            self.budget = self.budget.min(MIN_BUDGET);
        }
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
        self.charged += bytes as u64;
    }

    /// Notes an unreliable packet that has just been charged.
    pub fn note_packet(&mut self, sequence: u64, bytes: usize, now: Duration) {
        if self.in_flight.len() == MAX_IN_FLIGHT {
            self.in_flight.pop_front();
        }
        self.in_flight.push_back(Packet { sequence, bytes, sent_at: now, charged: self.charged });
    }

    /// Learns what became of the packets up to the newest that a report names.
    pub fn acknowledge(&mut self, report: &Report, now: Duration) {
        let (newest, mut due) = (report.applied.newest, 0);
        while let Some(packet) = self.in_flight.pop_front_if(|packet| packet.sequence <= newest) {
            due += 1;
            self.meter.count(packet.bytes, report.applied.has(packet.sequence));
            if packet.sequence == newest {
                self.time(&packet, Duration::from_millis(report.held_millis), now);
            }
        }
        if due > 0 {
            // Packets that came too late to be applied are counted too, so this may exceed `due`.
            let arrived = report.arrived.saturating_sub(self.arrived) as f64;
            let (due, span) = (f64::from(due), LOSS_SPAN.max(due.into()));
            self.loss = (self.loss + (due - arrived - due * self.loss) / span).clamp(0.0, 1.0);
            self.arrived = self.arrived.max(report.arrived);
            self.heard_at = now;
            self.budget = self.congestion.budget;
        }
    }

    fn time(&mut self, packet: &Packet, held: Duration, now: Duration) {
        let sample = now.saturating_sub(packet.sent_at).saturating_sub(held).as_secs_f64();
        self.round_trip =
            Some(self.round_trip.map_or(sample, |smooth| smooth + (sample - smooth) / 8.0));
        let mark = Mark { sent_at: packet.sent_at, round_trip: sample, bytes: packet.charged };
        let Some(round) = self.meter.mark(mark) else { return };
        let before = self.congestion.budget;
        self.congestion.judge(&round);
        if self.congestion.budget < before {
            // What is in flight says nothing of the lower rate.
            self.meter = RoundMeter::after(now);
        }
    }

    /// How long a packet may go unacknowledged before it counts as lost.
    pub fn patience(&self) -> Duration {
        Duration::from_secs_f64(self.round_trip.map_or(1.0, |round_trip| 2.0 * round_trip + 0.1))
    }

    /// The ticks after which to send again without waiting to hear. Only a lossy link is worth it.
    pub fn repeat_after(&self) -> u64 {
        match self.round_trip.filter(|_| self.loss > HEAVY_LOSS) {
            Some(round_trip) => (round_trip * self.tick_rate / 4.0).max(2.0) as u64,
            None => u64::MAX,
        }
    }
}
