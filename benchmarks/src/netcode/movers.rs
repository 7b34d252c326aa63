//! Plays 2,000 moving entities through a netcode, and checks what its clients get.

use std::ops::RangeInclusive;
use std::time::Duration;

use anyhow::{Result, ensure};

use super::interface::Netcode;
use super::link::Pipes;
use crate::crowd::{Body, Crowd};
use crate::timing::Times;

pub const MOVING: usize = 2000;

/// Loss alone leaves 98%, so a netcode that skips entities or ticks to save bytes falls below this.
const LEAST_ON_TIME: f64 = 0.95;

pub struct Scene {
    pub rate: u32,
    pub clients: usize,
    /// In milliseconds. The clients are spread evenly over them.
    pub round_trips: RangeInclusive<u64>,
    pub measured_ticks: u32,
}

pub struct Outcome {
    pub bytes_a_second: usize,
    pub tick: Duration,
}

impl Scene {
    /// The clients join a still world in a second. It moves until their histories are full before
    /// it is measured, and stands still for a second at the end, so that all can catch up.
    pub fn play(&self, mut netcode: impl Netcode, crowd: &Crowd) -> Result<Outcome> {
        let Self { rate, clients, measured_ticks, .. } = *self;
        let start = rate + rate * 5 / 4;
        let measured = start..start + measured_ticks;
        let place = |bodies: &mut [Body], tick: u32| {
            crowd.place(bodies, tick.clamp(rate, measured.end).into());
        };
        let [mut up, mut down] =
            [1, 2].map(|seed| Pipes::new(seed, (0..clients).map(|client| self.delay(client))));
        let (mut bodies, mut times) = (vec![Body::default(); MOVING], Times::default());
        let (mut bytes, mut on_time) = (0, 0);
        for tick in 0..measured.end + rate {
            place(&mut bodies, tick);
            let [served_at, shown_at] = self.times_of(tick);
            let inbox = (0..clients).flat_map(|client| up.arrivals(client, served_at)).collect();
            let sent = times.time(|| netcode.serve(inbox, &bodies, served_at))?;
            if measured.contains(&tick) {
                bytes += sent.iter().map(|message| message.bytes.len()).sum::<usize>();
            } else {
                times.forget_last();
            }
            down.send(sent, served_at);
            for client in 0..clients {
                let inbox = down.arrivals(client, shown_at);
                up.send(netcode.run_client(client, inbox, shown_at), shown_at);
            }
            if measured.contains(&tick) {
                // A stride that is prime to the count looks at near and far clients alike.
                let client = tick as usize * 37 % clients;
                let has_come =
                    |sent: &u32| self.times_of(*sent)[0] + self.delay(client) <= shown_at;
                place(&mut bodies, (0..=tick).rfind(has_come).unwrap_or(0));
                let seen = netcode.seen_by(client).into_iter().zip(&bodies);
                on_time +=
                    seen.filter(|(seen, body)| seen.is_some_and(|it| it.is_near(body))).count();
            }
        }
        let on_time = on_time as f64 / f64::from(measured_ticks) / MOVING as f64;
        ensure!(on_time >= LEAST_ON_TIME, "only {on_time:.2} of the bodies came with their tick");
        for client in 0..clients {
            for (seen, body) in netcode.seen_by(client).into_iter().zip(&bodies) {
                let is_right = seen.is_some_and(|it| it.is_near(body));
                ensure!(is_right, "{client} has {seen:?}, not {body:?}");
            }
        }
        let bytes_a_second = bytes * rate as usize / measured_ticks as usize / clients;
        Ok(Outcome { bytes_a_second, tick: times.median() })
    }

    /// When the server runs a tick, and when the clients run after it.
    fn times_of(&self, tick: u32) -> [Duration; 2] {
        [0, 1].map(|half| Duration::from_secs((2 * tick + half).into()) / (2 * self.rate))
    }

    /// One way. It is a microsecond short, so that rounding never makes a message miss its turn.
    fn delay(&self, client: usize) -> Duration {
        let (least, most) = (*self.round_trips.start(), *self.round_trips.end());
        let above = 1000 * (most - least) * client as u64 / (self.clients as u64 - 1);
        Duration::from_micros((1000 * least + above) / 2 - 1)
    }
}
