//! An engine with state of its own serves a client's requests.

use std::collections::{BTreeMap, BTreeSet};

use retake::{Entity, Spawn, World};
use retake_net::{Client, Request, Result, Turn};

use super::rink::*;
use crate::game::lag;

/// Cars gather speed while they are driven, which the world does not show, and stop at walls.
#[derive(Clone, Default)]
struct Engine {
    places: BTreeMap<Entity, f32>,
    run_ups: BTreeMap<Entity, u32>,
    walls: BTreeSet<Entity>,
}

impl Engine {
    fn read(&mut self, world: &World, changed: &[Entity]) {
        for &entity in changed {
            let Some(disc) = world.get::<Disc>(entity) else {
                self.places.remove(&entity);
                self.walls.remove(&entity);
                continue;
            };
            self.places.insert(entity, disc.position[0]);
            self.walls.extend((&*world.info(entity).unwrap().template == "wall").then_some(entity));
        }
    }

    fn step(&mut self, world: &mut World, turns: &[(Turn<'_>, Drive)]) -> Result<()> {
        let limit = self.walls.iter().map(|wall| self.places[wall]).fold(f32::MAX, f32::min);
        for (turn, drive) in turns {
            for car in turn.owned(world) {
                let run_up = self.run_ups.entry(car).or_default();
                *run_up = if drive.speed > 0.0 { *run_up + 1 } else { 0 };
                let x = (self.places[&car] + *run_up as f32 / 8.0).min(limit);
                self.places.insert(car, x);
                world.set(car, &Disc { position: [x, 0.0], ..Disc::default() })?;
            }
        }
        Ok(())
    }
}

#[derive(Default)]
struct Host {
    server: Engine,
    client: Engine,
    saves: BTreeMap<usize, (u64, Engine)>,
    ignores_saves: bool,
    /// The ticks that were run for the first time.
    fresh: Vec<u64>,
}

impl Host {
    fn run(&mut self, rink: &mut Rink, ticks: u32) {
        for _ in 0..ticks {
            let mut server = std::mem::take(&mut self.server);
            let known = rink.world.entities().map(|info| info.id).chain(server.walls.clone());
            server.read(&rink.world, &known.collect::<Vec<_>>());
            rink.tick_with(
                |world, _, turns| server.step(world, turns),
                |client| self.serve(client),
            );
            self.server = server;
        }
    }

    fn check(&self, world: &World) {
        let shown = world.iter::<Disc>().map(|(entity, disc)| (entity, disc.position[0]));
        if !self.ignores_saves {
            assert_eq!(self.client.places, shown.collect(), "the engine is told of every change");
        }
    }

    fn serve(&mut self, client: &mut Client) {
        while let Some(request) = client.poll_request().unwrap() {
            match request {
                Request::Save { slot, tick, .. } => {
                    self.saves.insert(slot, (tick, self.client.clone()));
                }
                Request::Restore { slot, tick, world, changed, .. } => {
                    if let Some(slot) = slot.filter(|_| !self.ignores_saves) {
                        assert_eq!(self.saves[&slot].0, tick);
                        self.client = self.saves[&slot].1.clone();
                    }
                    self.client.read(world, changed);
                    self.check(world);
                }
                Request::Step(step) => {
                    self.fresh.extend((!step.is_rerun).then_some(step.tick));
                    self.client.read(step.world, step.changed);
                    self.check(step.world);
                    let turns = step.turns();
                    self.client.step(step.world, &turns).unwrap();
                }
            }
        }
    }
}

#[test]
fn hidden_state_comes_back_from_its_save() {
    let corrections = [false, true].map(|ignores_saves| {
        let (mut rink, mut host) = (Rink::new(), Host { ignores_saves, ..Host::default() });
        rink.join(1, 5.0, lag(100), Client::builder(&schema()).always_roll_back(true));
        host.run(&mut rink, 100);
        rink.skater(1).drive.speed = 1.0;
        host.run(&mut rink, 100);
        assert!(host.saves.len() < 16, "{} slots", host.saves.len());
        assert!(host.fresh[10..].is_sorted_by(|a, b| a + 1 == *b), "{:?}", host.fresh);
        rink.skater(1).client.stats().corrections
    });
    assert!(corrections[0] == 0 && corrections[1] > 50, "{corrections:?}");
}

#[test]
fn an_engine_is_told_of_all_that_comes_moves_and_goes() {
    let (mut rink, mut host) = (Rink::new(), Host::default());
    let car = rink.join(1, 5.0, lag(100).loss(0.1), Client::builder(&schema()));
    let (mut dice, mut walls) = (fastrand::Rng::with_seed(1), Vec::new());
    for _ in 0..600 {
        let x = 50.0 + dice.u8(..) as f32;
        rink.skater(1).drive.speed = f32::from(dice.u8(..10) > 0);
        match (dice.u8(..16), walls.last()) {
            (0, _) => walls.push(rink.spawn(Spawn::new("wall"), x)),
            (1, Some(_)) => rink.world.despawn(walls.remove(0)).unwrap(),
            (2..8, Some(&wall)) => {
                rink.world.set(wall, &Disc { position: [x, 0.0], ..Disc::default() }).unwrap();
            }
            _ => {}
        }
        host.run(&mut rink, 1);
    }
    rink.skater(1).drive.speed = 0.0;
    host.run(&mut rink, 50);
    assert!(rink.skater(1).corrected.contains(&car));
    assert_eq!(host.client.places, host.server.places);
}
