//! Tells which axis is up, which a BVH file does not say.

use super::motion::Motion;
use super::skeleton::Joint;

const Y: usize = 1;
const Z: usize = 2;
/// How many poses are looked at.
const POSES: usize = 31;

type Point = [f64; 3];

/// A joint in the world.
#[derive(Clone, Copy)]
struct Placement {
    origin: Point,
    axes: [Point; 3],
}

/// How a pose lies along one axis.
struct Reach {
    root: f64,
    least: f64,
    length: f64,
}

/// Whether the figure stands along z, and not along y as most do.
///
/// The axis along which it rests on a floor at 0 is up, which serves animals and people who lie
/// down. If that does not decide, the axis along which it is longer is.
pub(super) fn z_is_up(joints: &[Joint], motion: &Motion) -> bool {
    let every = (motion.frames().len() / POSES).max(1);
    let mut frames: Vec<&[f64]> = motion.frames().step_by(every).collect();
    if frames.is_empty() {
        frames.push(&[]);
    }
    let poses: Vec<[Reach; 3]> = frames.iter().map(|frame| reach(joints, frame)).collect();
    let median = |axis: usize, measure: fn(&Reach) -> f64| {
        let mut all: Vec<f64> = poses.iter().map(|pose| measure(&pose[axis])).collect();
        *all.select_nth_unstable_by(poses.len() / 2, f64::total_cmp).1
    };
    let rests = |axis| median(axis, |it| it.least.abs()) < 0.25 * median(axis, |it| it.root);
    let [along_y, along_z] = [Y, Z].map(|axis| median(axis, |it| it.length));
    match (rests(Y), rests(Z)) {
        (true, false) => false,
        (false, true) => along_z > 0.5 * along_y,
        _ => along_z > along_y,
    }
}

fn reach(joints: &[Joint], frame: &[f64]) -> [Reach; 3] {
    let mut numbers = frame.iter().copied();
    let mut placed: Vec<Placement> = Vec::with_capacity(joints.len());
    let mut points = Vec::new();
    for joint in joints {
        let parent = joint.parent.map_or(Placement::WORLD, |parent| placed[parent]);
        let (mut own, mut offset) = (parent, joint.offset.unwrap_or_default());
        for (channel, number) in joint.channels.iter().zip(&mut numbers) {
            if channel.is_rotation() {
                own.turn(channel.axis(), number);
            } else if channel.is_position() {
                offset[channel.axis()] = number;
            }
        }
        own.origin = parent.place(offset);
        points.push(own.origin);
        points.extend(joint.end_sites.iter().map(|&tip| own.place(tip)));
        placed.push(own);
    }
    std::array::from_fn(|axis| {
        let along = || points.iter().map(|point| point[axis]);
        let least = along().fold(f64::INFINITY, f64::min);
        let length = along().fold(least, f64::max) - least;
        Reach { root: points[0][axis], least, length }
    })
}

impl Placement {
    const WORLD: Self =
        Self { origin: [0.0; 3], axes: [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]] };

    fn place(&self, local: Point) -> Point {
        std::array::from_fn(|part| {
            self.origin[part] + (0..3).map(|axis| self.axes[axis][part] * local[axis]).sum::<f64>()
        })
    }

    /// Turns it about one of its own axes.
    fn turn(&mut self, axis: usize, degrees: f64) {
        let (sin, cos) = degrees.to_radians().sin_cos();
        let [first, second] = [(axis + 1) % 3, (axis + 2) % 3];
        let [a, b] = [self.axes[first], self.axes[second]];
        self.axes[first] = std::array::from_fn(|part| a[part] * cos + b[part] * sin);
        self.axes[second] = std::array::from_fn(|part| b[part] * cos - a[part] * sin);
    }
}
