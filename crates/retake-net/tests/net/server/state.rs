use retake::{Key, Spawn};
use retake_net::{ClientEvent, Policy, Relevancy};

use crate::game::*;

#[test]
fn value_that_returns_is_resent() {
    for lose_the_return in [false, true] {
        let mut table = Table::new();
        table.join(1, lag(200));
        let crate_ = table.spawn(Spawn::new("crate"), 1.0);
        table.run(50);
        table.world.set(crate_, &at(2.0)).unwrap();
        table.tick();
        // B is on its way, and the outage keeps its acknowledgement from the server.
        table.cut(1, if lose_the_return { 20 } else { 0 });
        table.world.set(crate_, &at(1.0)).unwrap();
        table.run_until(10, |table| table.seen(1).get(crate_) == Some(at(2.0)));
        table.run(60);
        assert_eq!(table.seen(1).get(crate_), Some(at(1.0)));
    }
}

#[test]
fn dormant_entity_wakes() {
    let mut table = Table::new();
    table.join(1, rough(100, 0.2));
    let [sleeper, busy] = [1.0, 0.0].map(|x| table.spawn(Spawn::new("crate"), x));
    for tick in 0..3000 {
        table.world.set(busy, &at(tick as f32)).unwrap();
        table.tick();
    }
    table.world.set(sleeper, &at(1.5)).unwrap();
    table.run_until(50, |table| table.seen(1).get(sleeper) != Some(at(1.0)));
    assert_eq!(table.seen(1).get(sleeper), Some(at(1.5)));
}

#[test]
fn reference_arrives_before_target() {
    let mut table = Table::new();
    table.join(1, lag(60));
    table.run(20);
    let [a, b] = [5.0, 0.0].map(|x| table.spawn(Spawn::new("crate"), x));
    table.world.set(b, &Extra { target: Some(a), ..Extra::default() }).unwrap();
    table.server.set_policy(a, Policy::new(Relevancy::Never)).unwrap();
    table.run(3);
    table.server.set_policy(a, Policy::default()).unwrap();
    assert_eq!(table.seen(1).get::<Extra>(b).unwrap().target, Some(a));
    assert!(!table.seen(1).contains(a));
    table.seat(1).news.clear();
    table.run(20);
    assert_eq!(table.seen(1).get(a), Some(at(5.0)));
    let news = &table.seat(1).news[..];
    assert!(
        matches!(news, &[ClientEvent::Resolved { holder, target, .. }] if (holder, target) == (b, a)),
        "{news:?}"
    );
}

#[test]
fn changes_come_with_old_values() {
    let mut table = Table::new();
    table.join(1, lag(0));
    let crate_ = table.spawn(Spawn::new("crate"), 1.0);
    table.run(5);
    table.world.set(crate_, &at(2.0)).unwrap();
    table.tick();
    let changes: Vec<_> = table.seat(1).client.frame().unwrap().changes().of::<Body>().collect();
    assert_eq!(changes, [(crate_, Some(at(1.0)), Some(at(2.0)))]);
}

#[test]
fn late_joiner_and_reconnect_get_the_level_as_it_is() {
    let mut table = Table::new();
    let level = table.world.spawn("level");
    let [broken, whole] =
        ["a", "b"].map(|key| table.spawn(Spawn::new("wall").parent(level).key(key), 1.0));
    table.run(10);
    table.world.despawn(broken).unwrap();
    for x in [2.0, 3.0] {
        table.world.set(whole, &at(x)).unwrap();
        table.run(10);
        table.join(1, rough(100, 0.2));
        table.run_until(200, |table| *table.seen(1) == table.world);
        let gone: Vec<_> = table.seen(1).gone_keys().map(|(key, _)| key.clone()).collect();
        assert_eq!(gone, [Key::new("a", Some(level))]);
        assert_eq!(table.seat(1).passages, [("entered", level), ("entered", whole)]);
    }
}

#[test]
fn entity_larger_than_a_packet_arrives_whole() {
    for snapshots in [false, true] {
        let mut table = Table::with(|server| server.snapshots(snapshots));
        table.join(1, rough(100, 0.05));
        let (map, mut extra) =
            (table.world.spawn("map"), Extra { target: None, bytes: noise(1, 200_000) });
        table.world.set(map, &extra).unwrap();
        table.run_until(1000, |table| table.seen(1).contains(map));
        assert!(table.seen(1).get(map) == Some(extra.clone()));
        table.run(30);

        let before = table.bytes(1);
        extra.bytes[100_000] ^= 1;
        table.world.set(map, &extra).unwrap();
        table.run_until(50, |table| *table.seen(1) == table.world);
        assert!(table.bytes(1) - before < 2000, "only the edit is sent");
    }
}

