//! What moves smoothly between an entity's frames.

use retake::{Blend, Value};

use super::roles::{Cast, Played, Role};
use super::space::{NO_ROTATION, Quaternion, Space, Vector, about, multiply, numbers, rotate};

/// The name of each channel, and how many numbers it has. A bar has its value and its maximum.
pub(super) const CHANNELS: [(&str, usize); 10] = [
    ("position", 3),
    ("rotation", 4),
    ("scale", 3),
    ("size", 3),
    ("line", 3),
    ("opacity", 1),
    ("bar0", 2),
    ("bar1", 2),
    ("bar2", 2),
    ("bar3", 2),
];
pub(super) const MOST_BARS: usize = 4;

/// The value of each of [`CHANNELS`], in the page's axes.
pub(super) type Pose = [Option<[f64; 4]>; CHANNELS.len()];

pub(super) fn pose(cast: &Cast<'_>, style: &Value, space: &Space) -> Pose {
    let position = position(cast, space);
    let rotation = rotation(cast, space);
    let line = cast.value(Role::LineTo).and_then(|end| space.read(end, 0.0)).or_else(|| {
        let length = cast.number(Role::Length)?;
        let start = position.unwrap_or_default();
        let way = rotate(rotation.unwrap_or(NO_ROTATION), space.forward());
        Some([0, 1, 2].map(|axis| start[axis] + way[axis] * length))
    });
    let extent = |value: &Value, height| match value.to_f64() {
        Ok(all) => Some([all; 3]),
        Err(_) => space.read(value, height).map(|it| space.extent(it)),
    };
    let size = |size: Option<&Value>, radius: Option<&Value>| {
        size.and_then(|it| extent(it, 0.0)).or_else(|| Some([2.0 * radius?.to_f64().ok()?; 3]))
    };
    let size = size(cast.value(Role::Size), cast.value(Role::Radius))
        .or_else(|| size(style.get("size"), style.get("radius")));
    let opacity = cast.number(Role::Opacity).or_else(|| style.get("opacity")?.to_f64().ok());
    let widen = |[x, y, z]: Vector| [x, y, z, 0.0];
    let mut bars = bars(cast).map(|(_, [value, most])| [value, most, 0.0, 0.0]);
    let pose = [
        position.map(|it| widen(space.point(it))),
        // Five digits are finer than a pixel, and keep the answer short.
        rotation.map(|it| space.rotation(it).map(|part| (part * 1e5).round() / 1e5)),
        cast.value(Role::Scale).and_then(|it| extent(it, 1.0)).map(widen),
        size.map(widen),
        line.map(|it| widen(space.point(it))),
        opacity.map(|it| [it, 0.0, 0.0, 0.0]),
        bars.next(),
        bars.next(),
        bars.next(),
        bars.next(),
    ];
    pose.map(|channel| channel.filter(|parts| parts.iter().all(|part| part.is_finite())))
}

/// Each bar's field, with its value and its maximum, which is negative if the page must guess.
pub(super) fn bars<'a>(cast: &'a Cast<'_>) -> impl Iterator<Item = (&'a str, [f64; 2])> {
    let bars = cast.0.iter().enumerate().filter(|(_, played)| played.role == Role::Bar);
    let read = |(index, bar): (usize, &'a Played<'_>)| {
        let after = cast.0[index + 1..].iter();
        let mut own = after.take_while(|it| it.component == bar.component && it.role != Role::Bar);
        let most = own.find(|it| it.role == Role::BarMax).and_then(|it| it.value.to_f64().ok());
        let default = || bar.field.default.as_ref()?.to_f64().ok();
        let most = most.map_or_else(|| -default().unwrap_or(0.0).max(0.0), |it| it.max(0.0));
        Some((bar.field.name.as_str(), [bar.value.to_f64().ok()?, most]))
    };
    bars.filter_map(read).take(MOST_BARS)
}

fn position(cast: &Cast<'_>, space: &Space) -> Option<Vector> {
    let point = |role| space.read(cast.value(role)?, 0.0);
    point(Role::Position).or_else(|| {
        let mut position = point(Role::Offset);
        for played in cast.channels() {
            if let (Role::PositionPart(axis), Ok(part)) = (played.role, played.value.to_f64()) {
                position.get_or_insert_default()[axis] = part;
            }
        }
        position
    })
}

fn rotation(cast: &Cast<'_>, space: &Space) -> Option<Quaternion> {
    let Some(played) = cast.find(Role::Rotation) else {
        let turns = cast.channels().into_iter().filter_map(|played| match played.role {
            Role::RotationPart(axis) => Some(about(axis, radians(played)?)),
            _ => None,
        });
        return turns.reduce(multiply);
    };
    if let Some(angle) = radians(played) {
        return Some(space.heading(angle));
    }
    match numbers(&played.value)?[..] {
        [x, y, z, w] => Some([x, y, z, w]),
        [_, _] => Some(space.facing(space.read(&played.value, 0.0)?)),
        _ => None,
    }
}

fn radians(played: &Played<'_>) -> Option<f64> {
    let angle = played.value.to_f64().ok()?;
    Some(if played.field.blend == Some(Blend::Radians) { angle } else { angle.to_radians() })
}
