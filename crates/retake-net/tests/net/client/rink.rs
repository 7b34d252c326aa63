//! A game with one step for the whole world: players' discs push a ball that nobody owns.

use std::collections::BTreeMap;
use std::time::Duration;

use retake::{Entity, Replicate, Schema, Spawn, World};
use retake_net::sim::{Conditions, Link};
use retake_net::{Client, ClientBuilder, Correction, Policy, Result, Server, ServerBuilder, Turn};

use crate::game::TICK;

#[derive(Clone, Copy, Debug, Default, PartialEq, Replicate)]
pub struct Disc {
    #[retake(precision = 0.001, role = "position")]
    pub position: [f32; 2],
    #[retake(precision = 0.001, role = "rotation", blend = "radians")]
    pub heading: f32,
    #[retake(precision = 0.001)]
    pub speed: f32,
    #[retake(audience = "owner")]
    pub pushes: u32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Replicate)]
pub struct Drive {
    #[retake(precision = 0.01)]
    pub speed: f32,
    #[retake(precision = 0.01)]
    pub turn: f32,
    #[retake(audience = "owner")]
    pub plan: u8,
}

pub fn schema() -> Schema {
    let schema = Schema::builder().component::<Disc>().event::<Drive>().event::<Correction>();
    schema.tick_rate(50).build().unwrap()
}

/// Everything moves along x. A car that comes within 1 of a ball gives it twice its own speed.
pub fn step(world: &mut World, _tick: u64, turns: &[(Turn<'_>, Drive)]) -> Result<()> {
    let is_ball = |(entity, _): &(Entity, Disc)| &*world.info(*entity).unwrap().template == "ball";
    let mut balls: Vec<_> = world.iter::<Disc>().filter(is_ball).collect();
    for (turn, drive) in turns {
        for car in turn.owned(world) {
            let mut disc: Disc = world.get(car).unwrap();
            disc.position[0] += drive.speed;
            disc.heading += drive.turn;
            disc.pushes += 1;
            world.set(car, &disc)?;
            for (_, ball) in &mut balls {
                if (ball.position[0] - disc.position[0]).abs() < 1.0 {
                    ball.speed = 2.0 * drive.speed;
                }
            }
        }
    }
    balls.into_iter().try_for_each(|(entity, mut ball)| {
        ball.position[0] += ball.speed;
        ball.speed *= 0.98;
        world.set(entity, &ball)
    })
}

pub struct Skater {
    pub client: Client,
    pub link: Link,
    pub drive: Drive,
    /// The subjects of the corrections that were reported.
    pub corrected: Vec<Entity>,
}

pub struct Rink {
    pub world: World,
    pub server: Server,
    pub ball: Entity,
    pub skaters: BTreeMap<u64, Skater>,
    pub now: Duration,
}

impl Rink {
    /// The ball lies at 0. Balls and cars are shared, and other templates are not.
    pub fn new() -> Self {
        Self::with(|server| server)
    }

    pub fn with(settings: impl FnOnce(ServerBuilder) -> ServerBuilder) -> Self {
        let (schema, shared) = (schema(), Policy::default().shared());
        let server = Server::builder(&schema).policy("ball", shared).policy("car", shared);
        let mut world = World::new(&schema);
        let ball = world.spawn("ball");
        world.set(ball, &Disc::default()).unwrap();
        let server = settings(server).build().unwrap();
        Self { world, server, ball, skaters: BTreeMap::new(), now: Duration::ZERO }
    }

    pub fn spawn(&mut self, spawn: Spawn, x: f32) -> Entity {
        let entity = self.world.spawn_with(spawn).unwrap();
        self.place(entity, x);
        entity
    }

    pub fn place(&mut self, entity: Entity, x: f32) {
        self.world.set(entity, &Disc { position: [x, 0.0], ..Disc::default() }).unwrap();
    }

    pub fn join(&mut self, owner: u64, x: f32, link: Conditions, client: ClientBuilder) -> Entity {
        let car = self.spawn(Spawn::new("car").owner(owner), x);
        let (client, link) = (client.build().unwrap(), Link::new(owner, link, owner));
        let skater = Skater { client, link, drive: Drive::default(), corrected: Vec::new() };
        self.skaters.insert(owner, skater);
        car
    }

    pub fn skater(&mut self, owner: u64) -> &mut Skater {
        self.skaters.get_mut(&owner).unwrap()
    }

    pub fn tick(&mut self) {
        self.tick_with(step, |client| _ = client.predict_world(step).unwrap());
    }

    pub fn run(&mut self, ticks: u32) {
        (0..ticks).for_each(|_| self.tick());
    }

    pub fn tick_with(
        &mut self,
        serve: impl FnOnce(&mut World, u64, &[(Turn<'_>, Drive)]) -> Result<()>,
        mut predict: impl FnMut(&mut Client),
    ) {
        let turns: Vec<_> = self.server.turns().collect();
        serve(&mut self.world, self.server.next_tick(), &turns).unwrap();
        self.server.update(self.world.end_tick(), self.now).unwrap();
        for Skater { client, link, drive, corrected, .. } in self.skaters.values_mut() {
            link.exchange(&mut self.server, client, self.now);
            let events = client.update(self.now).map_or(&[][..], |frame| frame.events());
            let corrections = events.iter().filter(|event| event.get::<Correction>().is_some());
            corrected.extend(corrections.filter_map(|event| event.subject()));
            while client.input_due().is_some() {
                client.submit(drive).unwrap();
            }
            predict(client);
            link.exchange(&mut self.server, client, self.now);
        }
        self.now += TICK;
    }
}
