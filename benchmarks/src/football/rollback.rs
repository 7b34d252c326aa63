//! A client's turn while the server spawns an entity on every tick, which forces a rollback.

use std::time::Duration;

use anyhow::{Result, ensure};
use retake::{Spawn, World};
use retake_football::{Body, Controls, TICK, schema};
use retake_net::sim::{Conditions, Link};
use retake_net::{Client, Server, Turn};

use crate::report::Measurement;
use crate::timing::Times;

const TICKS: usize = 600;
const MAX_JOINING_TICKS: u32 = 3000;

pub fn run() -> Result<Measurement> {
    let mut games = [Game::join(100_000)?, Game::join(100)?];
    let (before, mut times) = (games.each_ref().map(Game::rollbacks), <[Times; 2]>::default());
    // In turns, so that both meet the same noise.
    for _ in 0..TICKS {
        for (game, times) in games.iter_mut().zip(&mut times) {
            let spark = game.world.spawn("spark");
            game.world.set(spark, &Body::default())?;
            game.tick(times)?;
        }
    }
    for (game, before) in games.iter().zip(before) {
        let rollbacks = (game.rollbacks() - before) as usize;
        ensure!(rollbacks > TICKS * 9 / 10, "only {rollbacks} of {TICKS} ticks rolled back");
    }
    let work = "A client's tick with a rollback, among 100,000 still entities";
    Ok(Measurement::new(work, times[0].mean()).share_of("The same among 100", times[1].mean()))
}

struct Game {
    world: World,
    server: Server,
    client: Client,
    link: Link,
    now: Duration,
}

impl Game {
    fn join(still: u32) -> Result<Self> {
        let schema = schema()?;
        let mut world = World::new(&schema);
        world.spawn_with(Spawn::new("car").owner(1))?;
        for place in 0..still {
            let rock = world.spawn("rock");
            world.set(rock, &Body { position: [place as f32, 0.0], ..Body::default() })?;
        }
        let mut game = Self {
            world,
            server: Server::builder(&schema).budget(u32::MAX).build()?,
            client: Client::new(&schema)?,
            link: Link::new(1, Conditions::new().round_trip(Duration::from_millis(100)), 1),
            now: Duration::ZERO,
        };
        while game.client.predicted().len() < game.world.len() {
            ensure!(game.now < TICK * MAX_JOINING_TICKS, "the world did not reach the client");
            game.tick(&mut Times::default())?;
        }
        (0..120).try_for_each(|_| game.tick(&mut Times::default()))?;
        Ok(game)
    }

    fn rollbacks(&self) -> u64 {
        self.client.stats().rollbacks
    }

    /// Times all that the client does, from taking its packets to its predicted frame.
    fn tick(&mut self, times: &mut Times) -> Result<()> {
        let Self { world, server, client, link, now } = self;
        server.turns().try_for_each(|(turn, controls)| drive(world, &turn, controls))?;
        server.update(world.end_tick(), *now)?;
        times.time(|| {
            link.exchange(server, client, *now);
            client.update(*now);
            while client.input_due().is_some() {
                client.submit(&Controls { throttle: 1.0, ..Controls::default() })?;
            }
            client.predict(drive).map(drop)
        })?;
        link.exchange(server, client, *now);
        *now += TICK;
        Ok(())
    }
}

fn drive(world: &mut World, turn: &Turn<'_>, controls: Controls) -> retake::Result<()> {
    for car in turn.owned(world) {
        let mut body: Body = world.get(car).unwrap_or_default();
        body.position[0] += controls.throttle;
        world.set(car, &body)?;
    }
    Ok(())
}
