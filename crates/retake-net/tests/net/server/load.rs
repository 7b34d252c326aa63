//! Worlds that change faster than a client can be told.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use retake::{Entity, Spawn};
use retake_net::{Policy, Relevancy};

use crate::game::*;

fn level(table: &mut Table, size: u32) -> Entity {
    let level = table.world.spawn("level");
    (0..size).for_each(|n| _ = table.spawn(Spawn::new("wall").parent(level), n as f32));
    level
}

#[test]
fn despawning_a_level_drops_nobody() {
    let mut table = Table::with(|server| server.budget(2_000_000));
    let level = level(&mut table, 70_000);
    table.join(1, lag(100).loss(0.02));
    table.run_until(200, |table| table.seen(1).len() == table.world.len());
    table.cut(1, 20);
    table.world.despawn(level).unwrap();
    let next = table.spawn(Spawn::new("crate"), 1.0);
    table.run_until(100, |table| table.seen(1).len() == 1);
    assert!(table.server.is_connected(1) && table.seen(1).contains(next));
}

#[test]
fn replacing_a_keyed_level_drops_nobody_though_it_takes_longer_than_the_time_out() {
    for snapshots in [false, true] {
        let mut table = Table::with(|server| {
            let server = server.budget(16_000).backlog_bytes(4096).snapshots(snapshots);
            server.timeout(25 * TICK)
        });
        let walls = |table: &mut Table, level: &str| -> Vec<_> {
            let wall = |n| Spawn::new("wall").key(&format!("{level} {n}"));
            (0..3000).map(|n| table.spawn(wall(n), n as f32)).collect()
        };
        let old = walls(&mut table, "cellar");
        table.join(1, lag(100).loss(0.02));
        let has_caught_up = |table: &Table| *table.seen(1) == table.world;
        table.run_until(2000, has_caught_up);
        old.into_iter().for_each(|wall| table.world.despawn(wall).unwrap());
        walls(&mut table, "attic");
        let ticks = table.run_until(2000, has_caught_up);
        assert!(ticks > 50, "{ticks}");
        assert_eq!(comings_and_goings(&table.news), [(1, None)]);
    }
}

/// Bullets that fly for a second, at so many a tick.
struct Storm {
    flying: VecDeque<Entity>,
    rate: usize,
    dice: fastrand::Rng,
}

impl Storm {
    fn new(rate: usize) -> Self {
        Self { flying: VecDeque::new(), rate, dice: fastrand::Rng::with_seed(1) }
    }

    fn tick(&mut self, table: &mut Table) {
        let spent = self.flying.len().saturating_sub(49 * self.rate);
        self.flying.drain(..spent).for_each(|bullet| table.world.despawn(bullet).unwrap());
        for &bullet in &self.flying {
            let x = table.world.get::<Body>(bullet).unwrap().position[0];
            table.place(bullet, x + 1.0);
        }
        for _ in 0..self.rate {
            self.flying.push_back(table.spawn(Spawn::new("bullet"), self.dice.f32() * 1000.0));
        }
        table.tick();
    }
}

#[test]
fn over_budget_the_bullets_that_a_client_has_are_alive_and_moving() {
    for budget in [8_000, 16_000, 64_000] {
        let (mut table, mut storm) = (Table::with(|server| server.budget(budget)), Storm::new(50));
        table.join(1, lag(100).loss(0.02));
        // The first volley finds the allowance full, and then dies all at once.
        (0..65).for_each(|_| storm.tick(&mut table));
        let (mut held, mut alive, mut behind) = (0, 0, 0.0);
        for tick in 0..150 {
            storm.tick(&mut table);
            let seen = table.seen(1).iter::<Body>();
            let lags: Vec<_> = seen
                .map(|(bullet, seen)| {
                    Some(table.world.get::<Body>(bullet)?.position[0] - seen.position[0])
                })
                .collect();
            let living = lags.iter().flatten().count();
            assert!(
                living >= 20 && 10 * living >= 7 * lags.len(),
                "{living} of {} at {tick}",
                lags.len()
            );
            (held, alive) = (held + lags.len(), alive + living);
            behind += lags.iter().flatten().sum::<f32>();
        }
        assert!(100 * alive >= 88 * held, "{alive} of {held} with {budget}");
        let ticks_behind = behind / alive as f32;
        assert!(ticks_behind < 8.0, "{ticks_behind} with {budget}");
    }
}

#[test]
fn a_storm_of_bullets_holds_up_nothing_that_lasts() {
    let (mut table, mut storm) = (Table::with(|server| server.budget(8_000)), Storm::new(50));
    table.join(1, lag(100));
    (0..100).for_each(|_| storm.tick(&mut table));
    let [dud, crate_] = ["bullet", "crate"].map(|name| table.spawn(Spawn::new(name), 0.0));
    (0..8).for_each(|_| storm.tick(&mut table));
    assert!(table.seen(1).contains(crate_));
    (0..100).for_each(|_| storm.tick(&mut table));
    assert!(table.seen(1).contains(dud));
}

#[test]
fn a_late_join_is_spread_over_ticks_and_starts_with_the_players_own() {
    for snapshots in [false, true] {
        let mut table = Table::with(|server| server.budget(u32::MAX).snapshots(snapshots));
        level(&mut table, 15_000);
        let ship = table.world.spawn("ship");
        let pawn = table.pawn(1);
        table.world.set_parent(pawn, Some(ship)).unwrap();
        table.run(2);
        (1..=3).for_each(|owner| table.join(owner, lag(0)));
        table.tick();
        let sent = |table: &Table| (1..=3).map(|owner| table.bytes(owner)).sum::<u64>();
        let mut by_tick = Vec::new();
        while table.seats.values().any(|seat| *seat.client.world() != table.world) {
            let before = sent(&table);
            table.tick();
            by_tick.push(sent(&table) - before);
            let seen = table.seen(1);
            match snapshots {
                true => assert!([0, table.world.len()].contains(&seen.len())),
                false => assert!(seen.contains(pawn)),
            }
            assert!(by_tick.len() < 30);
        }
        assert!(by_tick.iter().all(|bytes| 6 * bytes < sent(&table)), "{by_tick:?}");
    }
}

#[test]
fn an_event_reaches_a_joining_client_before_its_subjects_turn() {
    let mut table = Table::new();
    level(&mut table, 12_000);
    let (bell, trap) = (table.world.spawn("bell"), table.world.spawn("trap"));
    table.server.set_policy(trap, Policy::new(Relevancy::Never)).unwrap();
    table.join(1, lag(0));
    table.tick();
    table.world.emit_about(bell, &Ping(1)).unwrap();
    table.world.emit_about(trap, &Ping(2)).unwrap();
    table.run(5);
    assert_eq!(table.seat(1).got::<Ping>(), [Ping(1)]);
}

#[test]
fn one_players_team_has_no_other_judge_the_world_again() {
    let asked = Arc::new(AtomicU32::new(0));
    let count = asked.clone();
    let mut table = Table::with(|server| {
        let server = server.policy("level", Policy::new(Relevancy::Custom));
        server.custom_rule(move |_, _, _| count.fetch_add(1, Relaxed) < u32::MAX)
    });
    level(&mut table, 10);
    table.join(1, lag(0));
    table.run(10);
    asked.store(0, Relaxed);
    table.server.set_team(2, Some(1));
    table.tick();
    // Judging a wall would ask about its parent once more.
    assert_eq!(asked.load(Relaxed), 1);
}
