//! Events about entities that are not in the world when their tick ends.

use retake::{Audience, Filter, Replay, Schema, Spawn, World};

use crate::game::*;

/// Each tick, a spark of each kind comes and goes, and one event is about it.
fn sparks(world: &mut World, tick: u64) {
    if tick == 0 {
        world.spawn_with(Spawn::new("hero").id(hero()).owner(1)).unwrap();
    }
    for (number, spawn) in [
        Spawn::new("spark"),
        Spawn::new("smoke"),
        Spawn::new("spark").parent(hero()),
        Spawn::new("spark").owner(2).audience(Audience::Owner),
    ]
    .into_iter()
    .enumerate()
    {
        let entity = world.spawn_with(spawn).unwrap();
        world.emit_about(entity, &Kill { killer: Some(id(number as u64 + 1)) }).unwrap();
        world.despawn(entity).unwrap();
    }
}

fn numbers(replay: &Replay) -> Vec<u64> {
    let (mut player, mut numbers) = (player(replay), Vec::new());
    while let Some(frame) = player.step().unwrap() {
        let kills = frame.events().iter().map(|event| event.get::<Kill>().unwrap());
        numbers.extend(kills.map(|kill| kill.killer.unwrap().id()));
    }
    numbers
}

fn filtered(replay: &Replay, filter: Filter) -> Replay {
    Replay::from_bytes(replay.clip().filter(filter).write(Vec::new()).unwrap()).unwrap()
}

#[test]
fn an_event_about_a_one_tick_entity_is_filtered_as_the_entity_would_be() {
    let named = |name: &'static str| move |info: &retake::EntityInfo| &*info.template == name;
    let whole = record(70, sparks);
    for (filter, kept) in [
        (Filter::new().without_entities(named("crate")), &[1, 2, 3, 4][..]),
        (Filter::new().without_entities(named("smoke")), &[1, 3, 4]),
        (Filter::new().without_entities(named("hero")), &[1, 2, 4]),
        (Filter::new().only_entities(named("hero")), &[3]),
        (Filter::new().only_entities(named("spark")).public(), &[1, 3]),
        (Filter::new().only_entities(named("spark")).seen_by(2, []), &[1, 3, 4]),
    ] {
        let builder = || recorder(&schema(10)).filter(filter.clone());
        let clip = filtered(&whole, filter.clone());
        for replay in [
            record_with(&schema(10), builder(), 70, sparks),
            record_with(&schema(10), builder().rate(3), 70, sparks),
            filtered(&clip, filter.clone()),
            clip,
        ] {
            assert_eq!(numbers(&replay), kept.repeat(70));
        }
    }
}

#[test]
fn a_tick_with_thousands_of_one_tick_entities_keeps_the_event_of_each() {
    let replay = record(1, |world, _| (0..1_500).for_each(|round| sparks(world, round)));
    let sparks = Filter::new().only_entities(|info| &*info.template == "spark").seen_by(2, []);
    assert_eq!(numbers(&filtered(&replay, sparks)), [1, 3, 4].repeat(1_500));
}

#[test]
fn a_public_clip_does_not_tell_of_hidden_one_tick_entities() {
    let public = |secrets| {
        let replay = record(40, |world, tick| {
            place(world, tick as f32);
            for _ in 0..secrets {
                let ward = world.spawn_with(Spawn::new("ward").audience(Audience::Server)).unwrap();
                world.emit_about(ward, &Kill::default()).unwrap();
                world.despawn(ward).unwrap();
            }
        });
        replay.clip().filter(Filter::new().public()).write(Vec::new()).unwrap()
    };
    assert_eq!(public(0), public(3));
}

#[test]
fn an_entity_is_kept_only_during_its_spans() {
    let filter = Filter::new().only_during(|_| vec![5..10, 20..25]);
    let clip = filtered(&walk(40, &[4, 5, 12, 24, 25]), filter);
    let (mut player, mut seen, mut kills) = (player(&clip), Vec::new(), Vec::new());
    while let Some(frame) = player.step().unwrap() {
        seen.extend(frame.world().get::<Body>(hero()).map(|body| body.x as u64));
        kills.extend(fired(frame));
    }
    assert_eq!((seen, kills), ((5..10).chain(20..25).collect(), vec![5, 24]));
}

#[test]
fn a_despawn_emits_the_event_that_the_schema_makes_of_a_component() {
    let schema = Schema::builder().component::<Smoke>().event::<Kill>();
    let last_words =
        |smoke: Smoke| (smoke.since > 0).then(|| Kill { killer: Some(id(smoke.since)) });
    let mut world = World::new(&schema.emit_on_despawn(last_words).build().unwrap());
    let parent = world.spawn("chimney");
    let child = world.spawn_with(Spawn::new("puff").parent(parent)).unwrap();
    world.set(parent, &Smoke { since: 0 }).unwrap();
    world.set(child, &Smoke { since: 7 }).unwrap();
    world.despawn(parent).unwrap();
    let told = world.end_tick().events().iter().map(|it| (it.subject(), it.get::<Kill>()));
    assert_eq!(Vec::from_iter(told), [(Some(child), Some(Kill { killer: Some(id(7)) }))]);
}
