//! The budget, on links that are narrow, lossy or both.

use std::time::Duration;

use retake::{Entity, Spawn};
use retake_net::sim::Conditions;

use crate::game::*;

const BUDGET: u32 = 64_000;

/// One client, and more change than its budget has room for.
struct Load {
    table: Table,
    entities: Vec<Entity>,
    dice: fastrand::Rng,
}

/// Means over a stretch of play.
#[derive(Debug, Default)]
struct Figures {
    sent: f64,
    loss: f64,
    round_trip: f64,
}

impl Load {
    fn on(conditions: Conditions, seed: u64) -> Self {
        let mut table = Table::with(|server| server.budget(BUDGET));
        table.seed = seed;
        table.join(1, conditions);
        let entities = (0..20).map(|_| table.spawn(Spawn::new("crate"), 0.0)).collect();
        Self { table, entities, dice: fastrand::Rng::with_seed(seed) }
    }

    fn tick(&mut self) {
        for &entity in &self.entities {
            let extra = Extra { target: None, bytes: noise(self.dice.u64(..), 100) };
            self.table.world.set(entity, &extra).unwrap();
        }
        self.table.tick();
    }

    fn play(&mut self, seconds: u32) -> Figures {
        let before = self.table.server.stats(1).map_or(0, |stats| stats.bytes);
        let (mut figures, ticks) = (Figures::default(), 50 * seconds);
        for _ in 0..ticks {
            self.tick();
            let stats =
                self.table.server.stats(1).unwrap_or_else(|| panic!("{:?}", self.table.news));
            figures.loss += stats.loss / f64::from(ticks);
            figures.round_trip +=
                stats.round_trip.unwrap_or_default().as_secs_f64() / f64::from(ticks);
        }
        figures.sent = (self.table.bytes(1) - before) as f64 / f64::from(seconds);
        figures
    }

    fn change(&mut self, conditions: Conditions) {
        self.table.seat(1).link.set_conditions(conditions);
    }
}

fn millis(millis: u64) -> Duration {
    Duration::from_millis(millis)
}

#[test]
fn random_loss_does_not_cut_the_budget() {
    for (seed, loss) in (0..).zip([0.02, 0.15, 0.15, 0.4]) {
        let mut load = Load::on(lag(100).jitter(millis(10)).loss(loss), seed);
        load.play(5);
        let figures = load.play(15);
        assert!(figures.sent > 0.85 * f64::from(BUDGET), "{loss}: {figures:?}");
    }
}

#[test]
fn a_narrow_link_is_filled_and_not_flooded_whatever_its_queue() {
    for (bandwidth, queue) in
        [(20_000, 5), (20_000, 120), (20_000, 300), (20_000, 5000), (45_000, 10)]
    {
        let mut load = Load::on(lag(60).bandwidth(bandwidth).queue(millis(queue)), 1);
        load.play(6);
        let figures = load.play(15);
        let share = figures.sent / f64::from(bandwidth);
        // A queue that one full packet fills loses the small ones behind it at any rate.
        let holds_two_packets = u64::from(bandwidth) * queue > 2 * 1_150_000;
        assert!(
            (0.6..1.1).contains(&share)
                && (figures.loss < 0.12 || !holds_two_packets)
                && figures.round_trip < 0.25,
            "{bandwidth} with {queue} ms: {figures:?}"
        );
    }
}

#[test]
fn random_loss_does_not_hide_a_narrow_link() {
    for queue in [30, 300] {
        let mut load = Load::on(lag(100).loss(0.15), 2);
        load.play(5);
        load.change(lag(100).loss(0.15).bandwidth(20_000).queue(millis(queue)));
        load.play(5);
        let figures = load.play(20);
        assert!(
            (13_000.0..28_000.0).contains(&figures.sent) && figures.round_trip < 0.3,
            "{queue} ms: {figures:?}"
        );
    }
}

#[test]
fn a_longer_route_and_an_outage_are_no_congestion() {
    let mut load = Load::on(lag(40), 3);
    load.play(3);
    load.change(lag(300).jitter(millis(60)));
    load.play(4);
    let figures = load.play(5);
    assert!(figures.sent > 0.9 * f64::from(BUDGET), "{figures:?}");
    load.table.cut(1, 100);
    load.play(3);
    let figures = load.play(3);
    assert!(figures.sent > 0.9 * f64::from(BUDGET), "{figures:?}");
}

#[test]
fn reliable_events_keep_up_under_heavy_loss() {
    let mut load = Load::on(lag(100).jitter(millis(10)).loss(0.15), 4);
    load.play(1);
    let mut furthest_behind = 0;
    for sent in 1..=1000 {
        let text = noise(sent, 150).iter().map(|byte| format!("{byte:02x}")).collect();
        load.table.world.emit(&Chat(text)).unwrap();
        load.tick();
        furthest_behind = furthest_behind.max(sent - load.table.seat(1).events.len() as u64);
    }
    assert!(furthest_behind < 50, "{furthest_behind} ticks");
}
