//! The options of an event.

use retake::{Audience, Emit, Entity, Replicate, Result, Schema, Spawn, Value, World};

#[derive(Replicate, Default, Debug, PartialEq)]
struct Ping {
    volume: u8,
}

fn world() -> Result<World> {
    Ok(World::new(&Schema::builder().event::<Ping>().build()?))
}

#[test]
fn an_event_passed_on_equals_the_first() -> Result<()> {
    let mut server = world()?;
    let scout = server.spawn_with(Spawn::new("scout").owner(3))?;
    server
        .emit_with(Emit::new(&Ping { volume: 7 }).about(scout).audience(Audience::Team).late(2))?;
    let event = server.end_tick_at(10, None)?.events()[0].clone();
    assert_eq!((event.subject_audience(), event.subject_owner()), (Audience::Team, Some(3)));
    assert_eq!(event.origin_tick(), 8);

    let mut client = world()?;
    let emit = Emit::row(event.row()).about(event.subject()).late(2);
    client.emit_with(emit.subject_audience(event.subject_audience(), event.subject_owner()))?;
    client.emit_with(emit)?;
    client.emit_with(emit.subject_audience(Audience::Team, Some(3)).audience(Audience::Owner))?;
    let events = client.end_tick_at(10, None)?.events();
    assert_eq!(events[0], event);
    assert_eq!(events[1].subject_audience(), Audience::Server);
    assert_eq!(events[2].subject_audience(), Audience::Owner);
    Ok(())
}

#[test]
fn a_refused_event_changes_nothing() -> Result<()> {
    let mut world = world()?;
    world.emit(&Ping { volume: 1 })?;
    let too_loud = Value::fields([("volume", 300)]);
    for emit in [
        Emit::named("Ping", &too_loud).late(5),
        Emit::new(&Ping { volume: 2 }).audience(Audience::Team),
        Emit::new(&Ping { volume: 2 })
            .about(Entity::PLACEHOLDER)
            .subject_audience(Audience::All, None),
    ] {
        assert!(world.emit_with(emit).is_err(), "{emit:?}");
    }
    let [event] = world.end_tick_at(10, None)?.events() else { panic!("not one event") };
    assert_eq!((event.get(), event.origin_tick()), (Some(Ping { volume: 1 }), 10));
    Ok(())
}
