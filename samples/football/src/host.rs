//! The server's side of a match.

use std::fmt;
use std::time::Duration;

use retake::{Entity, Frame, Result, Schema, Spawn, World};
use retake_net::{Policy, Server};

use crate::physics::Physics;
use crate::pitch::{self, BALL_RADIUS, CAR, HALF_LENGTH, HALF_WIDTH};
use crate::{Ball, Body, Car, Goal, Score, TICK_RATE, rules};

const NAMES: [&str; 4] = ["Amber", "Basalt", "Cobalt", "Dune"];

/// Runs a match of owners 1 and 3 against 2 and 4. A car waits while its player is away.
pub struct Host {
    world: World,
    server: Server,
    physics: Physics,
    ball: Entity,
    scoreboard: Entity,
}

impl fmt::Debug for Host {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Host")
            .field("next_tick", &self.server.next_tick())
            .field("score", &self.score())
            .finish_non_exhaustive()
    }
}

impl Host {
    /// Builds the pitch, with the ball and the four cars.
    pub fn new(schema: &Schema) -> Result<Self> {
        let mut world = World::new(schema);
        let (ball, scoreboard) = (world.spawn("ball"), world.spawn("scoreboard"));
        world.set(ball, &Body::default())?;
        world.set(ball, &Ball::default())?;
        world.set(scoreboard, &Score::default())?;
        for (owner, name) in (1..).zip(NAMES) {
            let car = world.spawn_with(Spawn::new("car").owner(owner))?;
            world.set(car, &pitch::start_of(owner))?;
            world.set(car, &CAR)?;
            world.set(car, &Car { name: name.into(), team: pitch::team_of(owner) })?;
        }
        for (body, block) in pitch::walls() {
            let wall = world.spawn("wall");
            world.set(wall, &body)?;
            world.set(wall, &block)?;
        }
        let mut physics = Physics::default();
        physics.read(&world, &world.entities().map(|info| info.id).collect::<Vec<_>>());

        let shared = Policy::default().shared();
        let server =
            Server::builder(schema).policy("ball", shared).policy("car", shared).build()?;
        Ok(Self { world, server, physics, ball, scoreboard })
    }

    /// The whole truth.
    pub fn world(&self) -> &World {
        &self.world
    }

    /// The server, to join to a transport, or to [`submit`](Server::submit) a bot's input to.
    pub fn server(&mut self) -> &mut Server {
        &mut self.server
    }

    /// The ball, which has the same id on every client.
    pub fn ball(&self) -> Entity {
        self.ball
    }

    /// The goals so far.
    pub fn score(&self) -> Score {
        self.world.get(self.scoreboard).unwrap_or_default()
    }

    /// Runs one tick and queues its messages. The frame is there to be recorded.
    pub fn tick(&mut self, now: Duration) -> Result<Frame<'_>> {
        while self.server.poll_event().is_some() {}
        let (tick, turns) = (self.server.next_tick(), self.server.turns().collect::<Vec<_>>());
        rules::step(&mut self.physics, &mut self.world, tick, &turns)?;
        self.referee(tick)?;
        let frame = self.world.end_tick();
        self.server.update(frame, now)?;
        Ok(frame)
    }

    /// Only the server gives goals, so no client shows one that is taken back.
    fn referee(&mut self, tick: u64) -> Result<()> {
        let [x, y] = self.world.get::<Body>(self.ball).unwrap_or_default().position;
        let is_goal = x.abs() > HALF_LENGTH + BALL_RADIUS;
        // Cars can squeeze the ball through a wall.
        let is_out = y.abs() > HALF_WIDTH + BALL_RADIUS;
        if self.world.get(self.ball) != Some(Ball::default()) || !(is_goal || is_out) {
            return Ok(());
        }
        if !is_out {
            let (team, mut score) = (u8::from(x < 0.0), self.score());
            score.goals[usize::from(team)] += 1;
            self.world.set(self.scoreboard, &score)?;
            self.world.emit_about(self.ball, &Goal { team })?;
        }
        self.world.set(self.ball, &Ball { returns: Some(tick + u64::from(TICK_RATE)) })
    }
}
