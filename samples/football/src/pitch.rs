//! The sizes of things, and how the viewer draws them.

use std::f32::consts::{FRAC_PI_2, FRAC_PI_4, PI, SQRT_2, TAU};

use rapier2d::math::Vector;
use retake::{Recorder, RecorderBuilder, Schema};
use serde_json::json;

use crate::{Block, Body};

pub(crate) const HALF_LENGTH: f32 = 32.0;
pub(crate) const HALF_WIDTH: f32 = 20.0;
pub(crate) const BALL_RADIUS: f32 = 1.0;
pub(crate) const CAR: Block = Block { size: [2.6, 1.6] };
const HALF_GOAL: f32 = 6.0;
const GOAL_DEPTH: f32 = 4.0;
const WALL: f32 = 1.5;
/// How much of each side a corner cuts off, so that the ball does not stick there.
const CORNER: f32 = 5.0;

/// The distance between a car's side and the ball's, which is 0 or less while they touch.
pub fn gap(car: &Body, ball: &Body) -> f32 {
    let offset = Vector::from(ball.position) - Vector::from(car.position);
    let beyond =
        Vector::from_angle(-car.heading).rotate(offset).abs() - Vector::from(CAR.size) / 2.0;
    beyond.max(Vector::ZERO).length() - BALL_RADIUS
}

/// A recorder's settings, with the looks that the viewer should use.
pub fn recorder(schema: &Schema) -> RecorderBuilder {
    let line = |points: &[[f32; 2]]| json!({"points": points, "color": "#8a93a6"});
    let on_circle = |part: u8| (6.0 * Vector::from_angle(TAU * f32::from(part) / 32.0)).to_array();
    let circle: Vec<_> = (0..=32).map(on_circle).collect();
    let goal_line = |x: f32| line(&[[x, -HALF_GOAL], [x, HALF_GOAL]]);
    let halfway = line(&[[0.0, -HALF_WIDTH], [0.0, HALF_WIDTH]]);
    let view = json!({
        "markings": [halfway, line(&circle), goal_line(-HALF_LENGTH), goal_line(HALF_LENGTH)],
        "styles": {
            "ball": {"radius": BALL_RADIUS, "color": "#f2f2f2"},
            "wall": {"color": "#566074"},
        },
    });
    Recorder::builder(schema).meta("view", view)
}

/// The walls around the pitch and behind the goals.
pub(crate) fn walls() -> Vec<(Body, Block)> {
    let wall = |position: [f32; 2], heading: f32, length: f32| {
        (Body { position, heading, ..Body::default() }, Block { size: [length, WALL] })
    };
    let (out, beside_goal) = (WALL / 2.0, HALF_WIDTH - CORNER - HALF_GOAL);
    let mut walls = Vec::new();
    for x in [-1.0, 1.0] {
        walls.push(wall([0.0, x * (HALF_WIDTH + out)], 0.0, 2.0 * (HALF_LENGTH - CORNER)));
        let net = x * (HALF_LENGTH + GOAL_DEPTH + out);
        walls.push(wall([net, 0.0], FRAC_PI_2, 2.0 * (HALF_GOAL + WALL)));
        for y in [-1.0, 1.0] {
            let end = [x * (HALF_LENGTH + out), y * (HALF_GOAL + beside_goal / 2.0)];
            walls.push(wall(end, FRAC_PI_2, beside_goal));
            let post = [x * (HALF_LENGTH + GOAL_DEPTH / 2.0), y * (HALF_GOAL + out)];
            walls.push(wall(post, 0.0, GOAL_DEPTH));
            let inset = CORNER / 2.0 - out / SQRT_2;
            let corner = [x * (HALF_LENGTH - inset), y * (HALF_WIDTH - inset)];
            walls.push(wall(corner, -x * y * FRAC_PI_4, CORNER * SQRT_2 + 0.8 * WALL));
        }
    }
    walls
}

/// Odd owners play for team 0, and even ones for team 1.
pub(crate) fn team_of(owner: u64) -> u8 {
    u8::from(owner.is_multiple_of(2))
}

/// Where a player's car starts, facing the ball.
pub(crate) fn start_of(owner: u64) -> Body {
    let [x, y] = if owner <= 2 { [-18.0, 0.0] } else { [-20.0, 10.0] };
    let (side, turn) = if team_of(owner) == 0 { (1.0, 0.0) } else { (-1.0, PI) };
    let heading = Vector::new(-x, -y).to_angle() + turn;
    Body { position: [side * x, side * y], heading, ..Body::default() }
}
