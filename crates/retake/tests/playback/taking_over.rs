//! A world that is taken from a replay goes on as the game did, or says what it lacks.

use std::collections::BTreeMap;

use retake::{
    Audience, Entity, ErrorKind, Filter, Meta, MissingState, Playback, Player, Replay, Replicate,
    Ring, Schema, Spawn, World,
};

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

fn cut(clip: retake::Clip) -> Replay {
    Replay::from_bytes(clip.write(Vec::new()).unwrap()).unwrap()
}

/// What taking control at the last frame lacks. Checks that this alone is why it is refused.
#[track_caller]
fn missing(replay: &Replay, schema: &Schema) -> Vec<MissingState> {
    let mut player = Player::new(replay, schema);
    player.seek_tick(replay.last_tick().unwrap()).unwrap();
    let mut missing = Vec::new();
    let accept = |each: &MissingState| {
        missing.push(each.clone());
        true
    };
    assert!(player.take_control_accepting(accept).unwrap() == *player.world());
    match player.take_control() {
        Ok(_) => assert_eq!(missing, []),
        Err(error) => {
            assert_eq!(error.kind(), ErrorKind::MissingState);
            assert!(!missing.is_empty());
            assert!(missing.iter().all(|each| error.reason().contains(&each.to_string())));
        }
    }
    missing
}

#[test]
fn a_world_goes_on_with_the_tick_the_time_the_ids_and_the_gone_keys() {
    let mut world = World::new(&schema(10));
    let mut recording = recorder(&schema(10)).start(Vec::new()).unwrap();
    let level = world.spawn("level");
    for tick in 500..560 {
        let part = Spawn::new("door").parent(level).key(&format!("door-{tick}"));
        let door = world.spawn_with(part).unwrap();
        world.despawn(door).unwrap();
        world.emit(&Kill::default()).unwrap();
        recording.record(world.end_tick_at(tick, Some(ms(7 + tick * 130))).unwrap()).unwrap();
    }
    let replay = Replay::from_bytes(recording.finish().unwrap()).unwrap();
    let mut player = player(&replay);
    assert_eq!(player.take_control().unwrap_err().kind(), ErrorKind::Invalid);
    while let Some(frame) = player.step().unwrap() {
        let tick = frame.tick();
        let mut world = player.take_control().unwrap();
        assert!(world == *player.world() && world.frame().unwrap().events().is_empty());
        assert_eq!(world.gone_keys().count() as u64, tick - 499);
        assert_eq!(world.spawn("door"), id(tick - 497));
        let next = world.end_tick();
        assert_eq!((next.tick(), next.time()), (tick + 1, ms(107 + tick * 130)));
        assert_eq!(next.changes().iter().count(), 1);
    }
}

#[test]
fn a_playback_gives_the_frame_that_it_shows_in_either_direction() {
    let replay = record(80, |world, tick| {
        place(world, tick as f32);
        let spark = world.spawn("spark");
        world.despawn(spark).unwrap();
    });
    let mut playback = Playback::new(player(&replay));
    for (speed, calls) in [(1.0, 25), (-1.0, 20)] {
        playback.set_speed(speed).unwrap();
        for _ in 0..calls {
            playback.advance(ms(270)).unwrap();
            let tick = playback.frame().unwrap().tick();
            let mut world = playback.player().take_control().unwrap();
            assert_eq!(world.get(hero()), Some(at(tick as f32)));
            assert_eq!(world.spawn("spark"), id(tick + 3));
            assert_eq!(world.end_tick().tick(), tick + 1);
        }
    }
}

#[test]
fn a_narrowed_replay_is_refused_through_every_kind_of_copy() {
    let schema = schema(10);
    let walking = |world: &mut World, tick| place(world, tick as f32);
    let narrow = || Filter::new().without_components(["Smoke"]);
    let cases = [
        (recorder(&schema), vec![]),
        (recorder(&schema).rate(10), vec![]),
        (recorder(&schema).rate(2), vec![MissingState::ReducedRate]),
        (recorder(&schema).filter(Filter::new().public()), vec![MissingState::Filtered]),
        (
            recorder(&schema).filter(narrow()).rate(2),
            vec![MissingState::Filtered, MissingState::ReducedRate],
        ),
    ];
    for (builder, expected) in cases {
        let replay = record_with(&schema, builder, 100, walking);
        let repaired = Replay::from_bytes(replay.repair(Vec::new()).unwrap().0).unwrap();
        let ring = Ring::new(ms(2000), 1 << 20);
        let mut again = recorder(&schema).ring(&ring).unwrap();
        let mut player = player(&replay);
        while let Some(frame) = player.step().unwrap() {
            again.record(frame).unwrap();
        }
        let recent = ring.snapshot().wait().unwrap();
        assert!(recent.first_tick() > Some(0));
        let late = cut(replay.clip().from_tick(50).to_tick(80));
        for copy in [&replay, &repaired, &recent, &late] {
            assert_eq!(missing(copy, &schema), expected);
        }
        assert!(
            missing(&cut(late.clip().filter(narrow())), &schema).contains(&MissingState::Filtered)
        );
    }
}

