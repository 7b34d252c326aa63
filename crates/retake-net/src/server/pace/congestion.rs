//! Tells congestion from the loss and delay that a link has anyway, and sets the budget.
//!
//! A deep queue shows as delay, but a shallow one shows only as loss, just as a bad radio does. So
//! when either rises, a trial sends less than was arriving. What goes away was congestion. What
//! stays is the link's own, and becomes the baseline.

use super::round::Round;
use crate::MAX_MESSAGE_BYTES;

/// No link is too slow for this, so loss at this rate has another cause.
pub(super) const MIN_BUDGET: f64 = 4000.0;
/// Loss and seconds of delay over the baseline that are not worth a trial.
const TOLERATED_LOSS: f64 = 0.03;
const TOLERATED_QUEUE: f64 = 0.04;
/// A queue of this many seconds is acted on however few packets show it.
const LONG_QUEUE: f64 = 0.3;
/// This many packets lost beyond what is tolerated are looked into.
const SUSPICIOUS_PACKETS: f64 = 2.5;
/// Enough packets to tell a rate, and to tell a share of loss.
const RATE_PACKETS: f64 = 8.0;
const LOSS_PACKETS: f64 = 40.0;
/// A slow link takes too long over that many, so this many rounds must do.
const MAX_ROUNDS: u32 = 8;
/// A trial sends at most this share of what was arriving.
const TRIAL_SHARE: f64 = 0.85;
/// A queue that a trial drains falls by more seconds than this.
const LEAST_DRAIN: f64 = 0.015;
/// After congestion, the budget starts from this share of the link's capacity.
const RESTART_SHARE: f64 = 0.9;
/// The budget's rise in a round. It is slow until it is well past the capacity that was last found.
const FIRST_RISE: f64 = 0.02;
const WELL_PAST: f64 = 1.2;
const RISE_GROWTH: f64 = 1.5;
const MAX_RISE: f64 = 0.25;
/// The baseline of loss fades by half in about two minutes, so that a wrong one is tried again.
const FADE: f64 = 0.9985;

/// Times are in seconds, and rates in bytes a second.
pub(super) struct Congestion {
    pub budget: f64,
    ceiling: f64,
    tick: f64,
    base_round_trip: f64,
    base_loss: f64,
    /// The loss of the last few seconds.
    recent_loss: f64,
    capacity: f64,
    rise: f64,
    phase: Phase,
    /// The rounds of this phase so far, and their count.
    seen: Round,
    rounds: u32,
}

#[derive(Clone, Copy)]
enum Phase {
    /// The budget rises. `excess` counts the packets lost beyond what is tolerated.
    Watching {
        excess: f64,
    },
    /// The budget stays. What raised the alarm may have been chance, an outage or a slow frame.
    Confirming {
        loss: bool,
    },
    Trying(Trial),
}

#[derive(Clone, Copy)]
struct Trial {
    budget_before: f64,
    delivered_before: f64,
    /// The loss that started it, unless delay alone did.
    loss_before: Option<f64>,
    /// What the queue's fall is measured from, and whether it has fallen.
    earlier_round_trip: Option<f64>,
    has_drained: bool,
}

impl Congestion {
    pub fn new(ceiling: f64, tick_rate: f64) -> Self {
        Self {
            budget: ceiling,
            ceiling,
            tick: 1.0 / tick_rate,
            base_round_trip: f64::INFINITY,
            base_loss: 0.0,
            recent_loss: 0.0,
            capacity: ceiling,
            rise: FIRST_RISE,
            phase: Phase::Watching { excess: 0.0 },
            seen: Round::default(),
            rounds: 0,
        }
    }

    pub fn judge(&mut self, round: &Round) {
        self.base_round_trip = self.base_round_trip.min(round.round_trip);
        self.seen.extend(round);
        self.rounds += 1;
        match self.phase {
            Phase::Watching { excess } => self.watch(excess),
            Phase::Confirming { loss } => self.confirm(loss),
            Phase::Trying(trial) => self.continue_trial(trial),
        }
        self.budget = self.budget.max(MIN_BUDGET).min(self.ceiling);
    }

    fn enter(&mut self, phase: Phase) {
        self.phase = phase;
        self.seen = Round::default();
        self.rounds = 0;
    }