#[test]
fn only_changed_fields_are_sent() {
    let cost = |edit: fn(&mut Kit, i32)| {
        let mut table = Table::new();
        table.join(1, lag(40));
        let crates: Vec<_> =
            (0..50).map(|_| table.spawn(Spawn::new("crate").owner(1), 0.0)).collect();
        let mut dice = fastrand::Rng::with_seed(1);
        let mut kits: Vec<_> = crates
            .iter()
            .map(|_| Kit {
                score: dice.i32(..),
                plan: dice.i32(..),
                ammo: dice.i32(..),
                suspicion: 0,
            })
            .collect();
        for _ in 0..200 {
            kits.iter_mut().for_each(|kit| edit(kit, dice.i32(..)));
            table.world.set_many::<Kit, _>(crates.iter().copied().zip(&kits)).unwrap();
            table.tick();
        }
        table.server.stats(1).unwrap().bytes_by_component["Kit"]
    };
    let one = cost(|kit, value| kit.score = value);
    let three =
        cost(|kit, value| (kit.score, kit.plan, kit.ammo) = (value, !value, value.swap_bytes()));
    assert!(one * 2 < three, "{one} and {three}");
}

#[test]
fn a_frame_out_of_order_or_of_another_schema_is_refused() {
    let mut table = Table::new();
    table.run(3);
    let mut restarted = retake::World::new(&schema());
    let error = table.server.update(restarted.end_tick(), table.now).unwrap_err();
    assert_eq!(error.to_string(), "tick 0 follows tick 2, but ticks must rise");
    let mut other = retake::World::new(&retake::Schema::builder().build().unwrap());
    assert!(table.server.update(other.end_tick_at(9, None).unwrap(), table.now).is_err());
    table.tick();
}

#[test]
fn a_reference_resolves_each_time_its_target_comes() {
    let mut table = Table::new();
    table.join(1, lag(0));
    let [a, b] = [5.0, 0.0].map(|x| table.spawn(Spawn::new("crate"), x));
    table.world.set(b, &Extra { target: Some(a), ..Extra::default() }).unwrap();
    for relevancy in [Relevancy::Always, Relevancy::Never].repeat(3) {
        table.server.set_policy(a, Policy::new(relevancy)).unwrap();
        table.run(5);
    }
    let resolved = |news: &&ClientEvent| matches!(news, ClientEvent::Resolved { holder, target, .. } if (*holder, *target) == (b, a));
    assert_eq!(table.seat(1).news.iter().filter(resolved).count(), 2);
}

#[test]
fn a_broken_wall_costs_the_same_however_many_broke_before() {
    let mut table = Table::new();
    table.join(1, lag(40));
    let (level, mut dice) = (table.world.spawn("level"), fastrand::Rng::with_seed(1));
    let keys: Vec<_> = (0..1000).map(|_| Key::new(dice.u64(..).to_string(), Some(level))).collect();
    let mut set = |keys: &[Key], gone| {
        keys.iter().for_each(|key| table.world.set_key_gone(key.clone(), gone).unwrap());
        let before = table.server.stats(1).map_or(0, |stats| stats.bytes);
        table.run(30);
        assert!(*table.seen(1) == table.world);
        table.bytes(1) - before
    };
    let all = Some(retake::Audience::All);
    let bytes = [set(&keys[1..], all), set(&keys[..1], all), set(&keys[5..7], None)];
    assert!(bytes[0] > 5000 && bytes[1] < 1000 && bytes[2] < 1000, "{bytes:?}");
}

#[test]
fn frames_that_the_server_was_not_given_leave_no_stale_state() {
    let mut table = Table::new();
    table.join(1, lag(40));
    let [moved, removed] = [1.0, 2.0].map(|x| table.spawn(Spawn::new("crate"), x));
    table.run(20);
    table.world.set(moved, &at(3.0)).unwrap();
    table.world.despawn(removed).unwrap();
    table.spawn(Spawn::new("crate"), 4.0);
    table.world.end_tick();
    table.run(20);
    assert_eq!(*table.seen(1), table.world);

    let mut other = retake::World::new(table.world.schema());
    let error = table.server.update(other.end_tick_at(99, None).unwrap(), table.now).unwrap_err();
    assert_eq!(error.to_string(), "the frame is of another world than those before it");
}
