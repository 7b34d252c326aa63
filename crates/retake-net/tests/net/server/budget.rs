use retake::{Entity, Spawn};
use retake_net::Policy;

use crate::game::*;

fn crowd(table: &mut Table, template: &str, count: usize) -> Vec<Entity> {
    (0..count).map(|_| table.spawn(Spawn::new(template), 0.0)).collect()
}

/// Moves all of them on every tick, and counts the updates that client 1 gets for each.
fn churn(table: &mut Table, entities: &[Entity], ticks: u32) -> Vec<u32> {
    let (mut dice, mut updates) =
        (fastrand::Rng::with_seed(table.server.next_tick()), vec![0; entities.len()]);
    for _ in 0..ticks {
        entities.iter().for_each(|&entity| table.world.set(entity, &at(dice.f32() * 1e4)).unwrap());
        table.tick();
        let seat = &table.seats[&1];
        for (entity, ..) in seat
            .frame
            .and(seat.client.frame())
            .iter()
            .flat_map(|frame| frame.changes().of::<Body>())
        {
            updates[entities.binary_search(&entity).unwrap()] += 1;
        }
    }
    updates
}

#[test]
fn unchanged_entities_cost_no_bytes() {
    let idle_bytes = |count| {
        let mut table = Table::new();
        table.join(1, lag(100));
        crowd(&mut table, "crate", count);
        table.run(200);
        assert_eq!(table.seen(1).len(), count);
        let before = table.bytes(1);
        table.run(100);
        table.bytes(1) - before
    };
    let (few, many) = (idle_bytes(1), idle_bytes(10_000));
    assert!(many <= few + 100 && few < 2000, "{few} and {many}");
}

#[test]
fn priorities_share_the_budget_and_nothing_starves() {
    let mut table =
        Table::with(|server| server.budget(20_000).policy("boss", Policy::default().priority(5.0)));
    table.join(1, lag(100));
    let entities = [crowd(&mut table, "boss", 50), crowd(&mut table, "crate", 1000)].concat();
    churn(&mut table, &entities, 100);
    let before = table.bytes(1);
    let updates = churn(&mut table, &entities, 250);
    let bytes_a_second = (table.bytes(1) - before) / 5;
    assert!((18_000..=20_500).contains(&bytes_a_second), "{bytes_a_second}");
    let (least_boss, crates) = (updates[..50].iter().min().unwrap(), &updates[50..]);
    let (least, most) = (crates.iter().min().unwrap(), crates.iter().max().unwrap());
    assert!(
        *least >= 10 && 2 * most <= 3 * least && *least_boss >= 3 * most,
        "{least_boss}, {least} to {most}"
    );
}

#[test]
fn an_interval_thins_updates_and_the_last_still_comes() {
    let mut table = Table::with(|server| server.policy("cloud", Policy::default().interval(10)));
    table.join(1, lag(40));
    let entities = [crowd(&mut table, "cloud", 1), crowd(&mut table, "crate", 1)].concat();
    churn(&mut table, &entities, 20);
    assert_eq!(churn(&mut table, &entities, 100), [10, 100]);
    table.run(15);
    assert_eq!(*table.seen(1), table.world);
}

#[test]
fn the_budget_falls_on_a_congested_link_and_recovers() {
    let mut table = Table::with(|server| server.budget(100_000));
    table.join(1, lag(60).bandwidth(25_000));
    let entities = crowd(&mut table, "crate", 600);
    churn(&mut table, &entities, 300);
    let before = table.bytes(1);
    churn(&mut table, &entities, 500);
    let (sent, stats) = ((table.bytes(1) - before) / 10, table.server.stats(1).unwrap());
    assert!((12_000..28_000).contains(&sent) && stats.loss < 0.15, "{sent}, {stats:?}");
    table.seat(1).link.set_conditions(lag(60));
    churn(&mut table, &entities, 400);
    assert_eq!(table.server.stats(1).unwrap().budget, 100_000.0);
}

#[test]
fn figures_match_the_link() {
    let mut table = Table::new();
    table.join(1, lag(200).loss(0.05));
    let entities = crowd(&mut table, "crate", 20);
    let mut loss = 0.0;
    for _ in 0..40 {
        churn(&mut table, &entities, 50);
        loss += table.server.stats(1).unwrap().loss / 40.0;
    }
    let stats = table.server.stats(1).unwrap();
    assert!(stats.round_trip.unwrap().as_millis().abs_diff(200) <= 20, "{stats:?}");
    assert!((0.03..0.07).contains(&loss), "{loss}");
    assert_eq!(stats.bytes_by_component.keys().collect::<Vec<_>>(), ["Body"]);
    assert!(
        (stats.bytes / 2..stats.bytes).contains(&stats.bytes_by_component["Body"]),
        "{stats:?}"
    );
}

#[test]
fn state_gets_through_a_tiny_budget_and_a_storm_of_calls() {
    let mut table = Table::with(|server| server.budget(500).unreliable::<Ping>());
    table.join(1, lag(40));
    crowd(&mut table, "crate", 300);
    let mut dice = fastrand::Rng::with_seed(1);
    for _ in 0..1500 {
        (0..400).for_each(|_| table.world.emit(&Ping(dice.u32(..))).unwrap());
        table.tick();
        table.seat(1).events.clear();
    }
    assert_eq!(table.seen(1).len(), 300);
}

#[test]
fn a_player_who_owns_more_than_the_budget_sees_others_and_predicts() {
    let mut table = Table::with(|server| server.budget(20_000));
    table.join(1, lag(60));
    let army = (0..1000).map(|_| table.spawn(Spawn::new("unit").owner(1), 0.0)).collect();
    let entities = [army, crowd(&mut table, "crate", 5)].concat();
    churn(&mut table, &entities, 100);
    let updates = churn(&mut table, &entities, 200);
    assert!(updates.iter().all(|&count| count >= 5), "{:?}", &updates[995..]);
    assert_eq!(table.seat(1).client.predicted().len(), 1005);
}

#[test]
fn state_and_a_long_transfer_share_a_small_budget() {
    for (crates, least_updates) in [(1, 90), (1000, 3)] {
        let mut table = Table::with(|server| server.budget(32_000));
        table.join(1, lag(60));
        let entities = crowd(&mut table, "crate", crates);
        table.run(50);
        let map = table.world.spawn("map");
        table.world.set(map, &Extra { target: None, bytes: noise(1, 100_000) }).unwrap();
        let updates = churn(&mut table, &entities, 100);
        assert!(!table.seen(1).contains(map));
        assert!(updates.iter().all(|&count| count >= least_updates), "{updates:?}");
        churn(&mut table, &entities, 350);
        assert!(table.seen(1).contains(map), "{crates} crates");
    }
}

#[test]
fn a_world_larger_than_the_backlog_can_be_joined() {
    for snapshots in [false, true] {
        let mut table = Table::with(|server| server.backlog_bytes(50_000).snapshots(snapshots));
        for (seed, length) in (0..).zip([3000; 60].into_iter().chain([100_000])) {
            let chunk = table.world.spawn("chunk");
            table.world.set(chunk, &Extra { target: None, bytes: noise(seed, length) }).unwrap();
        }
        table.join(1, lag(60));
        table.run(30);
        table.server.call(1, None, &Ping(1)).unwrap();
        table.run(15);
        if !snapshots {
            assert!((1..60).contains(&table.seen(1).len()), "it comes bit by bit");
            assert_eq!(table.seat(1).got::<Ping>(), [Ping(1)], "a call need not wait for it all");
        }
        table.run_until(200, |table| *table.seen(1) == table.world);
    }
}
