//! What comes with shared entities: who is told whose inputs, and what a tight budget does to them.

use std::collections::BTreeMap;

use retake::{Definition, Field, Schema, Spawn, Type, Value, World};
use retake_net::sim::Link;
use retake_net::{Client, Policy, Relevancy, Request, Server};

use super::rink::*;
use crate::game::{TICK, lag, rough};

/// Runs some ticks, and gives the inputs of the last step that player 1 ran, by owner.
fn inputs_after(rink: &mut Rink, ticks: u32) -> BTreeMap<u64, Drive> {
    let mut inputs = BTreeMap::new();
    for _ in 0..ticks {
        rink.tick_with(step, |client| {
            let is_watched = client.owner() == Some(1);
            let predicted = client.predict_world(|world, tick, turns| {
                if is_watched {
                    inputs = turns.iter().map(|(turn, it)| (turn.owner().unwrap(), *it)).collect();
                }
                step(world, tick, turns)
            });
            predicted.unwrap();
        });
    }
    inputs
}

#[test]
fn inputs_go_only_to_those_who_see_the_car_and_without_their_secrets() {
    let near = Policy::new(Relevancy::Within(50.0)).shared();
    let mut rink = Rink::with(|server| server.policy("car", near));
    let [own, other] = [(1, 10.0), (2, 500.0)]
        .map(|(owner, x)| rink.join(owner, x, lag(100), Client::builder(&schema())));
    rink.server.set_view_target(1, Some(own));
    let [first, second] = [1, 2].map(|plan| Drive { speed: 0.0, turn: 0.5, plan });
    (rink.skater(1).drive, rink.skater(2).drive) = (first, second);
    let alone = BTreeMap::from([(1, first)]);
    assert_eq!(inputs_after(&mut rink, 100), alone);

    rink.place(other, 20.0);
    let both = BTreeMap::from([(1, first), (2, Drive { plan: 0, ..second })]);
    assert_eq!(inputs_after(&mut rink, 30), both);
    rink.place(other, 500.0);
    assert_eq!(inputs_after(&mut rink, 30), alone);
}

#[test]
fn shared_entities_come_as_of_one_tick_with_the_players_own_while_others_wait() {
    let rare = Policy::default().interval(7).priority(0.01).shared();
    let mut rink = Rink::with(|server| server.budget(10_000).policy("ball", rare));
    let own = rink.join(1, 0.0, rough(100, 0.1), Client::builder(&schema()));
    let group = [own, rink.ball, rink.spawn(Spawn::new("car").owner(7), 0.0)];
    let birds: Vec<_> = (0..300).map(|_| rink.spawn(Spawn::new("bird"), 0.0)).collect();
    let (mut frames, mut behind) = (0, 0);
    for _ in 0..400 {
        let tick = rink.server.next_tick() as f32;
        group.iter().chain(&birds).for_each(|&entity| rink.place(entity, tick));
        rink.tick();
        let seen = rink.skaters[&1].client.world();
        let x = |entity| seen.get::<Disc>(entity).map(|disc| disc.position[0]);
        assert_eq!(group.map(x), [x(own); 3]);
        frames += u32::from(x(own) > Some(tick - 10.0));
        behind += u32::from(birds.iter().any(|&bird| x(bird) < x(own)));
    }
    assert!(frames > 300 && behind > 300, "{frames} and {behind}");
}

#[test]
fn prediction_stays_exact_while_the_group_waits_for_room() {
    let mut rink = Rink::with(|server| server.budget(6000));
    let own = rink.join(1, 10.0, lag(100), Client::builder(&schema()));
    let cars: Vec<_> = (0..900).map(|_| rink.spawn(Spawn::new("car").owner(7), 10.0)).collect();
    let drive = Drive { speed: 1.0, turn: 0.25, plan: 0 };
    rink.skater(1).drive = drive;
    let (mut truth, mut foreseen, mut confirmed) = (Vec::new(), Vec::new(), Vec::new());
    let places = |world: &World| [own, cars[0]].map(|car| Some(world.get::<Disc>(car)?.position));
    for tick in 0..800 {
        rink.server.submit(7, &drive).unwrap();
        rink.tick();
        truth.push(places(&rink.world));
        let Skater { client, corrected, .. } = rink.skater(1);
        if tick < 500 {
            corrected.clear();
            continue;
        }
        foreseen.push((client.predicted_frame().unwrap().tick(), places(client.predicted())));
        confirmed.push(places(client.world()));
    }
    let longest_wait = confirmed.chunk_by(PartialEq::eq).map(<[_]>::len).max().unwrap();
    assert!((35..250).contains(&longest_wait), "{longest_wait} ticks");
    for (tick, places) in &foreseen[..280] {
        assert_eq!(*places, truth[*tick as usize], "at tick {tick}");
    }
    assert_eq!(rink.skater(1).corrected, []);
}

#[test]
fn a_bots_input_and_a_servers_call_reach_another_build_by_name() {
    let build = |steer: Vec<Field>| {
        let body = Definition::new("Body", [Field::new("x", Type::F32)]);
        let schema = Schema::builder().tick_rate(50).define_component(body);
        schema.define_event(Definition::new("Steer", steer)).build().unwrap()
    };
    let number = |name| Field::new(name, Type::F32);
    let newer = build(vec![number("boost"), number("turn")]);
    let older = build(vec![number("turn")]);
    let server = Server::builder(&newer).policy("car", Policy::default().shared());
    let (mut world, mut server) = (World::new(&newer), server.build().unwrap());
    let (mut client, mut link) = (Client::new(&older).unwrap(), Link::new(1, lag(100), 0));
    let car = world.spawn_with(Spawn::new("car").owner(7)).unwrap();
    let body = Value::fields([("x", 4.0_f32)]);
    world.set_value(car, "Body", &body).unwrap();

    let turn = |turn: f32| Value::fields([("turn", turn)]);
    let (mut inputs, mut calls) = (Vec::new(), Vec::new());
    for tick in 0..100 {
        let steer = Value::fields([("boost", 1.0_f32), ("turn", 2.0)]);
        server.submit_value(7, "Steer", &steer).unwrap();
        if tick == 50 {
            server.call_value(1, "Steer", Some(car), &turn(3.0)).unwrap();
        }
        server.update(world.end_tick(), TICK * tick).unwrap();
        link.exchange(&mut server, &mut client, TICK * tick);
        let events = client.update(TICK * tick).into_iter().flat_map(|frame| frame.events());
        calls.extend(events.map(|event| (event.subject(), event.row().to_value())));
        while client.input_due().is_some() {
            client.submit_value("Steer", &turn(1.0)).unwrap();
        }
        while let Some(request) = client.poll_request().unwrap() {
            if let Request::Step(step) = request {
                inputs = step.inputs().map(|(turn, row)| (turn.owner(), row.to_value())).collect();
            }
        }
        link.exchange(&mut server, &mut client, TICK * tick);
    }
    assert_eq!(inputs, [(Some(1), turn(1.0)), (Some(7), turn(2.0))]);
    assert_eq!(calls, [(Some(car), turn(3.0))]);
    assert_eq!(client.smoothed_row(car, "Body").unwrap().row().to_value(), body);
    assert_eq!(client.sample_value(car, "Body"), Some(body));
}
