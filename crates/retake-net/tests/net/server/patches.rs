//! Numbers that are guessed from their rates, or from the rest of their quaternion.

use retake::{Replicate, Schema, World};
use retake_net::sim::Link;
use retake_net::{Client, Server};

use crate::game::*;

#[derive(Clone, Debug, Default, Replicate)]
struct Flight {
    name: String,
    #[retake(precision = 0.01)]
    position: [f32; 3],
    #[retake(precision = 0.01, rate_of = "position")]
    velocity: [f32; 3],
    #[retake(precision = 0.1, rate_of = "velocity")]
    thrust: [f32; 3],
    attitude: Attitude,
    #[retake(audience = "server")]
    fuel: u64,
}

#[derive(Clone, Debug, Default, Replicate)]
struct Attitude {
    #[retake(precision = 0.001, quat)]
    rotation: [f32; 4],
    #[retake(rate_of = "rotation")]
    spin: [f32; 3],
    odometer: Option<u64>,
}

/// Checks that each state which the client gets is exact, and returns the bytes that they took.
fn fly(mut change: impl FnMut(&mut Flight, f32)) -> u64 {
    let schema = Schema::builder().component::<Flight>().tick_rate(50).build().unwrap();
    let (mut world, mut server) = (World::new(&schema), Server::builder(&schema).build().unwrap());
    let (mut client, mut link) = (Client::new(&schema).unwrap(), Link::new(1, rough(100, 0.1), 1));
    let (plane, mut flight) = (world.spawn("plane"), Flight::default());
    flight.attitude.rotation[3] = 1.0;
    let (mut states, mut frames) = (Vec::new(), 0);
    for tick in 0..500 {
        change(&mut flight, tick as f32 / 50.0);
        world.set(plane, &flight).unwrap();
        states.push(world.snapshot(plane).unwrap().seen_with(retake::Audience::All));
        server.update(world.end_tick(), TICK * tick).unwrap();
        link.exchange(&mut server, &mut client, TICK * tick);
        if let Some(frame) = client.update(TICK * tick) {
            assert_eq!(
                frame.world().snapshot(plane).as_ref(),
                Some(&states[frame.tick() as usize])
            );
            frames += 1;
        }
    }
    assert!(frames > 200, "{frames}");
    server.stats(1).unwrap().bytes_by_component["Flight"]
}

#[test]
fn a_true_rate_saves_bytes_and_a_false_one_costs_none() {
    let [truthful, lying, unset] = [1.0, -1.0, 0.0].map(|share| {
        fly(|flight, time| {
            flight.position = [90.0, -70.0, 50.0].map(|speed| speed * time);
            flight.velocity = [90.0, -70.0, 50.0].map(|speed| speed * share);
        })
    });
    assert!(2 * truthful < unset && lying < unset * 21 / 20, "{truthful}, {lying}, {unset}");
}

#[test]
fn any_numbers_arrive_exactly() {
    let mut dice = fastrand::Rng::with_seed(1);
    fly(|flight, time| {
        let mut number = || (dice.f32() - 0.5) * 10_f32.powi(dice.i32(-3..12));
        let [position, velocity, thrust, spin] = [(); 4].map(|()| [(); 3].map(|()| number()));
        let turning = [time.sin() * 0.6, 0.0, time.sin() * 0.8, time.cos()];
        let rotation = if time < 7.0 { turning } else { [(); 4].map(|()| number()) };
        let attitude = Attitude { rotation, spin, odometer: Some(dice.u64(..)) };
        let name = "a".repeat(time as usize * 5);
        *flight = Flight { name, position, velocity, thrust, attitude, fuel: dice.u64(..) };
    });
}
