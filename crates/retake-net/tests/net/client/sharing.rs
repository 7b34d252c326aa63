//! Predicting what others own, and what nobody does.

use std::f32::consts::PI;

use retake::{Entity, Replicate, Schema, Spawn, World};
use retake_net::sim::{Conditions, Link};
use retake_net::{Client, Error, Server, Turn};

use super::rink::*;
use crate::game::{TICK, lag, rough};

/// Player 1's car is at -5, and player 2's at 500.
fn pair(link: Conditions) -> (Rink, [Entity; 2]) {
    let mut rink = Rink::new();
    let cars = [(1, -5.0), (2, 500.0)]
        .map(|(owner, x)| rink.join(owner, x, link, Client::builder(&schema())));
    rink.run(150);
    rink.skaters.values_mut().for_each(|skater| skater.corrected.clear());
    (rink, cars)
}

fn predicted(rink: &Rink, entity: Entity) -> Disc {
    rink.skaters[&1].client.predicted().get(entity).unwrap()
}

fn drawn(rink: &Rink, entity: Entity) -> Disc {
    rink.skaters[&1].client.smoothed(entity).unwrap()
}

#[test]
fn a_touch_moves_the_ball_in_the_same_tick_and_needs_no_correction() {
    let (mut rink, [car, _]) = pair(lag(100));
    rink.skater(1).drive.speed = 0.25;
    while predicted(&rink, car).position[0] <= -1.0 {
        assert_eq!(drawn(&rink, rink.ball).position[0], 0.0);
        rink.tick();
    }
    assert_eq!(drawn(&rink, rink.ball).position[0], 0.5);
    assert_eq!(rink.world.get::<Disc>(rink.ball).unwrap().position[0], 0.0);
    let rollbacks = rink.skater(1).client.stats().rollbacks;
    rink.run(200);
    assert!(predicted(&rink, rink.ball).position[0] > 40.0);
    let skater = rink.skater(1);
    assert_eq!((&skater.corrected[..], skater.client.stats().rollbacks), (&[][..], rollbacks));
}

#[test]
fn another_players_car_is_run_with_their_relayed_input() {
    let (mut rink, [_, other]) = pair(lag(100));
    rink.skater(2).drive.speed = 1.0;
    rink.run(30);
    let tick = rink.skaters[&1].client.predicted_frame().unwrap().tick();
    let foreseen = predicted(&rink, other).position;
    assert!(tick > rink.server.next_tick());
    while rink.server.next_tick() <= tick {
        rink.tick();
    }
    assert_eq!(rink.world.get::<Disc>(other).unwrap().position, foreseen);
    assert_eq!(rink.skater(1).corrected, [other], "only the change of input is a surprise");
}

#[test]
fn a_correction_of_anothers_car_glides_in_position_and_rotation() {
    let (mut rink, [_, other]) = pair(lag(200));
    rink.skater(2).drive = Drive { speed: 1.0, turn: 0.1, plan: 0 };
    let (mut jump, mut glide) = ([0.0_f32; 2], [0.0_f32; 2]);
    for _ in 0..80 {
        let before = [predicted(&rink, other), drawn(&rink, other)];
        rink.tick();
        let after = [predicted(&rink, other), drawn(&rink, other)];
        for (index, most) in [&mut jump, &mut glide].into_iter().enumerate() {
            most[0] = most[0].max(after[index].position[0] - before[index].position[0]);
            most[1] = most[1].max(after[index].heading - before[index].heading);
        }
    }
    assert!(jump[0] > 8.0 && jump[1] > 0.8, "{jump:?}");
    assert!(glide[0] < jump[0] / 3.0 && glide[1] < jump[1] / 3.0, "{glide:?} and {jump:?}");
    assert_eq!(drawn(&rink, other), predicted(&rink, other));
}

