//! Large worlds cost a client only what changes in them.

use retake::{Entity, Limits, Schema, Spawn};
use retake_net::Client;

use crate::game::*;

fn spacious() -> Table {
    Table::with(|server| server.budget(20_000_000))
}

fn settle(table: &mut Table) {
    table.run_until(2000, |table| table.seats[&1].client.predicted().len() == table.world.len());
}

#[test]
fn a_rollback_costs_the_same_however_many_entities_stand_still() {
    let [few, many] = [100, 100_000].map(|rocks| {
        let mut table = spacious();
        (0..rocks).for_each(|_| _ = table.world.spawn("rock"));
        table.join(1, lag(100));
        table.pawn(1);
        table.seat(1).controls.walk = 1.0;
        settle(&mut table);
        table.run(50);
        let before = table.seat(1).client.stats();
        for _ in 0..50 {
            table.spawn(Spawn::new("spark"), 0.0);
            table.tick();
        }
        settle(&mut table);
        let after = table.seat(1).client.stats();
        (
            after.rollbacks - before.rollbacks,
            after.entities_rolled_back - before.entities_rolled_back,
        )
    });
    // Each puts back the pawn, and brings in the spark.
    assert_eq!([few, many], [(50, 100); 2]);
}

#[test]
fn a_long_chain_of_children_with_lower_ids_than_their_parents_comes_and_goes() {
    let mut table = spacious();
    let links: Vec<Entity> = (0..3000).map(|_| table.world.spawn("link")).collect();
    for pair in links.windows(2).rev() {
        table.world.set_parent(pair[0], Some(pair[1])).unwrap();
    }
    table.join(1, rough(100, 0.1));
    settle(&mut table);
    assert_eq!(*table.seats[&1].client.predicted(), table.world);
    table.world.despawn(links[2999]).unwrap();
    settle(&mut table);
    assert!(table.seen(1).is_empty());
}

fn holding(entities: usize) -> Schema {
    let mut limits = Limits::default();
    limits.entities = entities;
    describe().limits(limits).build().unwrap()
}

#[test]
fn a_world_that_churns_at_its_limit_keeps_its_clients() {
    let mut table = Table::of(&holding(50), |server| server);
    table.join(1, rough(100, 0.2));
    let mut rocks: Vec<_> = (0..50).map(|_| table.world.spawn("rock")).collect();
    for tick in 0..600 {
        table.world.despawn(rocks[tick % 50]).unwrap();
        rocks[tick % 50] = table.world.spawn("rock");
        table.tick();
    }
    table.run(100);
    assert_eq!(table.seat(1).client.disconnect_reason(), None);
    assert!(rocks.iter().all(|&rock| table.seen(1).contains(rock)));
}

#[test]
fn a_client_that_cannot_hold_the_world_is_told_its_limit() {
    for rocks in [60, 500] {
        let mut table = Table::new();
        table.join_with(1, lag(100), Client::builder(&holding(50)));
        (0..rocks).for_each(|_| _ = table.world.spawn("rock"));
        let mover = table.spawn(Spawn::new("cart"), 0.0);
        for tick in 0..700 {
            table.place(mover, tick as f32);
            table.tick();
        }
        let reason = table.seat(1).client.disconnect_reason().expect("it is dropped").to_string();
        assert!(reason.contains("limit of 50 entities"), "{reason}");
    }
}
