//! Events and keys follow the audience of entities that are gone.

use retake::{
    Audience, Entity, Filter, Key, Mode, Player, Recorder, Replay, Replicate, Result, Schema,
    Spawn, World,
};

#[derive(Replicate, Default)]
struct Note(u8);

#[derive(Replicate, Default)]
#[retake(audience = "owner")]
struct Whisper(u8);

fn record(ticks: u64, mut play: impl FnMut(&mut World, u64) -> Result<()>) -> Result<Replay> {
    let schema = Schema::builder().event::<Note>().event::<Whisper>().build()?;
    let mut world = World::new(&schema);
    let mut recorder = Recorder::builder(&schema).mode(Mode::Inline).start(Vec::new())?;
    for tick in 0..ticks {
        play(&mut world, tick)?;
        recorder.record(world.end_tick())?;
    }
    Replay::from_bytes(recorder.finish()?)
}

fn clip(replay: &Replay, from: u64, filter: Filter) -> Result<Replay> {
    Replay::from_bytes(replay.clip().from_tick(from).filter(filter).write(Vec::new())?)
}

fn told(replay: &Replay) -> Vec<String> {
    let events = replay.events().map(Result::unwrap);
    events
        .map(|event| format!("{} {} {}", event.tick(), event.name(), event.subject().unwrap()))
        .collect()
}

fn id(id: u64) -> Entity {
    Entity::from_id(id).unwrap()
}

#[test]
fn an_event_keeps_the_audience_that_its_subject_went_with() -> Result<()> {
    let replay = record(4, |world, tick| {
        if tick == 0 {
            world.spawn_with(Spawn::new("hero").owner(1))?;
            world.spawn_with(Spawn::new("spy").owner(2))?;
            world.spawn_with(Spawn::new("gadget").parent(id(2)))?;
            return Ok(());
        }
        if tick == 1 {
            world.set_audience(id(2), Audience::Owner)?;
            let spark = world.spawn("spark");
            [id(1), id(2), spark].into_iter().try_for_each(|each| world.despawn(each))?;
        }
        (1..=5).try_for_each(|subject| world.emit_about(id(subject), &Note(0)))?;
        world.emit_about(id(1), &Whisper(0))
    })?;
    let each_tick = |from, events: &[&str]| -> Vec<_> {
        (from..4)
            .flat_map(|tick| events.iter().map(move |event| format!("{tick} {event}")))
            .collect()
    };
    for from in 0..4 {
        for (filter, events) in [
            (Filter::new().public(), &["Note 1", "Note 4"][..]),
            (Filter::new().seen_by(1, []), &["Note 1", "Note 4", "Whisper 1"]),
            (Filter::new().seen_by(2, []), &["Note 1", "Note 2", "Note 3", "Note 4"]),
        ] {
            let once = clip(&replay, from, filter.clone())?;
            assert_eq!(told(&once), each_tick(from.max(1), events));
            assert_eq!(told(&clip(&once, from, filter)?), told(&once));
        }
    }
    Ok(())
}

#[test]
fn a_subject_that_went_long_ago_keeps_its_audience() -> Result<()> {
    let replay = record(2, |world, tick| {
        if tick == 1 {
            return (1..=2).try_for_each(|subject| world.emit_about(id(subject), &Note(0)));
        }
        (0..10_000).try_for_each(|number| {
            let audience = if number == 1 { Audience::Team } else { Audience::All };
            let entity =
                world.spawn_with(Spawn::new("spark").id(id(number + 1)).audience(audience))?;
            world.despawn(entity)
        })
    })?;
    assert_eq!(told(&clip(&replay, 0, Filter::new().public())?), ["1 Note 1"]);
    Ok(())
}

#[test]
fn a_public_clip_has_no_key_that_tells_of_something_hidden() -> Result<()> {
    let replay = record(3, |world, tick| {
        let (level, bag) = (id(1), id(2));
        match tick {
            0 => {
                world.spawn("level");
                world.spawn_with(Spawn::new("bag").id(bag).audience(Audience::Server))?;
                world.spawn_with(Spawn::new("strap").key_in(Key::new("strap", Some(bag))))?;
                for name in ["stolen", "broken"] {
                    world.spawn_with(Spawn::new("vase").parent(level).key(name))?;
                }
                world.set_parent(id(4), Some(bag))
            }
            1 => [4, 5].into_iter().try_for_each(|vase| world.despawn(id(vase))),
            _ => world.despawn(bag).and(world.set_owner(id(3), Some(1))),
        }
    })?;
    for from in 0..3 {
        let mut player = Player::untyped(&clip(&replay, from, Filter::new().public())?);
        while let Some(frame) = player.step()? {
            assert_eq!(frame.world().info(id(3)).unwrap().key, None);
            let gone: Vec<_> = frame.world().gone_keys().map(|(key, _)| &*key.name).collect();
            assert_eq!(gone, &["broken"][..frame.tick().min(1) as usize]);
        }
    }
    Ok(())
}

#[test]
fn a_late_event_keeps_the_tick_that_it_happened_at() -> Result<()> {
    let replay = record(6, |world, tick| {
        for late in [0, 2, u64::MAX].into_iter().filter(|_| tick == 4) {
            world.emit_with(retake::Emit::new(&Note(0)).late(late))?;
        }
        Ok(())
    })?;
    for replay in [clip(&replay, 4, Filter::new().public())?, replay] {
        let ticks = replay.events().flatten().map(|event| (event.tick(), event.origin_tick()));
        assert_eq!(ticks.collect::<Vec<_>>(), [(4, 4), (4, 2), (4, 0)]);
    }
    Ok(())
}
