//! Plane geometry. It uses no sine or cosine, whose last bits differ between platforms.

pub type Point = [f32; 2];

pub fn along(from: Point, direction: Point, distance: f32) -> Point {
    [from[0] + direction[0] * distance, from[1] + direction[1] * distance]
}

pub fn between(from: Point, to: Point) -> Point {
    along(to, from, -1.0)
}

pub fn dot(a: Point, b: Point) -> f32 {
    a[0] * b[0] + a[1] * b[1]
}

pub fn length(vector: Point) -> f32 {
    dot(vector, vector).sqrt()
}

pub fn distance(a: Point, b: Point) -> f32 {
    length(between(a, b))
}

/// The direction of a vector, unless it has none.
pub fn unit(vector: Point) -> Option<Point> {
    let length = length(vector);
    (length > 1e-3 && length.is_finite()).then(|| vector.map(|part| part / length))
}

/// A half-line, whose direction has a length of 1.
#[derive(Clone, Copy)]
pub struct Ray {
    pub from: Point,
    pub direction: Point,
}

impl Ray {
    /// How far it goes before it touches a circle.
    pub fn to_circle(self, centre: Point, radius: f32) -> Option<f32> {
        let offset = between(self.from, centre);
        let nearest = dot(offset, self.direction);
        let half_chord = (radius * radius - dot(offset, offset) + nearest * nearest).sqrt();
        (nearest + half_chord >= 0.0).then(|| (nearest - half_chord).max(0.0))
    }

    /// How far it goes before it touches a rectangle.
    pub fn to_rectangle(self, rectangle: Rectangle) -> Option<f32> {
        let mut enters = 0.0;
        let mut leaves = f32::INFINITY;
        for axis in 0..2 {
            let offset = rectangle.centre[axis] - self.from[axis];
            let half = rectangle.size[axis] / 2.0;
            let [a, b] = [offset - half, offset + half].map(|edge| edge / self.direction[axis]);
            enters = a.min(b).max(enters);
            leaves = a.max(b).min(leaves);
        }
        (enters <= leaves && enters.is_finite()).then_some(enters)
    }
}

#[derive(Clone, Copy)]
pub struct Rectangle {
    pub centre: Point,
    pub size: Point,
}

impl Rectangle {
    /// Moves a circle just out of it, if they overlap.
    pub fn push_out(self, centre: Point, radius: f32) -> Point {
        let nearest = [0, 1].map(|axis| {
            let half = self.size[axis] / 2.0;
            centre[axis].clamp(self.centre[axis] - half, self.centre[axis] + half)
        });
        match unit(between(nearest, centre)) {
            Some(away) if distance(nearest, centre) < radius => along(nearest, away, radius),
            _ => centre,
        }
    }
}
