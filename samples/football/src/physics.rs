//! Keeps `rapier` in line with a world. Its contacts are state that no component holds.

use std::collections::BTreeMap;

use rapier2d::prelude::{
    ColliderBuilder, PhysicsWorld, Pose, RigidBodyBuilder, RigidBodyHandle, Vector,
};
use retake::{Entity, Result, World};

use crate::pitch::BALL_RADIUS;
use crate::state::TICK_SECONDS;
use crate::{Block, Body, Car};

pub(crate) struct Physics {
    engine: PhysicsWorld,
    handles: BTreeMap<Entity, RigidBodyHandle>,
}

impl Default for Physics {
    fn default() -> Self {
        let mut engine = PhysicsWorld { gravity: Vector::ZERO, ..PhysicsWorld::default() };
        engine.integration_parameters.dt = TICK_SECONDS;
        Self { engine, handles: BTreeMap::new() }
    }
}

impl Physics {
    /// Takes on another's state. The pipelines are only scratch space, and a match has no joints.
    pub fn copy_from(&mut self, other: &Self) {
        let (to, from) = (&mut self.engine, &other.engine);
        to.islands.clone_from(&from.islands);
        to.broad_phase.clone_from(&from.broad_phase);
        to.narrow_phase.clone_from(&from.narrow_phase);
        to.bodies.clone_from(&from.bodies);
        to.colliders.clone_from(&from.colliders);
        to.ccd_solver.clone_from(&from.ccd_solver);
        self.handles.clone_from(&other.handles);
    }

    /// Adds, moves or removes the entities' bodies, by what the world holds.
    pub fn read(&mut self, world: &World, entities: &[Entity]) {
        for &entity in entities {
            let Some(body) = world.get::<Body>(entity) else {
                if let Some(handle) = self.handles.remove(&entity) {
                    self.engine.remove_body(handle);
                }
                continue;
            };
            let pose = Pose::new(body.position.into(), body.heading);
            let handle = *self.handles.entry(entity).or_insert_with(|| {
                let (rigid_body, collider) = describe(world, entity);
                self.engine.insert(rigid_body.pose(pose).can_sleep(false), collider).0
            });
            let rigid_body = &mut self.engine.bodies[handle];
            rigid_body.set_position(pose, true);
            rigid_body.set_linvel(body.velocity.into(), true);
            rigid_body.set_angvel(body.spin, true);
        }
    }

    /// Runs one tick, and writes what moves to the world.
    pub fn step(&mut self, world: &mut World) -> Result<()> {
        self.engine.step();
        let mut moving = Vec::new();
        for (&entity, &handle) in &self.handles {
            let rigid_body = &self.engine.bodies[handle];
            if rigid_body.is_dynamic() {
                let body = Body {
                    position: rigid_body.translation().into(),
                    heading: rigid_body.rotation().angle(),
                    velocity: rigid_body.linvel().into(),
                    spin: rigid_body.angvel(),
                };
                world.set(entity, &body)?;
                moving.push(entity);
            }
        }
        // A corrected client starts from the world's rounded numbers, so both ends go on from them.
        self.read(world, &moving);
        Ok(())
    }
}

fn describe(world: &World, entity: Entity) -> (RigidBodyBuilder, ColliderBuilder) {
    // Contacts are sought a tick's travel ahead, or a fast car would sink into the ball first.
    let moving = RigidBodyBuilder::dynamic().soft_ccd_prediction(1.0);
    let Some(Block { size: [length, width] }) = world.get(entity) else {
        let ball = moving.linear_damping(0.5).angular_damping(1.0);
        return (ball, ColliderBuilder::ball(BALL_RADIUS).mass(30.0).restitution(0.9));
    };
    let block = ColliderBuilder::cuboid(length / 2.0, width / 2.0).friction(0.1).restitution(0.3);
    match world.get::<Car>(entity) {
        Some(_) => (moving, block.mass(180.0)),
        None => (RigidBodyBuilder::fixed(), block),
    }
}
