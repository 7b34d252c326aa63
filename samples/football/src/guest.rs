//! A player's side of a match: it predicts the ball and all four cars.

use std::collections::BTreeMap;
use std::f32::consts::{PI, TAU};
use std::fmt;

use rapier2d::math::Vector;
use retake::{Entity, Result, Schema};
use retake_net::{Client, Request, Step};

use crate::physics::Physics;
use crate::{Body, TICK, rules};

/// A client, with the engine that serves its requests.
pub struct Guest {
    client: Client,
    simulation: Simulation,
    saves: BTreeMap<usize, Physics>,
}

#[derive(Default)]
struct Simulation {
    physics: Physics,
    /// How each body moved and turned in the newest tick, when that was first run.
    motions: BTreeMap<Entity, (Vector, f32)>,
}

impl fmt::Debug for Guest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Guest").field("client", &self.client).finish_non_exhaustive()
    }
}

impl Guest {
    /// Makes a client that has yet to connect.
    pub fn new(schema: &Schema) -> Result<Self> {
        let client = Client::builder(schema)
            // The order of the engine's contacts differs between the ends, and so do its last digits.
            .tolerance("Body", 0.01)
            // Corrections glide at up to 5 cm a tick, so the small ones can afford to be quick.
            .smoothing_speed(3.0)
            .smoothing(2 * TICK)
            .build()?;
        Ok(Self { client, simulation: Simulation::default(), saves: BTreeMap::new() })
    }

    /// The client, to read.
    pub fn client(&self) -> &Client {
        &self.client
    }

    /// The client, to join to a transport, to update and to submit inputs to.
    pub fn client_mut(&mut self) -> &mut Client {
        &mut self.client
    }

    /// Runs the inputs that have been submitted, after a rollback if one is due.
    pub fn predict(&mut self) -> Result<()> {
        let simulation = &mut self.simulation;
        while let Some(request) = self.client.poll_request()? {
            match request {
                Request::Save { slot, .. } => {
                    self.saves.entry(slot).or_default().copy_from(&simulation.physics);
                }
                Request::Restore { slot, world, changed, .. } => {
                    if let Some(slot) = slot {
                        simulation.physics.copy_from(&self.saves[&slot]);
                    }
                    simulation.physics.read(world, changed);
                }
                Request::Step(step) => simulation.step(step)?,
            }
        }
        for entity in self.client.predicted_frame().map_or(&[][..], |frame| frame.teleported()) {
            simulation.motions.remove(entity);
        }
        Ok(())
    }

    /// A body as it is to be drawn: between the last two predicted ticks, with corrections smoothed.
    pub fn drawn(&self, entity: Entity) -> Option<Body> {
        let body: Body = self.client.smoothed(entity)?;
        let (shift, turn) = self.simulation.motions.get(&entity).copied().unwrap_or_default();
        let back = 1.0 - self.client.overstep();
        let position = (Vector::from(body.position) - shift * back).into();
        Some(Body { position, heading: body.heading - turn * back, ..body })
    }

    /// How far the newest predicted tick moved a body. Corrections are no part of that.
    pub fn motion(&self, entity: Entity) -> [f32; 2] {
        self.simulation.motions.get(&entity).map_or([0.0; 2], |(shift, _)| shift.to_array())
    }
}

impl Simulation {
    fn step(&mut self, step: Step<'_>) -> Result<()> {
        let before: Vec<_> = step.world.iter::<Body>().filter(|_| !step.is_rerun).collect();
        let turns = step.turns();
        self.physics.read(step.world, step.changed);
        rules::step(&mut self.physics, step.world, step.tick, &turns)?;
        for (entity, before) in before {
            let after = step.world.get(entity).unwrap_or(before);
            let shift = Vector::from(after.position) - Vector::from(before.position);
            let turn = (after.heading - before.heading + PI).rem_euclid(TAU) - PI;
            self.motions.insert(entity, (shift, turn));
        }
        Ok(())
    }
}
