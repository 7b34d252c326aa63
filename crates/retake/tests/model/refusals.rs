//! Bad calls and limits.

use std::fmt::Debug;
use std::time::Duration;

use retake::{
    Entity, ErrorKind, Limits, Mode, Player, Recorder, Replay, Replicate, Result, Schema, Spawn,
    Value, World,
};

#[derive(Replicate, Debug, Default, PartialEq)]
struct Body {
    health: u8,
    #[retake(precision = 0.01)]
    height: f32,
    name: String,
}

#[derive(Replicate, Default)]
struct Shout {
    #[retake(precision = 0.1)]
    volume: f32,
}

fn schema(limits: Limits) -> Schema {
    Schema::builder().limits(limits).component::<Body>().event::<Shout>().build().unwrap()
}

fn limits(lower: impl FnOnce(&mut Limits)) -> Limits {
    let mut limits = Limits::default();
    lower(&mut limits);
    limits
}

#[track_caller]
fn assert_refused(result: Result<impl Debug>, kind: ErrorKind, words: &[&str]) {
    let error = result.unwrap_err();
    let line = error.to_string();
    assert_eq!(error.kind(), kind, "{line}");
    assert!(!line.contains('\n') && words.iter().all(|word| line.contains(word)), "{line}");
}

fn misuse(world: &mut World, hero: Entity, hat: Entity) {
    #[track_caller]
    fn invalid(result: Result<impl Debug>, words: &[&str]) {
        assert_refused(result, ErrorKind::Invalid, words);
    }
    for height in [f32::NAN, f32::INFINITY, 1e30] {
        let body = Body { health: 99, height, name: "ghost".into() };
        invalid(world.set(hero, &body), &["entity 1", "Body.height"]);
        invalid(world.set(hat, &body), &["entity 2", "Body.height"]);
        invalid(world.emit(&Shout { volume: height }), &["Shout.volume"]);
    }
    let mut set = |name, field, value: Value| {
        world.set_value(hero, name, &Value::fields([("name", "ghost".into()), (field, value)]))
    };
    invalid(set("Body", "helth", 1.into()), &["entity 1", "`helth`", "`health`"]);
    invalid(set("Bodie", "health", 1.into()), &["`Bodie`", "`Body`"]);
    invalid(set("Body", "health", 256.into()), &["Body.health", "256"]);
    invalid(set("Body", "health", 1.5.into()), &["Body.health", "1.5"]);
    invalid(set("Body", "health", Value::Null), &["Body.health"]);
    let nobody = Entity::from_id(77).unwrap();
    invalid(world.set(nobody, &Body::default()), &["77"]);
    invalid(world.despawn(nobody), &["77"]);
    invalid(world.teleport(nobody), &["77"]);
    invalid(world.spawn_with(Spawn::new("orphan").parent(nobody)), &["77", "parent"]);
    invalid(world.spawn_with(Spawn::new("twin").id(hero)), &["entity 1", "used"]);
    invalid(world.set_parent(hero, Some(hat)), &["entity 1", "cycle"]);
    invalid(world.set_parent(hero, Some(hero)), &["entity 1", "cycle"]);
    invalid(world.end_tick_at(9, None), &["9"]);
    invalid(world.end_tick_at(u64::MAX, None), &["tick"]);
    invalid(world.end_tick_at(500, Some(Duration::ZERO)), &["time"]);
    invalid(world.end_tick_at(500, Some(Duration::MAX)), &["time"]);
}

#[test]
fn bad_calls_leave_no_trace_in_the_recording() {
    let record = |clumsy: bool| {
        let schema = schema(Limits::default());
        let (mut world, mut recorder) = (World::new(&schema), Recorder::new(Vec::new(), &schema)?);
        let hero = world.spawn("hero");
        let hat = world.spawn_with(Spawn::new("hat").parent(hero))?;
        for tick in 10..20 {
            world.set(hero, &Body { health: tick, ..Body::default() })?;
            world.emit(&Shout { volume: 1.0 })?;
            if clumsy && tick > 10 {
                misuse(&mut world, hero, hat);
                let stranger = recorder.record(World::new(&schema).end_tick());
                assert_refused(stranger, ErrorKind::Invalid, &["world"]);
            }
            let frame = world.end_tick_at(tick.into(), None)?;
            recorder.record(frame)?;
            if clumsy {
                assert_refused(recorder.record(frame), ErrorKind::Invalid, &["tick"]);
            }
        }
        recorder.finish()
    };
    assert_eq!(record(true).unwrap(), record(false).unwrap());
}