#[test]
fn later_metadata_adds_omissions_and_takes_none_away() {
    let mut world = World::new(&schema(10));
    let mut recording = recorder(&schema(10)).rate(2).start(Vec::new()).unwrap();
    recording.set_meta(Meta::OMISSIONS, ["physics"]).unwrap();
    recording.record(world.end_tick()).unwrap();
    recording.set_meta(Meta::OMISSIONS, ()).unwrap();
    assert!(recording.set_meta(Meta::OMISSIONS, "rate").is_err());
    let replay = Replay::from_bytes(recording.finish().unwrap()).unwrap();
    let expected = [MissingState::Unknown("physics".into()), MissingState::ReducedRate];
    assert_eq!(missing(&replay, &schema(10)), expected);
}

#[test]
fn only_what_is_accepted_is_let_through_and_the_new_game_lacks_nothing() {
    let builder = recorder(&schema(10)).rate(2).filter(Filter::new().public());
    let replay = record_with(&schema(10), builder, 20, |world, tick| place(world, tick as f32));
    let mut player = player(&replay);
    player.seek_tick(10).unwrap();
    let error = player.take_control_accepting(|it| *it == MissingState::Filtered).unwrap_err();
    assert_eq!(
        error.to_string(),
        "tick 10: the replay lacks state to go on from: it was recorded at a reduced rate"
    );
    let mut world = player.take_control_accepting(|_| true).unwrap();
    let mut recording = recorder(&schema(10)).start(Vec::new()).unwrap();
    recording.record(world.end_tick()).unwrap();
    assert_eq!(missing(&Replay::from_bytes(recording.finish().unwrap()).unwrap(), &schema(10)), []);
}

#[test]
fn an_entity_that_was_not_sampled_is_missing_state() {
    let replay = record(5, |world, tick| {
        place(world, 0.0);
        if tick == 4 {
            world.mark_stale(hero()).unwrap();
        }
    });
    assert_eq!(missing(&replay, &schema(10)), [MissingState::Stale(hero())]);
    assert_eq!(missing(&cut(replay.clip().to_tick(3)), &schema(10)), []);
}

#[test]
fn a_schema_that_loses_or_makes_up_state_is_refused() {
    macro_rules! version {
        ($($fields:tt)*) => {{
            #[derive(Replicate, Default)]
            struct Tank { $($fields)* }
            Schema::builder().tick_rate(10).component::<Tank>()
        }};
    }
    let recorded = || version!(#[retake(precision = 0.1)] fuel: f32, shells: u16);
    let schema = recorded().component::<Smoke>().event::<Kill>().build().unwrap();
    let replay = record_with(&schema, recorder(&schema), 1, |world, _| {
        let tank = world.spawn("tank");
        world.set_value(tank, "Tank", &retake::Value::fields([("shells", 300)])).unwrap();
    });
    let paths = |reader: retake::SchemaBuilder| -> Vec<String> {
        let path = |each| match each {
            MissingState::Schema(note) => note.path,
            other => other.to_string(),
        };
        missing(&replay, &reader.build().unwrap()).into_iter().map(path).collect()
    };
    let none: [&str; 0] = [];
    let with_smoke = |reader: retake::SchemaBuilder| paths(reader.component::<Smoke>());
    assert_eq!(with_smoke(recorded()), none, "events are not state");
    let wider = version!(#[retake(precision = 0.02, was = "fuel")] oil: f64, shells: i16);
    assert_eq!(with_smoke(wider), none);
    let coarser = version!(#[retake(precision = 0.25)] fuel: f32, shells: u8);
    assert_eq!(with_smoke(coarser), ["Tank.fuel", "Tank.shells"]);
    let other = version!(#[retake(precision = 0.1)] fuel: f32, crew: u8);
    assert_eq!(with_smoke(other), ["Tank.crew", "Tank.shells"]);
    assert_eq!(paths(recorded().component::<Body>()), ["Body", "Smoke"]);
    assert_eq!(with_smoke(recorded().tick_rate(20)), ["its tick rate, 10, is not the schema's"]);

    #[derive(Replicate, Default)]
    #[retake(name = "Smoke")]
    struct NewSmoke {
        colour: u32,
    }
    assert_eq!(paths(recorded().component::<NewSmoke>()), none, "nothing has it");
}