#[test]
fn a_ball_that_the_server_moves_is_reported_and_glides_unless_it_was_teleported() {
    for teleports in [false, true] {
        let (mut rink, _) = pair(lag(100));
        let ball = rink.ball;
        rink.world.set(ball, &Disc { position: [20.0, 0.0], ..Disc::default() }).unwrap();
        teleports.then(|| rink.world.teleport(ball).unwrap());
        while rink.skater(1).corrected.is_empty() {
            rink.tick();
        }
        assert_eq!(rink.skater(1).corrected, [ball]);
        assert_eq!(predicted(&rink, ball).position[0], 20.0);
        assert_eq!(drawn(&rink, ball).position[0], if teleports { 20.0 } else { 0.0 });
    }
}

#[test]
fn a_bots_car_is_predicted_and_what_is_not_shared_is_not() {
    let (mut rink, [own, _]) = pair(lag(100));
    let [car, cart] = ["car", "cart"].map(|name| rink.spawn(Spawn::new(name).owner(7), 100.0));
    for _ in 0..50 {
        rink.server.submit(7, &Drive { speed: 1.0, turn: 0.0, plan: 0 }).unwrap();
        rink.tick();
    }
    let client = &rink.skaters[&1].client;
    assert_eq!([own, car, cart].map(|it| client.is_predicted(it)), [true, true, false]);
    assert!(predicted(&rink, car).position[0] > 150.0);
    assert_eq!(client.world().get(cart), Some(predicted(&rink, cart)));
}

#[test]
fn a_step_for_each_turn_is_also_run_for_other_players() {
    let (mut rink, _) = pair(lag(100));
    let mut owners = Vec::new();
    let mut note = |_: &mut World, turn: &Turn<'_>, _: Drive| {
        owners.push(turn.owner().unwrap());
        Ok::<_, Error>(())
    };
    rink.tick_with(step, |client| _ = client.predict(&mut note).unwrap());
    assert_eq!(owners, [1, 2, 1, 2]);
}

#[test]
fn all_agree_in_the_end_on_a_bad_link() {
    let (mut rink, cars) = pair(rough(200, 0.2));
    let mut dice = fastrand::Rng::with_seed(3);
    for _ in 0..40 {
        for skater in rink.skaters.values_mut() {
            skater.drive = Drive { speed: dice.f32() - 0.3, turn: dice.f32() - 0.5, plan: 0 };
        }
        rink.run(10);
    }
    rink.skaters.values_mut().for_each(|skater| skater.drive = Drive::default());
    rink.run(100);
    rink.world.set(rink.ball, &Disc { speed: 0.0, ..rink.world.get(rink.ball).unwrap() }).unwrap();
    rink.run(100);
    assert_ne!(predicted(&rink, rink.ball).position[0], 0.0);
    for entity in [rink.ball, cars[0], cars[1]] {
        let pose = |disc: Disc| (disc.position, disc.heading);
        for skater in rink.skaters.values() {
            assert_eq!(skater.client.smoothed(entity).map(pose), rink.world.get(entity).map(pose));
        }
    }
}

/// Has the server turn a player's entity from `from` to `to`, and gives it as drawn just then and
/// three ticks later.
fn turned<T: Replicate + PartialEq>(from: T, to: T) -> [T; 2] {
    let schema = Schema::builder().component::<T>().event::<Drive>().tick_rate(50).build().unwrap();
    let (mut world, mut server) = (World::new(&schema), Server::builder(&schema).build().unwrap());
    let mut client = Client::builder(&schema).smoothing(3 * TICK).build().unwrap();
    let (top, mut link) =
        (world.spawn_with(Spawn::new("top").owner(1)).unwrap(), Link::new(1, lag(0), 0));
    let mut drawn = Vec::new();
    for tick in 0..60 {
        world.set(top, if tick < 50 { &from } else { &to }).unwrap();
        server.update(world.end_tick(), TICK * tick).unwrap();
        link.exchange(&mut server, &mut client, TICK * tick);
        client.update(TICK * tick);
        while client.input_due().is_some() {
            client.submit(&Drive::default()).unwrap();
        }
        client.predict_world::<Drive, Error>(|_, _, _| Ok(())).unwrap();
        link.exchange(&mut server, &mut client, TICK * tick);
        drawn.extend(client.smoothed::<T>(top).filter(|_| tick == 50 || tick == 53));
    }
    drawn.try_into().ok().unwrap()
}

