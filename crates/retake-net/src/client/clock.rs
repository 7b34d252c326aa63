//! Keeps a client's two times: behind the server for drawing, and ahead of it for inputs.

use std::time::Duration;

use super::loss::Loss;

/// How much faster or slower than real time either clock may run to catch up.
const MAX_SLEW: f64 = 0.1;
/// Further off than this many seconds, a clock jumps.
const MAX_DRIFT: f64 = 0.25;
/// The fewest ticks of input that should be waiting at the server, besides those for jitter.
const SPARE_INPUTS: f64 = 1.0;
/// A lead of up to this many ticks is the two ends' loops alone, as for a listen server's own player.
const LOCAL_LEAD: f64 = 1.5;
/// Loss adds no more seconds than this to the lead, since others see all that a player does that much later.
const MAX_SPARE: f64 = 0.15;

/// Inputs stop this many seconds after the server's ticks do. A server that stalls must run them all
/// before it takes fresh ones.
const MAX_UNHEARD: f64 = 0.5;

/// All values are in ticks.
pub(super) struct Clock {
    tick_rate: f64,
    delay: f64,
    /// The newest tick that has arrived, less the local time; and how much that varies.
    offset: Option<f64>,
    jitter: f64,
    /// How far ahead of that tick inputs are made, and how much the right lead varies.
    lead: f64,
    lead_jitter: f64,
    pub loss: Loss,
    /// The usual time between two packets to the server.
    report_interval: f64,
    updated_at: Duration,
    newest: u64,
    /// What `input` would be if it did not wait for the server.
    ahead: Option<f64>,
    pub view: Option<f64>,
    pub input: Option<f64>,
}

impl Clock {
    pub fn new(tick_rate: f64, delay: Duration) -> Self {
        Self {
            tick_rate,
            delay: delay.as_secs_f64() * tick_rate,
            offset: None,
            jitter: 0.0,
            lead: 0.0,
            lead_jitter: 0.0,
            loss: Loss::default(),
            report_interval: 1.0,
            updated_at: Duration::ZERO,
            newest: 0,
            ahead: None,
            view: None,
            input: None,
        }
    }

    pub fn ticks(&self, time: Duration) -> f64 {
        time.as_secs_f64() * self.tick_rate
    }

    /// A first guess at the lead.
    pub fn handshake_took(&mut self, round_trip: Duration) {
        self.lead = self.ticks(round_trip.min(Duration::from_secs(1)));
    }

    pub fn tick_arrived(&mut self, tick: u64, now: Duration) {
        self.newest = tick;
        let sample = tick as f64 - self.ticks(now);
        let error = self
            .offset
            .map(|offset| sample - offset)
            .filter(|error| error.abs() < 4.0 * MAX_DRIFT * self.tick_rate);
        self.jitter += (error.unwrap_or(0.0).abs() - self.jitter) / 16.0;
        self.offset = Some(error.map_or(sample, |error| sample - error * 15.0 / 16.0));
    }

    /// The server ran `tick` while its newest input was one made when `heard` was the newest tick.
    pub fn input_arrived(&mut self, tick: u64, heard: f64) {
        let error = (tick as f64 - heard).clamp(0.0, 2.0 * self.tick_rate) - self.lead;
        self.lead_jitter += (error.abs() - self.lead_jitter) / 16.0;
        self.lead += error / 16.0;
    }

    /// A longer pause than a few ticks is a hitch, and says nothing of the usual.
    pub fn report_sent(&mut self, since_last: Duration) {
        self.report_interval += (self.ticks(since_last).min(4.0) - self.report_interval) / 16.0;
    }

    /// How much earlier than just in time an input is first sent, so that its repeats are in time too.
    fn spare(&self) -> f64 {
        let repeats = self.loss.packets_for_an_input(self.lead > LOCAL_LEAD) - 1.0;
        (repeats * self.report_interval).min(MAX_SPARE * self.tick_rate).max(SPARE_INPUTS)
    }

    /// The newest tick that should have arrived by now.
    pub fn heard(&self) -> Option<f64> {
        Some(self.offset? + self.ticks(self.updated_at))
    }

    pub fn advance(&mut self, now: Duration) {
        let elapsed = self.ticks(now.saturating_sub(self.updated_at));
        self.updated_at = self.updated_at.max(now);
        let Some(heard) = self.heard() else { return };
        let follow =
            |clock: Option<f64>, goal: f64| match clock.map(|clock| goal - (clock + elapsed)) {
                Some(error) if error.abs() < MAX_DRIFT * self.tick_rate + 2.0 => {
                    goal - error + error.clamp(-elapsed * MAX_SLEW, elapsed * MAX_SLEW)
                }
                _ => goal,
            };
        self.view =
            Some(follow(self.view, (heard - self.delay.max(1.0 + 3.0 * self.jitter)).max(0.0)));
        let lead = self.lead + self.spare() + 3.0 * self.lead_jitter;
        self.ahead = Some(follow(self.ahead, heard + lead));
        let furthest = self.newest as f64 + lead + MAX_UNHEARD * self.tick_rate + 2.0;
        self.input = self.ahead.map(|ahead| ahead.min(furthest));
    }
}
