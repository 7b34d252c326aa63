//! Clients that join a large, still world.

use std::time::Duration;

use anyhow::{Result, ensure};
use retake::World;
use retake_net::sim::{Conditions, Link};
use retake_net::{Client, Server};

use crate::crowd::{self, Body, Crowd};
use crate::timing::Times;

const ENTITIES: usize = 100_000;
const CLIENTS: u64 = 5;
/// By then the server has judged the whole world for each of them.
const TICKS: u32 = 150;

/// The server's longest tick while they join together.
pub fn longest_tick(crowd: &Crowd) -> Result<Duration> {
    let schema = crowd.schema()?;
    let (mut world, mut server) = (World::new(&schema), Server::builder(&schema).build()?);
    let (entities, mut bodies) =
        (crowd::spawn(&mut world, ENTITIES), vec![Body::default(); ENTITIES]);
    crowd.place(&mut bodies, 0);
    world.set_many::<Body, _>(entities.into_iter().zip(&bodies))?;
    server.update(world.end_tick(), Duration::ZERO)?;
    let conditions = Conditions::new().round_trip(Duration::from_millis(100));
    let seat = |owner| Ok((Client::new(&schema)?, Link::new(owner, conditions, owner)));
    let mut seats = (0..CLIENTS).map(seat).collect::<Result<Vec<_>>>()?;
    let mut times = Times::default();
    for tick in 1..=TICKS {
        let now = Duration::from_secs_f64(f64::from(tick) / schema.tick_rate());
        let frame = world.end_tick();
        times.time(|| server.update(frame, now))?;
        for (client, link) in &mut seats {
            link.exchange(&mut server, client, now);
            client.update(now);
            link.exchange(&mut server, client, now);
        }
    }
    let least = seats.iter().map(|(client, _)| client.world().len()).min().unwrap_or(0);
    ensure!(least >= ENTITIES / 5, "a client has only {least} entities");
    Ok(times.percentile(100))
}
