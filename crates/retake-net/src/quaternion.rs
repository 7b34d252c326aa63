//! The little arithmetic on rotations that poses and smoothing need.
//!
//! Rules choose targets by poses, so the trigonometry is `libm`'s, which is the same on every platform.

/// The parts x, y, z and w.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Quaternion(pub [f32; 4]);

impl Quaternion {
    pub const IDENTITY: Self = Self([0.0, 0.0, 0.0, 1.0]);

    /// The turn about a vector, by its length in radians.
    pub fn from_vector(vector: [f32; 3]) -> Self {
        let angle = length(&vector);
        if angle == 0.0 {
            return Self::IDENTITY;
        }
        let (sin, cos) = libm::sincosf(angle / 2.0);
        let [x, y, z] = vector.map(|part| part / angle * sin);
        Self([x, y, z, cos])
    }

    /// The same turn as a vector, the short way round.
    pub fn to_vector(self) -> [f32; 3] {
        let [x, y, z, w] = self.0;
        let sin = length(&[x, y, z]);
        if sin == 0.0 {
            return [0.0; 3];
        }
        let angle = 2.0 * libm::atan2f(sin, w.abs()).copysign(w);
        [x, y, z].map(|part| part / sin * angle)
    }

    pub fn inverse(self) -> Self {
        let [x, y, z, w] = self.0;
        Self([-x, -y, -z, w])
    }

    /// The turn `first`, and then this one.
    pub fn after(self, first: Self) -> Self {
        let ([ax, ay, az, aw], [bx, by, bz, bw]) = (self.0, first.0);
        Self([
            aw * bx + ax * bw + ay * bz - az * by,
            aw * by - ax * bz + ay * bw + az * bx,
            aw * bz + ax * by - ay * bx + az * bw,
            aw * bw - ax * bx - ay * by - az * bz,
        ])
    }

    /// The axes after the turn. Rounding may have left it a little off unit length.
    pub fn axes(self) -> Option<[[f32; 3]; 3]> {
        let [x, y, z, w] = self.0;
        let twice = 2.0 / (x * x + y * y + z * z + w * w);
        twice.is_finite().then_some([
            [1.0 - twice * (y * y + z * z), twice * (x * y + z * w), twice * (x * z - y * w)],
            [twice * (x * y - z * w), 1.0 - twice * (x * x + z * z), twice * (y * z + x * w)],
            [twice * (x * z + y * w), twice * (y * z - x * w), 1.0 - twice * (x * x + y * y)],
        ])
    }
}

pub(crate) fn length(parts: &[f32]) -> f32 {
    parts.iter().map(|part| part * part).sum::<f32>().sqrt()
}
