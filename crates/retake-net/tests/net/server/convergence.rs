use std::collections::{HashMap, HashSet};
use std::fs::File;

use fastrand::Rng;
use retake::{Entity, Player, Replay, Spawn, World};
use retake_formats::Importer;
use retake_net::sim::Link;
use retake_net::{Client, Policy, Server};

use crate::corpus;
use crate::game::*;

/// One random edit. Some are refused, such as a parent cycle, and then change nothing.
fn edit(world: &mut World, dice: &mut Rng) {
    let entities: Vec<Entity> = world.entities().map(|info| info.id).collect();
    let (one, other) = (dice.choice(&entities).copied(), dice.choice(&entities).copied());
    let Some((entity, other)) = one.zip(other) else {
        world.spawn("crate");
        return;
    };
    _ = match dice.u8(..24) {
        0 | 1 => world.spawn_with(Spawn::new(["crate", "cloud"][dice.usize(..2)])).map(drop),
        2 => world
            .spawn_with(Spawn::new("part").parent(other).key(&dice.u32(..).to_string()))
            .map(drop),
        3 => world.despawn(entity),
        4 => world.set_parent(entity, dice.bool().then_some(other)),
        5 => world.set_owner(entity, dice.bool().then(|| dice.u64(1..3))),
        6 => world.remove::<Body>(entity),
        7 => world.remove::<Extra>(entity),
        8 | 9 => {
            let length = if dice.u8(..20) == 0 { 3000 } else { dice.usize(..60) };
            world.set(entity, &Extra { target: Some(other), bytes: noise(dice.u64(..4), length) })
        }
        _ => world.set(entity, &at(dice.u8(..4).into())),
    };
}

fn rows(world: &World, entity: Entity) -> String {
    format!(
        "{:?} {:?}",
        world.info(entity).map(|info| (&info.template, info.owner)),
        world.rows(entity).collect::<Vec<_>>()
    )
}

/// Edits at random, calls `check` after each tick, and ends only when both clients have the world.
fn play(seed: u64, snapshots: bool, mut check: impl FnMut(&Table)) {
    let mut dice = Rng::with_seed(seed);
    let budget = [8_000, 128_000][dice.usize(..2)];
    let mut table = Table::with(|server| {
        server.snapshots(snapshots).budget(budget).policy("cloud", Policy::default().interval(7))
    });
    table.seed = seed;
    table.join(1, rough(500, 0.5));
    for tick in 0..250 {
        (tick == 60).then(|| table.join(2, rough(dice.u64(..=500), dice.f64() / 2.0)));
        (tick == 150).then(|| table.cut(2, dice.u32(..100)));
        (0..dice.u8(..6)).for_each(|_| edit(&mut table.world, &mut dice));
        table.tick();
        check(&table);
    }
    for _ in 0..4000 {
        table.tick();
        check(&table);
        if table.seats.values().all(|seat| *seat.client.world() == table.world) {
            return;
        }
    }
    table
        .seats
        .values()
        .for_each(|seat| assert_eq!(*seat.client.world(), table.world, "seed {seed}"));
}

#[test]
fn clients_converge_and_hold_only_what_the_server_had() {
    for seed in 0..30 {
        let mut had = HashSet::new();
        play(seed, false, |table| {
            had.extend(table.world.entities().map(|info| (info.id, rows(&table.world, info.id))));
            for seat in table.seats.values().filter(|seat| seat.frame.is_some()) {
                let world = seat.client.world();
                world.entities().for_each(|info| {
                    assert!(had.contains(&(info.id, rows(world, info.id))), "seed {seed}: {info:?}")
                });
            }
        });
    }
}

#[test]
fn in_snapshot_mode_clients_see_only_whole_ticks() {
    let mut frames = 0;
    for seed in 0..15 {
        let mut ticks = HashMap::new();
        play(seed, true, |table| {
            ticks.insert(table.server.next_tick() - 1, format!("{:?}", table.world));
            for (tick, seat) in table.seats.values().filter_map(|seat| Some((seat.frame?, seat))) {
                assert_eq!(
                    format!("{:?}", seat.client.world()),
                    ticks[&tick],
                    "seed {seed}, tick {tick}"
                );
                frames += 1;
            }
        });
    }
    assert!(frames > 300, "{frames}");
}

#[test]
fn a_real_match_replicates_through_a_lossy_link() {
    let Some(files) = corpus::files("rocket-league", "replay", 12) else { return };
    let bytes = Importer::new().import(File::open(&files[0]).unwrap(), Vec::new()).unwrap();
    let replay = Replay::from_bytes(bytes).unwrap();
    let (schema, mut now) = (replay.schema(), TICK);
    let (mut server, mut client) =
        (Server::builder(schema).build().unwrap(), Client::new(schema).unwrap());
    let (mut player, mut link) = (Player::new(&replay, schema), Link::new(1, rough(150, 0.2), 1));
    let mut events = 0;
    // A server ticks on after the last frame, which a replay does not.
    let mut world = World::new(schema);
    for tick in 0..replay.frames() + 300 {
        if let Some(frame) = player.step().unwrap() {
            world.copy_with(frame.world(), retake::CopyMode::Correction).unwrap();
            frame.events().iter().for_each(|event| {
                world.emit_value(event.name(), None, &event.row().to_value()).unwrap()
            });
        }
        server.update(world.end_tick(), now).unwrap();
        link.exchange(&mut server, &mut client, now);
        events += client.update(now).map_or(0, |frame| frame.events().len());
        now = std::time::Duration::from_secs_f64(tick as f64 / schema.tick_rate()) + TICK;
    }
    assert!(client.world().len() > 10 && client.world() == player.world());
    assert_eq!(events, replay.events().count());
}