    fn watch(&mut self, excess: f64) {
        let (loss, packets) = (self.seen.losses.share(), self.seen.losses.weight());
        self.recent_loss += (loss - self.recent_loss) * (packets / 300.0).min(1.0);
        self.base_loss = (self.base_loss * FADE).min(self.recent_loss + TOLERATED_LOSS);
        let excess = (excess + packets * (loss - self.tolerated_loss())).max(0.0);
        if excess > SUSPICIOUS_PACKETS || self.is_queued() {
            return self.enter(Phase::Confirming { loss: excess > SUSPICIOUS_PACKETS });
        }
        self.budget *= 1.0 + self.rise;
        if self.budget > WELL_PAST * self.capacity {
            self.rise = (self.rise * RISE_GROWTH).min(MAX_RISE);
        }
        self.enter(Phase::Watching { excess });
    }

    fn confirm(&mut self, suspects_loss: bool) {
        let losses = self.seen.losses;
        let excess = losses.excess_over(self.tolerated_loss());
        let knows_rate = losses.weight() >= RATE_PACKETS || self.rounds >= MAX_ROUNDS;
        let is_lossy = (knows_rate && excess > 3.0) || (self.knows_loss() && excess > 1.0);
        if is_lossy || (self.is_queued() && (knows_rate || self.queue() > LONG_QUEUE)) {
            self.start_trial(is_lossy);
        } else if !self.is_queued() && (self.knows_loss() || !suspects_loss) {
            self.enter(Phase::Watching { excess: 0.0 });
        }
    }

    fn start_trial(&mut self, is_lossy: bool) {
        let trial = Trial {
            budget_before: self.budget,
            delivered_before: self.seen.delivered(),
            loss_before: is_lossy.then(|| self.seen.losses.share()),
            earlier_round_trip: None,
            has_drained: false,
        };
        // Low enough to drain the queue in about a second.
        let share = (1.0 - self.queue()).clamp(0.5, TRIAL_SHARE);
        self.budget = share * trial.delivered_before.min(self.budget);
        self.enter(Phase::Trying(trial));
    }

    fn continue_trial(&mut self, mut trial: Trial) {
        let Round { losses, round_trip, .. } = self.seen;
        let drained = *trial.earlier_round_trip.get_or_insert(round_trip) - round_trip;
        if self.rounds < 2 || (trial.loss_before.is_some() && !self.knows_loss()) {
            self.phase = Phase::Trying(trial);
            return;
        }
        let (loss, is_queued) = (losses.share(), self.is_queued());
        let expected = trial.loss_before.unwrap_or(self.base_loss) + TOLERATED_LOSS;
        let loss_rose = losses.excess_over(expected) > 3.0;
        if loss_rose || (is_queued && drained < -LEAST_DRAIN) {
            // The link has narrowed again meanwhile.
            return self.start_trial(loss_rose);
        }
        trial.has_drained |= drained > 2.0 * LEAST_DRAIN;
        if is_queued && drained > LEAST_DRAIN {
            self.phase = Phase::Trying(Trial { earlier_round_trip: Some(round_trip), ..trial });
            return;
        }
        if is_queued {
            self.base_round_trip = round_trip;
        }
        if trial.loss_before.is_some() {
            // Too high a guess is soon worn down, and too low a one costs another trial.
            self.base_loss = loss + losses.deviation(loss);
            self.recent_loss = self.base_loss;
        }
        let cause_stayed = trial.loss_before.map_or(is_queued, |before| loss > 0.6 * before);
        if cause_stayed && !trial.has_drained {
            self.budget = trial.budget_before;
        } else {
            self.rise = FIRST_RISE;
            let capacity = trial.delivered_before / (1.0 - self.base_loss).max(0.5);
            self.capacity = capacity.min(trial.budget_before);
            self.budget = RESTART_SHARE * self.capacity;
        }
        self.enter(Phase::Watching { excess: 0.0 });
    }

    fn tolerated_loss(&self) -> f64 {
        self.base_loss + TOLERATED_LOSS
    }

    fn knows_loss(&self) -> bool {
        self.seen.losses.weight() >= LOSS_PACKETS || self.rounds >= MAX_ROUNDS
    }

    fn queue(&self) -> f64 {
        self.seen.round_trip - self.base_round_trip
    }

    /// Round trips are timed in whole ticks, and a narrow link takes a while over each packet.
    fn is_queued(&self) -> bool {
        self.queue() > TOLERATED_QUEUE + self.tick + MAX_MESSAGE_BYTES as f64 / self.budget
    }
}
