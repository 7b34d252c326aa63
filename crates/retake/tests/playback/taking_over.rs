//! A world that is copied from a replay goes on with ids that were never used.

use std::collections::BTreeMap;

use retake::{Audience, Entity, Filter, Replay, Spawn, World};

use crate::game::*;

fn hidden() -> Spawn {
    Spawn::new("ward").audience(Audience::Server)
}

/// The youngest entities die first, some within their tick. Returns the tick of each id's spawn.
fn mayflies() -> (Vec<u8>, BTreeMap<Entity, u64>) {
    let (mut born, mut random, mut living) = (BTreeMap::new(), Random(3), Vec::new());
    let bytes = record_bytes(&schema(10), recorder(&schema(10)), 100, |world, tick| {
        for _ in 0..random.below(4) {
            let spawn = if random.below(3) == 0 { hidden() } else { Spawn::new("fly") };
            living.push(world.spawn_with(spawn).unwrap());
            born.insert(living[living.len() - 1], tick);
        }
        for _ in 0..random.below(3) {
            living.pop().inspect(|&entity| world.despawn(entity).unwrap());
        }
        !(40..44).contains(&tick)
    });
    (bytes, born)
}

#[track_caller]
fn assert_fresh(source: &World, tick: u64, born: &BTreeMap<Entity, u64>) {
    let mut world = World::new(&schema(10));
    world.copy_from(source).unwrap();
    for _ in 0..4 {
        for entity in [world.spawn("fly"), world.spawn_with(hidden()).unwrap()] {
            assert!(born.get(&entity).is_none_or(|&at| at > tick), "{entity} at tick {tick}");
        }
    }
    assert_eq!(world.len(), source.len() + 8);
}

#[test]
fn no_id_is_given_twice_after_copying_any_moment_of_a_replay() {
    let (bytes, born) = mayflies();
    let whole = Replay::from_bytes(bytes).unwrap();
    let cut = |clip: retake::Clip| Replay::from_bytes(clip.write(Vec::new()).unwrap()).unwrap();
    let late = cut(whole.clip().from_tick(55));
    let public = cut(whole.clip().filter(Filter::new().public()));
    let narrow = cut(whole.clip().filter(Filter::new().only_entities(|info| info.id.id() < 5)));
    for replay in [whole, late, public, narrow] {
        let (mut stepping, mut seeking) = (player(&replay), player(&replay));
        while let Some(frame) = stepping.step().unwrap() {
            assert_fresh(frame.world(), frame.tick(), &born);
        }
        for tick in (replay.first_tick().unwrap()..100).rev() {
            let frame = seeking.seek_tick(tick).unwrap();
            assert_fresh(frame.world(), frame.tick(), &born);
        }
    }
}

#[test]
fn a_copy_spawns_the_ids_that_the_game_went_on_with() {
    let replay = record(50, |world, _| {
        let spark = world.spawn("spark");
        world.despawn(spark).unwrap();
    });
    let mut world = World::new(&schema(10));
    world.copy_from(player(&replay).seek_tick(41).unwrap().world()).unwrap();
    assert_eq!(world.spawn("spark"), id(43));
}
