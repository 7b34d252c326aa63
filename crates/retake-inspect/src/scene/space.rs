//! Takes a game's axes to the page's, which are right-handed with z up.

use retake::Value;
use serde_json::Value as Json;

use crate::outline::vector;

pub(super) type Vector = [f64; 3];
/// x, y, z and w.
pub(super) type Quaternion = [f64; 4];

pub(super) const NO_ROTATION: Quaternion = [0.0, 0.0, 0.0, 1.0];
const AXES: [&str; 3] = ["x", "y", "z"];

pub(super) struct Space {
    up: usize,
    /// The game's axis that becomes the page's y. Its x stays x.
    depth: usize,
    depth_sign: f64,
    left_handed: bool,
    forward: Vector,
}

impl Space {
    pub fn new(view: &Json, flat: bool) -> Self {
        let z_is_up = view["up"].as_str().map_or(flat, |up| up.eq_ignore_ascii_case("z"));
        let left_handed = view["left_handed"] == true;
        let (up, depth) = if z_is_up { (2, 1) } else { (1, 2) };
        let named = view["forward"].as_str().and_then(|name| {
            let (sign, axis) = name.strip_prefix('-').map_or((1.0, name), |axis| (-1.0, axis));
            Some((AXES.iter().position(|each| each.eq_ignore_ascii_case(axis))?, sign))
        });
        let (axis, sign) = named.unwrap_or((if z_is_up { 0 } else { 2 }, 1.0));
        let mut forward = [0.0; 3];
        forward[axis] = sign;
        let depth_sign = if z_is_up == left_handed { -1.0 } else { 1.0 };
        Self { up, depth, depth_sign, left_handed, forward }
    }

    /// Where an entity with no rotation faces, in the game's axes.
    pub fn forward(&self) -> Vector {
        self.forward
    }

    /// The game's x, y and z, in the page's axes.
    pub fn axes(&self) -> [Vector; 3] {
        [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]].map(|axis| self.point(axis))
    }

    /// Reads two or three numbers, in the game's axes. Two lie on the ground, at `height`.
    pub fn read(&self, value: &Value, height: f64) -> Option<Vector> {
        match numbers(value)?[..] {
            [x, y, z] => Some([x, y, z]),
            [x, depth] => {
                let mut point = [x, height, height];
                point[self.depth] = depth;
                Some(point)
            }
            _ => None,
        }
    }

    pub fn point(&self, game: Vector) -> Vector {
        [game[0], game[self.depth] * self.depth_sign, game[self.up]]
    }

    /// For sizes and scales, which have no direction.
    pub fn extent(&self, game: Vector) -> Vector {
        [game[0], game[self.depth], game[self.up]]
    }

    pub fn rotation(&self, [x, y, z, w]: Quaternion) -> Quaternion {
        // A mirror reverses the sense of every turn.
        let [x, y, z] = self.point([x, y, z]).map(|it| if self.left_handed { -it } else { it });
        [x, y, z, w]
    }

    /// A turn about the up axis, in the game's axes.
    pub fn heading(&self, radians: f64) -> Quaternion {
        about(self.up, radians)
    }

    /// The heading that turns forward towards a direction, in the game's axes.
    pub fn facing(&self, direction: Vector) -> Quaternion {
        let angle = |it: Vector| it[(self.up + 2) % 3].atan2(it[(self.up + 1) % 3]);
        self.heading(angle(direction) - angle(self.forward))
    }
}

/// The parts of a vector, or of a short list of numbers.
pub(super) fn numbers(value: &Value) -> Option<Vec<f64>> {
    match value {
        Value::List(items) if items.len() <= 4 => items.iter().map(|it| it.to_f64().ok()).collect(),
        _ => Some(vector(value)?.iter().map(|&part| part.into()).collect()),
    }
}

pub(super) fn about(axis: usize, radians: f64) -> Quaternion {
    let (sin, cos) = (radians / 2.0).sin_cos();
    let mut turn = [0.0, 0.0, 0.0, cos];
    turn[axis] = sin;
    turn
}

/// The rotation that is `b`, then `a`.
pub(super) fn multiply([ax, ay, az, aw]: Quaternion, [bx, by, bz, bw]: Quaternion) -> Quaternion {
    [
        aw * bx + ax * bw + ay * bz - az * by,
        aw * by - ax * bz + ay * bw + az * bx,
        aw * bz + ax * by - ay * bx + az * bw,
        aw * bw - ax * bx - ay * by - az * bz,
    ]
}

pub(super) fn rotate(turn: Quaternion, [x, y, z]: Vector) -> Vector {
    let back = [-turn[0], -turn[1], -turn[2], turn[3]];
    let [x, y, z, _] = multiply(multiply(turn, [x, y, z, 0.0]), back);
    [x, y, z]
}