#[test]
fn a_million_live_entities_record_and_play() -> Result<()> {
    let schema = schema(Limits::default());
    let mut world = World::new(&schema);
    let mut recorder = Recorder::builder(&schema).mode(Mode::Blocking).start(Vec::new())?;
    let ants: Vec<_> = (0..1_000_000).map(|_| world.spawn("ant")).collect();
    let body = |ant: Entity| Body { health: ant.id() as u8, ..Body::default() };
    world.set_many::<Body, _>(ants.iter().map(|&ant| (ant, body(ant))))?;
    recorder.record(world.end_tick())?;
    world.despawn(ants[500_000])?;
    recorder.record(world.end_tick())?;
    drop(world);

    let mut player = Player::new(&Replay::from_bytes(recorder.finish()?)?, &schema);
    assert_eq!(player.step()?.unwrap().world().len(), 1_000_000);
    let world = player.step()?.unwrap().world();
    assert!(!world.contains(ants[500_000]));
    assert_eq!(world.iter::<Body>().filter(|(ant, got)| *got == body(*ant)).count(), 999_999);
    Ok(())
}

#[test]
fn writing_past_a_limit_is_refused_and_the_recording_goes_on() -> Result<()> {
    let schema = schema(limits(|l| (l.entities, l.events, l.value_bytes) = (2, 1, 1000)));
    let (mut world, mut recorder) = (World::new(&schema), Recorder::new(Vec::new(), &schema)?);
    let [hero, _] = [world.spawn("hero"), world.spawn("foe")];
    assert_refused(world.spawn_with(Spawn::new("third")), ErrorKind::Limit, &["`entities`"]);
    world.emit(&Shout::default())?;
    assert_refused(world.emit(&Shout::default()), ErrorKind::Limit, &["`events`"]);
    let name = "x".repeat(1001);
    assert_refused(recorder.set_meta("title", &name), ErrorKind::Limit, &["`value_bytes`"]);
    let long = Body { name, ..Body::default() };
    assert_refused(world.set(hero, &long), ErrorKind::Limit, &["Body.name", "`value_bytes`"]);
    recorder.record(world.end_tick())?;
    let third = world.spawn("third");
    assert_refused(recorder.record(world.end_tick()), ErrorKind::Limit, &["tick 1", "`entities`"]);
    world.despawn(third)?;
    recorder.record(world.end_tick())?;

    let replay = Replay::builder().limits(*schema.limits()).from_bytes(recorder.finish()?)?;
    let mut player = Player::untyped(&replay);
    assert_eq!(player.step()?.unwrap().events().len(), 1);
    let frame = player.step()?.unwrap();
    assert!(frame.tick() == 2 && frame.follows_gap() && *frame.world() == world);
    Ok(())
}

#[test]
fn reading_past_a_limit_is_refused() -> Result<()> {
    let schema = schema(Limits::default());
    let (mut world, mut recorder) = (World::new(&schema), Recorder::new(Vec::new(), &schema)?);
    for _ in 0..20 {
        let hero = world.spawn("hero");
        world.set(hero, &Body { name: "x".repeat(2000), ..Body::default() })?;
        world.emit(&Shout::default())?;
    }
    recorder.record(world.end_tick())?;
    let file = recorder.finish()?;
    let play = |limits| {
        let replay = Replay::builder().limits(limits).from_bytes(file.clone())?;
        Player::untyped(&replay).step().map(drop)
    };
    play(limits(|l| (l.entities, l.events) = (20, 20)))?;
    for (name, limits) in [
        ("`entities`", limits(|l| l.entities = 19)),
        ("`events`", limits(|l| l.events = 19)),
        ("`fields`", limits(|l| l.fields = 3)),
        ("`depth`", limits(|l| l.depth = 0)),
        ("`value_bytes`", limits(|l| l.value_bytes = 1999)),
        ("`world_bytes`", limits(|l| l.world_bytes = 30_000)),
        ("`record_bytes`", limits(|l| l.record_bytes = 20)),
    ] {
        assert_refused(play(limits), ErrorKind::Limit, &[name]);
    }
    Ok(())
}
