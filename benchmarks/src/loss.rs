//! What a client gets through a link that loses packets at random, beside one that loses none.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use retake::{Replicate, Schema, World};
use retake_net::sim::{Conditions, Link};
use retake_net::{Client, Server};

use crate::report::{Amount, Measurement};

const LOSS: f64 = 0.15;
const RATE: u32 = 60;
/// Together they change by several times the default budget.
const ENTITIES: usize = 400;
const NOISE_BYTES: usize = 32;
const WARM_UP_SECONDS: u32 = 5;
const MEASURED_SECONDS: u32 = 30;
const SEEDS: u64 = 3;

/// New on every tick, and as long on the wire as it is here.
#[derive(Default, PartialEq, Replicate)]
struct Load {
    tick: u32,
    noise: Vec<u8>,
}

/// Bytes over the measured time.
#[derive(Default)]
struct Traffic {
    sent: u64,
    /// The noise that the client showed, each value once.
    delivered: u64,
}

pub fn run() -> Result<Vec<Measurement>> {
    let (clean, lossy) = (traffic(0.0)?, traffic(LOSS)?);
    let share = |lossy: u64, clean: u64| Amount::Share(lossy as f64 / clean as f64);
    Ok(vec![
        Measurement::new(
            "State delivered at 15% random loss, over that at none",
            share(lossy.delivered, clean.delivered),
        )
        .at_least(0.7, 0.9),
        Measurement::new(
            "Bytes sent at 15% random loss, over those at none",
            share(lossy.sent, clean.sent),
        ),
    ])
}

fn traffic(loss: f64) -> Result<Traffic> {
    let mut traffic = Traffic::default();
    for seed in 0..SEEDS {
        play(loss, seed, &mut traffic)?;
    }
    // A link that was never full would say nothing of the budget.
    let offered = ENTITIES * NOISE_BYTES * (RATE * MEASURED_SECONDS) as usize * SEEDS as usize;
    ensure!(traffic.delivered < offered as u64 / 2, "the budget had room for most of the changes");
    Ok(traffic)
}

fn play(loss: f64, seed: u64, traffic: &mut Traffic) -> Result<()> {
    let schema = Schema::builder().component::<Load>().tick_rate(RATE).build()?;
    let (mut world, mut server) = (World::new(&schema), Server::builder(&schema).build()?);
    let conditions = Conditions::new().round_trip(Duration::from_millis(100)).loss(loss);
    let mut link = Link::new(1, conditions.jitter(Duration::from_millis(10)), seed);
    let mut client = Client::new(&schema)?;
    let entities: Vec<_> = (0..ENTITIES).map(|_| world.spawn("crate")).collect();
    let (mut newest, mut sent) = (vec![None; ENTITIES], 0);
    for tick in 0..(WARM_UP_SECONDS + MEASURED_SECONDS) * RATE {
        for (index, &entity) in entities.iter().enumerate() {
            world.set(entity, &Load::at(index, tick))?;
        }
        let now = Duration::from_secs(tick.into()) / RATE;
        server.update(world.end_tick(), now)?;
        link.exchange(&mut server, &mut client, now);
        client.update(now);
        link.exchange(&mut server, &mut client, now);
        let mut delivered = 0;
        for (index, &entity) in entities.iter().enumerate() {
            if let Some(load) = client.world().get::<Load>(entity)
                && newest[index].replace(load.tick) != Some(load.tick)
            {
                ensure!(load == Load::at(index, load.tick), "{entity} is wrong at tick {tick}");
                delivered += NOISE_BYTES as u64;
            }
        }
        let sent_before = sent;
        sent = server.stats(1).context("the client was dropped")?.bytes;
        if tick >= WARM_UP_SECONDS * RATE {
            traffic.sent += sent - sent_before;
            traffic.delivered += delivered;
        }
    }
    Ok(())
}

impl Load {
    fn at(index: usize, tick: u32) -> Self {
        let mut noise = vec![0; NOISE_BYTES];
        fastrand::Rng::with_seed(u64::from(tick) << 32 | index as u64).fill(&mut noise);
        Self { tick, noise }
    }
}
