//! A value part of the way between two, by each field's blend rule.

use std::f64::consts::TAU;
use std::time::Duration;

use super::window::HORIZON;
use crate::schema::layout::{Node, Shape, Word};
use crate::schema::number::Float;
use crate::value::words::floats;
use crate::{Blend, OwnedRow, Row};

impl Row<'_> {
    /// It, `share` of the way to a later row of the same component, by each field's blend rule.
    ///
    /// The result has a finer precision than was recorded. It holds its value if there is nothing
    /// to blend with: `to` is of another component, or other fields are withheld from it.
    pub fn blend(self, to: Row<'_>, share: f64) -> OwnedRow {
        let is_alike = self.layout.holds_words_of(to.layout) && self.withheld() == to.withheld();
        let (from, to) = (self.words(), if is_alike { to } else { self }.words());
        let mut words = Vec::with_capacity(from.len());
        blend(&self.layout.root, &from, &to, share, &mut words);
        OwnedRow { layout: self.layout.unquantised().clone(), words: words.into() }
    }
}

impl Blend {
    /// How far blending looks each way for the samples of an entity that is stale.
    pub const HORIZON: Duration = Duration::from_micros(HORIZON);

    /// The number `share` of the way between two, by this rule.
    #[inline]
    pub fn between(self, from: f64, to: f64, share: f64) -> f64 {
        let turn = match self {
            Self::Step => return from,
            Self::Angle => 360.0,
            Self::Radians => TAU,
            Self::Linear | Self::Rotation => return from + (to - from) * share,
        };
        let short_way = (to - from + turn / 2.0).rem_euclid(turn) - turn / 2.0;
        from + short_way * share
    }

    /// The quaternion `share` of the way between two, along the shortest arc.
    pub fn slerp(from: [f32; 4], to: [f32; 4], share: f64) -> [f64; 4] {
        let length = |parts: [f64; 4]| parts.iter().map(|part| part * part).sum::<f64>().sqrt();
        let unit = |parts: [f64; 4]| parts.map(|part| part / length(parts));
        let (from, to) = (unit(from.map(f64::from)), unit(to.map(f64::from)));
        let dot: f64 = from.iter().zip(to).map(|(a, b)| a * b).sum();
        let angle = dot.abs().min(1.0).acos();
        let weight = |share: f64| if angle < 1e-6 { share } else { (angle * share).sin() };
        let (near, far) = (weight(1.0 - share), weight(share).copysign(dot));
        unit(std::array::from_fn(|part| from[part] * near + to[part] * far))
    }
}

/// Appends the value `share` of the way from `from` to `to`, as a row of the unquantised node.
pub(crate) fn blend(node: &Node, from: &[Word], to: &[Word], share: f64, out: &mut Vec<Word>) {
    let to = if node.blend == Blend::Step || share == 0.0 { from } else { to };
    match &node.shape {
        Shape::Floats(float, _) => out.extend(from.iter().zip(to).map(|(&from, &to)| {
            exact(
                *float,
                from,
                (from != to)
                    .then(|| node.blend.between(float.to_f64(from), float.to_f64(to), share)),
            )
        })),
        Shape::Quat(float) => {
            let turned =
                (from != to).then(|| Blend::slerp(floats(*float, from), floats(*float, to), share));
            out.extend(
                (0..4).map(|part| exact(*float, from[part], turned.map(|parts| parts[part]))),
            );
        }
        Shape::Integer(integer) if from != to => {
            let value = node.blend.between(
                integer.value(from[0]) as f64,
                integer.value(to[0]) as f64,
                share,
            );
            let turn = if node.blend == Blend::Angle { 360 } else { 0 };
            let value = value.round() as i128;
            let fitting = [value, value - turn, value + turn]
                .into_iter()
                .find_map(|value| integer.quantise(value).ok());
            out.push(fitting.unwrap_or(from[0]));
        }
        _ if node.children().is_empty() => out.extend(from),
        _ => {
            let head = node.head_len();
            let same_keys = || {
                node.parts(from)
                    .zip(node.parts(to))
                    .all(|((entry, a), (_, b))| entry.compare_keys(a, b).is_eq())
            };
            // Another variant, length or set of keys is a discrete change.
            let alike =
                from[..head] == to[..head] && (!matches!(node.shape, Shape::Map(_)) || same_keys());
            out.extend(&from[..head]);
            for ((part, from), (_, to)) in
                node.parts(from).zip(node.parts(if alike { to } else { from }))
            {
                blend(part, from, to, share, out);
            }
        }
    }
}

/// The unquantised word for `blended`, or for the `held` word if there is no finite blend.
fn exact(float: Float, held: Word, blended: Option<f64>) -> Word {
    let value = match blended.filter(|value| value.is_finite()) {
        Some(value) => value,
        None if float.grid.is_none() => return held,
        None => float.to_f64(held),
    };
    Float { grid: None, ..float }.quantise(value).unwrap_or(held)
}
