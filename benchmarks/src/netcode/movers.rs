//! Plays 2,000 moving entities through a netcode, and checks what its clients get.

use std::ops::{Range, RangeInclusive};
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

/// One netcode's way through a scene.
struct Run<'a> {
    scene: &'a Scene,
    crowd: &'a Crowd,
    netcode: &'a mut dyn Netcode,
    up: Pipes,
    down: Pipes,
    bodies: Vec<Body>,
    /// Of the measured ticks.
    times: Times,
    bytes: usize,
    on_time: usize,
}

impl Scene {
    /// The netcodes take turns, a tick each, so that a busy moment of the machine slows all alike.
    pub fn play<const N: usize>(
        &self,
        netcodes: [&mut dyn Netcode; N],
        crowd: &Crowd,
    ) -> Result<[Outcome; N]> {
        let mut runs = netcodes.map(|netcode| Run::new(self, crowd, netcode));
        for tick in 0..self.measured().end + self.rate {
            runs.iter_mut().try_for_each(|run| run.tick(tick))?;
        }
        runs.iter_mut().try_for_each(Run::check)?;
        Ok(runs.map(|run| run.outcome()))
    }

    /// The clients join a still world in a second. It moves until their histories are full before
    /// it is measured, and stands still for a second at the end, so that all can catch up.
    fn measured(&self) -> Range<u32> {
        let start = self.rate + self.rate * 5 / 4;
        start..start + self.measured_ticks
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

impl<'a> Run<'a> {
    fn new(scene: &'a Scene, crowd: &'a Crowd, netcode: &'a mut dyn Netcode) -> Self {
        let delays = || (0..scene.clients).map(|client| scene.delay(client));
        let [up, down] = [1, 2].map(|seed| Pipes::new(seed, delays()));
        let (bodies, times) = (vec![Body::default(); MOVING], Times::default());
        Self { scene, crowd, netcode, up, down, bodies, times, bytes: 0, on_time: 0 }
    }

    fn place(&mut self, tick: u32) {
        let tick = tick.clamp(self.scene.rate, self.scene.measured().end);
        self.crowd.place(&mut self.bodies, tick.into());
    }

    fn tick(&mut self, tick: u32) -> Result<()> {
        self.place(tick);
        let Self { scene, netcode, up, down, bodies, times, .. } = self;
        let ([served_at, shown_at], clients) = (scene.times_of(tick), 0..scene.clients);
        let inbox = clients.clone().flat_map(|client| up.arrivals(client, served_at)).collect();
        let sent = times.time(|| netcode.serve(inbox, bodies, served_at))?;
        let bytes: usize = sent.iter().map(|message| message.bytes.len()).sum();
        down.send(sent, served_at);
        for client in clients {
            let inbox = down.arrivals(client, shown_at);
            up.send(netcode.run_client(client, inbox, shown_at), shown_at);
        }
        if scene.measured().contains(&tick) {
            self.bytes += bytes;
            self.count_on_time(tick);
        } else {
            times.forget_last();
        }
        Ok(())
    }

    /// Counts the bodies that one client has as of the newest tick that can have reached it.
    fn count_on_time(&mut self, tick: u32) {
        let (scene, [_, shown_at]) = (self.scene, self.scene.times_of(tick));
        // A stride that is prime to the count looks at near and far clients alike.
        let client = tick as usize * 37 % scene.clients;
        let has_come = |sent: &u32| scene.times_of(*sent)[0] + scene.delay(client) <= shown_at;
        self.place((0..=tick).rfind(has_come).unwrap_or(0));
        let seen = self.netcode.seen_by(client).into_iter().zip(&self.bodies);
        self.on_time += seen.filter(|(seen, body)| seen.is_some_and(|it| it.is_near(body))).count();
    }

    fn check(&mut self) -> Result<()> {
        let on_time = self.on_time as f64 / f64::from(self.scene.measured_ticks) / MOVING as f64;
        ensure!(on_time >= LEAST_ON_TIME, "only {on_time:.2} of the bodies came with their tick");
        for client in 0..self.scene.clients {
            for (seen, body) in self.netcode.seen_by(client).into_iter().zip(&self.bodies) {
                let is_right = seen.is_some_and(|it| it.is_near(body));
                ensure!(is_right, "{client} has {seen:?}, not {body:?}");
            }
        }
        Ok(())
    }

    fn outcome(&self) -> Outcome {
        let Scene { rate, clients, measured_ticks, .. } = *self.scene;
        let bytes_a_second = self.bytes * rate as usize / measured_ticks as usize / clients;
        Outcome { bytes_a_second, tick: self.times.median() }
    }
}
