//! A player that chases the ball, with a person's reactions and unsteady hands.

use rapier2d::math::Vector;
use retake::World;

use crate::pitch::{self, HALF_LENGTH};
use crate::rules::TURN_RATE;
use crate::state::TICK_SECONDS;
use crate::{Ball, Body, Controls};

/// Decides every 80 to 200 ms. Owners 1 and 2 tap keys, and the others move a stick on every tick.
#[derive(Clone, Debug)]
pub struct Bot {
    owner: u64,
    dice: fastrand::Rng,
    /// The ticks until it decides again.
    wait: u32,
    /// The radians that it still means to turn by.
    turn: f32,
    /// The decisions in a row at which it was hardly moving.
    stalls: u32,
    controls: Controls,
}

impl Bot {
    /// The same seed gives the same choices.
    pub fn new(owner: u64, seed: u64) -> Self {
        let dice = fastrand::Rng::with_seed(seed);
        Self { owner, dice, wait: 0, turn: 0.0, stalls: 0, controls: Controls::default() }
    }

    /// The next tick's input, given the world as this player has it.
    pub fn think(&mut self, world: &World) -> Controls {
        let car = world.owned_by(self.owner).find_map(|car| world.get::<Body>(car));
        let ball = world.iter::<Ball>().find_map(|(ball, _)| world.get::<Body>(ball));
        let Some((car, ball)) = car.zip(ball) else { return Controls::default() };
        match self.wait.checked_sub(1) {
            Some(wait) => self.wait = wait,
            None => self.decide(&car, &ball),
        }
        let steer = self.controls.steer;
        self.controls.steer = match self.owner {
            ..=2 if self.turn.abs() < 0.06 => 0.0,
            ..=2 => self.turn.signum(),
            _ => steer + 0.5 * ((5.0 * self.turn).clamp(-1.0, 1.0) - steer) + self.spread(0.04),
        };
        self.turn -= self.controls.steer * TURN_RATE * TICK_SECONDS;
        self.controls
    }

    fn decide(&mut self, car: &Body, ball: &Body) {
        self.wait = self.dice.u32(4..12);
        let (place, nose) = (Vector::from(car.position), Vector::from_angle(car.heading));
        let distance = place.distance(ball.position.into());
        let lead = (distance / 25.0).min(0.5);
        let ball = Vector::from(ball.position) + Vector::from(ball.velocity) * lead;
        let goal = if pitch::team_of(self.owner) == 0 { HALF_LENGTH } else { -HALF_LENGTH };
        let behind = (ball - Vector::new(goal, 0.0)).normalize_or_zero();
        let way = ball + behind * (0.35 * distance).min(6.0) - place;
        self.turn = nose.perp_dot(way).atan2(nose.dot(way)) + self.spread(0.08);

        let is_stalled = Vector::from(car.velocity).length() < 1.5;
        self.stalls = if is_stalled { self.stalls + 1 } else { 0 };
        self.controls.boost = self.turn.abs() < 0.35 && self.dice.f32() < 0.7;
        self.controls.throttle = if self.turn.abs() > 1.0 && distance < 12.0 { 0.4 } else { 1.0 };
        if self.stalls > 3 {
            (self.controls.throttle, self.stalls) = (-1.0, 0);
            self.wait += 20;
        }
    }

    fn spread(&mut self, most: f32) -> f32 {
        most * (2.0 * self.dice.f32() - 1.0)
    }
}
