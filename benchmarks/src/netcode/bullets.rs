//! More bullets than a client's budget can carry.

use std::collections::VecDeque;
use std::time::Duration;

use anyhow::{Result, ensure};
use retake::{Replicate, Schema, World};
use retake_net::sim::{Conditions, Link};
use retake_net::{Client, Server};

const RATE: u32 = 60;
const FIRED_EACH_TICK: usize = 400;
const SECONDS: u32 = 4;
/// A netcode that sends next to nothing would have few dead bullets too.
const LEAST_HELD: usize = FIRED_EACH_TICK;

#[derive(Clone, Copy, Debug, Default, Replicate)]
struct Bullet {
    #[retake(precision = 0.01, role = "position")]
    position: [f32; 3],
    #[retake(precision = 0.01, rate_of = "position")]
    velocity: [f32; 3],
}

impl Bullet {
    /// Whether it is where `truth` was at some tick of its life.
    fn is_on_path_of(&self, truth: &Self) -> bool {
        let was_there = |ticks_ago: u32| {
            (0..3).all(|axis| {
                let flown = truth.velocity[axis] * ticks_ago as f32 / RATE as f32;
                (truth.position[axis] - flown - self.position[axis]).abs() < 0.02
            })
        };
        self.velocity == truth.velocity && (0..RATE).any(was_there)
    }
}

/// The share of a client's bullets that the server still has, over all ticks since the first died.
///
/// Each lives a second, and the budget is the default.
pub fn share_alive() -> Result<f64> {
    let schema = Schema::builder().component::<Bullet>().tick_rate(RATE).build()?;
    let (mut world, mut server) = (World::new(&schema), Server::builder(&schema).build()?);
    let conditions = Conditions::new().round_trip(Duration::from_millis(100)).loss(0.02);
    let mut link = Link::new(1, conditions.jitter(Duration::from_millis(10)), 1);
    let (mut client, mut dice) = (Client::new(&schema)?, fastrand::Rng::with_seed(1));
    let (mut flying, mut all_held, mut all_alive) = (VecDeque::new(), 0, 0);
    for tick in 0..SECONDS * RATE {
        let spent = flying.len().saturating_sub((RATE as usize - 1) * FIRED_EACH_TICK);
        flying.drain(..spent).try_for_each(|(entity, _)| world.despawn(entity))?;
        for _ in 0..FIRED_EACH_TICK {
            let [position, velocity] =
                [(); 2].map(|()| [(); 3].map(|()| dice.f32() * 200.0 - 100.0));
            flying.push_back((world.spawn("bullet"), Bullet { position, velocity }));
        }
        for (_, Bullet { position, velocity }) in &mut flying {
            (0..3).for_each(|axis| position[axis] += velocity[axis] / RATE as f32);
        }
        world.set_many::<Bullet, _>(flying.iter().map(|(entity, bullet)| (*entity, bullet)))?;
        let now = Duration::from_secs(tick.into()) / RATE;
        server.update(world.end_tick(), now)?;
        link.exchange(&mut server, &mut client, now);
        client.update(now);
        link.exchange(&mut server, &mut client, now);
        if tick >= RATE {
            let held = client.world().len();
            ensure!(held >= LEAST_HELD, "the client has only {held} bullets at tick {tick}");
            all_held += held;
            for (entity, seen) in client.world().iter::<Bullet>() {
                let Some(truth) = world.get::<Bullet>(entity) else { continue };
                ensure!(seen.is_on_path_of(&truth), "{entity} is {seen:?}, not behind {truth:?}");
                all_alive += 1;
            }
        }
    }
    Ok(all_alive as f64 / all_held as f64)
}
