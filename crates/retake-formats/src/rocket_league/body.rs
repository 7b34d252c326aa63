//! Rigid bodies, whose encoding has changed twice.

use std::f64::consts::PI;

use boxcars::{Quaternion, RigidBody};
use retake::{Field, Type, Value};

use super::actors::Actors;
use super::convert::{Convert, Values, rescale};
use super::version::Version;

/// The steps that a version sends a body in.
struct Steps {
    /// In centimetres.
    position: f64,
    /// In centimetres a second.
    velocity: f64,
    /// In radians a second.
    angular_velocity: f64,
    /// Whether the rotation is three 16-bit angles, not three 18-bit parts of a quaternion.
    euler: bool,
}

impl Steps {
    fn of(Version(version): Version) -> Self {
        let (position, velocity, angular_velocity) =
            if version < 5 { (1.0, 0.1, 0.001) } else { (0.01, 0.01, 0.0001) };
        Self { position, velocity, angular_velocity, euler: version < 7 }
    }
}

impl Convert for RigidBody {
    fn field(version: Version) -> Field {
        Type::Struct(Self::fields(version)).into()
    }

    fn value(&self, actors: &Actors) -> Value {
        Value::Struct(self.values(actors))
    }

    fn fields(version: Version) -> Vec<Field> {
        let steps = Steps::of(version);
        let vector = |name, step| Field::new(name, Type::Vec3).precision(step);
        // The source moves a quaternion's parts by 0.000048 or 0.0000054 a step.
        let rotation = if steps.euler { 0.00002 } else { 0.000005 };
        vec![
            vector("position", steps.position).role("position"),
            vector("velocity", steps.velocity).rate_of("position"),
            Field::new("rotation", Type::Quat).precision(rotation).role("rotation"),
            vector("angular_velocity", steps.angular_velocity).rate_of("rotation"),
            Field::new("sleeping", Type::Bool),
        ]
    }

    fn values(&self, actors: &Actors) -> Values {
        let steps = Steps::of(actors.version());
        // A sleeping body is sent without its rates.
        let rate = |rate: Option<_>, step| rate.map_or([0.0; 3].into(), |it| rescale(it, step));
        let rotation = if steps.euler { from_euler(self.rotation) } else { parts(self.rotation) };
        vec![
            ("position".into(), rescale(self.location, steps.position)),
            ("velocity".into(), rate(self.linear_velocity, steps.velocity)),
            ("rotation".into(), Value::Quat(rotation)),
            ("angular_velocity".into(), rate(self.angular_velocity, steps.angular_velocity)),
            ("sleeping".into(), self.sleeping.into()),
        ]
    }
}

/// boxcars gives NaN for the part that is not sent when the other three are too long already.
fn parts(Quaternion { x, y, z, w }: Quaternion) -> [f32; 4] {
    [x, y, z, w].map(|part| if part.is_nan() { 0.0 } else { part })
}

/// Converts Unreal's pitch, yaw and roll, which boxcars gives as `(sent - 32768) / 32767`.
///
/// The rotation is a roll about -x, a pitch about -y, then a yaw about z. That agrees with the
/// angular velocity, and with the quaternions of later versions.
fn from_euler(angles: Quaternion) -> [f32; 4] {
    let half = |part: f32| {
        let sent = (f64::from(part) * 32767.0).round() + 32768.0;
        // Signed, so that a car rocking about level does not flip the quaternion's sign.
        let signed = if sent < 32768.0 { sent } else { sent - 65536.0 };
        (signed * PI / 65536.0).sin_cos()
    };
    let [(sp, cp), (sy, cy), (sr, cr)] = [angles.x, angles.y, angles.z].map(half);
    let parts = [
        cr * sp * sy - sr * cp * cy,
        -cr * sp * cy - sr * cp * sy,
        cr * cp * sy - sr * sp * cy,
        cr * cp * cy + sr * sp * sy,
    ];
    parts.map(|part| part as f32)
}