#[test]
fn every_kind_of_rotation_glides_the_short_way() {
    #[derive(Default, PartialEq, Replicate)]
    struct Degrees(#[retake(role = "rotation", blend = "angle")] f32);
    #[derive(Default, PartialEq, Replicate)]
    struct Direction(#[retake(role = "rotation")] [f32; 2]);
    #[derive(Default, PartialEq, Replicate)]
    struct Quaternion(#[retake(role = "rotation")] [f32; 4]);

    let near = |a: &[f32], b: &[f32]| {
        assert!(a.iter().zip(b).all(|(a, b)| (a - b).abs() < 1e-3), "{a:?} is not {b:?}");
    };
    let [first, half] = turned(Degrees(350.0), Degrees(10.0));
    near(&[first.0, half.0], &[-10.0, 0.0]);
    let [first, half] = turned(Direction([1.0, 0.0]), Direction([0.0, 1.0]));
    near(&[first.0, half.0].concat(), &[1.0, 0.0, 0.5_f32.sqrt(), 0.5_f32.sqrt()]);
    let about_x = |angle: f32| [(angle / 2.0).sin(), 0.0, 0.0, (angle / 2.0).cos()];
    let [first, half] = turned(Quaternion(about_x(PI / 2.0)), Quaternion(about_x(PI)));
    near(&[first.0, half.0].concat(), &[about_x(PI / 2.0), about_x(0.75 * PI)].concat());
}

#[test]
fn a_ball_within_the_tolerance_needs_no_correction() {
    let mut rink = Rink::new();
    rink.join(1, -5.0, lag(100), Client::builder(&schema()).tolerance("Disc.position", 0.1));
    rink.run(100);
    let ball = rink.ball;
    for (x, corrected) in [(0.05, &[][..]), (0.5, &[ball])] {
        rink.skater(1).corrected.clear();
        rink.place(ball, x);
        rink.run(20);
        assert_eq!(rink.skater(1).corrected, corrected);
    }
}

#[test]
fn an_engine_can_apply_what_is_left_of_a_correction_itself() {
    let (mut rink, _) = pair(lag(100));
    let (ball, moved) = (rink.ball, Disc { position: [3.0, 0.0], heading: 1.0, ..Disc::default() });
    rink.world.set(ball, &moved).unwrap();
    while rink.skater(1).corrected.is_empty() {
        rink.tick();
    }
    let client = &rink.skaters[&1].client;
    assert_eq!(client.smoothing_offset(ball), [-3.0, 0.0, 0.0]);
    let [.., z, w] = client.smoothing_rotation(ball);
    assert!((2.0 * z.atan2(w) + 1.0).abs() < 1e-3, "{z} and {w}");
}

#[test]
fn the_overstep_evens_out_turns_that_run_no_tick_or_two() {
    let (mut rink, _) = pair(lag(100));
    rink.skater(1).link.set_conditions(lag(200));
    let times = (0..200).map(|_| {
        rink.tick();
        let client = &rink.skaters[&1].client;
        (client.predicted_frame().unwrap().tick(), client.overstep())
    });
    let times: Vec<_> = times.collect();
    assert!(times.windows(2).any(|pair| pair[1].0 == pair[0].0 + 2));
    for pair in times.windows(2) {
        let passed = (pair[1].0 - pair[0].0) as f32 + pair[1].1 - pair[0].1;
        assert!((passed - 1.0).abs() < 0.11, "{pair:?}");
    }
}
