//! The same effects under Retake and written by hand. It uses only what version 0.1.0 had.

use std::collections::BTreeMap;
use std::time::Instant;

use anyhow::{Result, ensure};
use retake::{Entity, Schema, World};
use retake_abilities::{Rulebook, Turn, attribute};
use serde::{Deserialize, Serialize};

const ACTORS: u64 = 1000;
/// The actors get their effects over these ticks, so that their periods fall evenly.
const WARM_UP: u64 = 60;
const TICKS: u64 = 300;

const EFFECTS: [&str; 5] = ["poison", "renewal", "might", "swiftness", "slow"];
const RULES: &str = r#"
tags = ["slowed"]

[attributes]
health = { base = 1000, min = 0 }
mana = { base = 0, min = 0, max = 500 }
attack = { base = 50 }
speed = { base = 8 }

[effects]
poison = { duration = 60, period = 0.5, modifiers = [{ attribute = "health", add = -3 }] }
renewal = { duration = "endless", period = 1, modifiers = [{ attribute = "mana", add = 2 }] }
might = { duration = 60, modifiers = [{ attribute = "attack", add = 10 }] }
swiftness = { duration = "endless", modifiers = [{ attribute = "speed", add_percent = 50 }] }
slow = { duration = 60, grants_tags = ["slowed"], modifiers = [{ attribute = "speed", multiply = 0.5 }] }

[abilities]
dash = { cooldown = 5 }
strike = { cooldown = 1 }
"#;

/// An actor whose state is kept as bytes between ticks, as a game that rolls back keeps it.
#[derive(Serialize, Deserialize)]
struct Actor {
    /// The base and the current value.
    attributes: BTreeMap<String, (f64, f64)>,
    effects: Vec<ActiveEffect>,
    ready_at: BTreeMap<String, u64>,
}

#[derive(Serialize, Deserialize)]
struct ActiveEffect {
    name: String,
    attribute: String,
    add: f64,
    factor: f64,
    ends: u64,
    /// Its length, and when it is next due.
    period: Option<(u64, u64)>,
}

impl Actor {
    fn new(now: u64) -> Self {
        let effect =
            |place: usize, attribute: &str, add, factor, period: Option<u64>| ActiveEffect {
                name: EFFECTS[place].into(),
                attribute: attribute.into(),
                add,
                factor,
                ends: now + 3600,
                period: period.map(|period| (period, now + period)),
            };
        let bases = [("health", 1000.0), ("mana", 0.0), ("attack", 50.0), ("speed", 8.0)];
        let mut actor = Self {
            attributes: bases.map(|(name, base)| (name.to_owned(), (base, base))).into(),
            effects: vec![
                effect(0, "health", -3.0, 1.0, Some(30)),
                effect(1, "mana", 2.0, 1.0, Some(60)),
                effect(2, "attack", 10.0, 1.0, None),
                effect(3, "speed", 0.0, 1.5, None),
                effect(4, "speed", 0.0, 0.5, None),
            ],
            ready_at: [("dash".into(), 0), ("strike".into(), 0)].into(),
        };
        actor.tick(now);
        actor
    }

    fn tick(&mut self, now: u64) {
        self.effects.retain(|effect| effect.ends > now);
        for (name, (base, current)) in &mut self.attributes {
            let (mut add, mut factor) = (0.0, 1.0);
            for effect in self.effects.iter_mut().filter(|effect| effect.attribute == *name) {
                match &mut effect.period {
                    Some((length, due)) if *due <= now => {
                        *due += *length;
                        *base += effect.add;
                    }
                    Some(_) => {}
                    None => (add, factor) = (add + effect.add, factor * effect.factor),
                }
            }
            *current = (*base + add) * factor;
        }
    }
}

/// The seconds that a tick takes, at the median: under Retake, and by hand. They take turns.
pub fn measure() -> Result<[f64; 2]> {
    let rules = Rulebook::builder().toml("rules.toml", RULES).build()?;
    let mut world = World::new(&rules.describe(Schema::builder().tick_rate(60)).build()?);
    let (mut entities, mut saved) = (Vec::<Entity>::new(), Vec::<Vec<u8>>::new());
    let mut times = [Vec::new(), Vec::new()];
    for tick in 0..WARM_UP + TICKS {
        while (entities.len() as u64) < ACTORS.min(ACTORS * (tick + 1) / WARM_UP) {
            let entity = world.spawn("actor");
            let mut run = rules.run(&mut world, Turn::authority(tick));
            for name in ["health", "mana", "attack", "speed"] {
                run.add_attribute(entity, name)?;
            }
            ["dash", "strike"].into_iter().try_for_each(|name| run.grant(entity, name))?;
            EFFECTS
                .into_iter()
                .try_for_each(|name| run.apply(entity, name, None, &[]).map(drop))?;
            entities.push(entity);
            saved.push(postcard::to_stdvec(&Actor::new(tick))?);
        }

        let start = Instant::now();
        let mut run = rules.run(&mut world, Turn::authority(tick));
        run.actors().into_iter().try_for_each(|actor| run.tick(actor, &[]))?;
        world.end_tick();
        times[0].push(start.elapsed());

        let start = Instant::now();
        for bytes in &mut saved {
            let mut actor: Actor = postcard::from_bytes(bytes)?;
            actor.tick(tick);
            *bytes = postcard::to_stdvec(&actor)?;
        }
        times[1].push(start.elapsed());
    }
    for (&entity, bytes) in entities.iter().zip(&saved) {
        for (name, (_, expected)) in postcard::from_bytes::<Actor>(bytes)?.attributes {
            let found = attribute(&world, entity, &name).map(|value| value.current);
            ensure!(found == Some(expected), "{name} of {entity} is {found:?}, and not {expected}");
        }
    }
    Ok(times.map(|mut times| {
        let measured = &mut times[WARM_UP as usize..];
        measured.sort_unstable();
        measured[measured.len() / 2].as_secs_f64()
    }))
}
