//! One tick of the whole match. The server runs it, and each client runs it ahead.

use rapier2d::math::Vector;
use retake::{Result, World};
use retake_net::Turn;

use crate::physics::Physics;
use crate::state::TICK_SECONDS;
use crate::{Ball, Body, Controls};

/// In metres a second, without the boost and with it.
const TOP_SPEEDS: [f32; 2] = [14.0, 22.0];
/// In metres a second squared, likewise.
const ACCELERATIONS: [f32; 2] = [16.0, 26.0];
/// In radians a second, at full lock.
pub(crate) const TURN_RATE: f32 = 2.8;
/// The share of a skid, and of a spin that is not steered, that the tyres take out in a tick.
const GRIP: f32 = 0.2;

pub(crate) fn step(
    physics: &mut Physics,
    world: &mut World,
    tick: u64,
    turns: &[(Turn<'_>, Controls)],
) -> Result<()> {
    for (turn, controls) in turns {
        for car in turn.owned(world) {
            if let Some(body) = world.get(car) {
                world.set(car, &drive(body, *controls))?;
                physics.read(world, &[car]);
            }
        }
    }
    // The server names the tick well ahead, so clients predict this jump too.
    let returning =
        world.iter::<Ball>().find(|(_, ball)| ball.returns.is_some_and(|at| at <= tick));
    if let Some((ball, _)) = returning {
        world.set(ball, &Ball::default())?;
        world.set(ball, &Body::default())?;
        world.teleport(ball)?;
        physics.read(world, &[ball]);
    }
    physics.step(world)
}

fn drive(body: Body, controls: Controls) -> Body {
    // A client may send any number.
    let bounded = |axis: f32| if axis.is_finite() { axis.clamp(-1.0, 1.0) } else { 0.0 };
    let gear = usize::from(controls.boost);
    let (nose, velocity) = (Vector::from_angle(body.heading), Vector::from(body.velocity));
    let (speed, skid) = (velocity.dot(nose), velocity.dot(nose.perp()));
    let most = ACCELERATIONS[gear] * TICK_SECONDS;
    let gain = (bounded(controls.throttle) * TOP_SPEEDS[gear] - speed).clamp(-most, most);
    Body {
        velocity: (nose * (speed + gain) + nose.perp() * skid * (1.0 - GRIP)).into(),
        spin: body.spin + (bounded(controls.steer) * TURN_RATE - body.spin) * GRIP,
        ..body
    }
}
