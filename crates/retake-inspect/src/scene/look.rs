//! What holds from one of an entity's frames to the next. Many entities share one look.

use std::ops::Not;

use retake::{Blend, EntityInfo, Type, Value};
use serde::Serialize;

use super::pose::bars;
use super::roles::{Cast, Played, Role};
use super::space::{Space, Vector};
use super::style::color;
use crate::outline::plain;

const MOST_CHARACTERS: usize = 200;
const MOST_TIPS: usize = 16;

#[derive(Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Look {
    template: String,
    key: Option<String>,
    /// As text, since it may be any 64-bit number.
    owner: Option<String>,
    shape: Option<Shape>,
    label: Option<String>,
    color: Option<String>,
    team: Option<u64>,
    /// The entities that it takes these from.
    label_from: Option<u64>,
    color_from: Option<u64>,
    line_to: Option<u64>,
    /// The field behind each bar.
    bars: Vec<String>,
    tips: Vec<Vector>,
    /// Whether it shows its owner's name or its template, if it has no label.
    #[serde(skip_serializing_if = "Not::not")]
    named: bool,
    #[serde(skip_serializing_if = "Not::not")]
    halo: bool,
    #[serde(skip_serializing_if = "Not::not")]
    hidden: bool,
    #[serde(skip_serializing_if = "Not::not")]
    no_trail: bool,
    /// Whether it moves in jumps, as a piece on a board may.
    #[serde(skip)]
    pub steps: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
enum Shape {
    Sphere,
    Box,
    Ring,
    None,
}

impl Look {
    pub fn new(info: &EntityInfo, cast: &Cast<'_>, style: &Value, space: &Space) -> Self {
        let reference = |role| match cast.value(role) {
            Some(Value::Entity(entity)) => Some(entity.id()),
            _ => None,
        };
        let own = |role| cast.find(role).filter(|it| !matches!(it.value, Value::Entity(_)));
        let team = own(Role::Team).map(team);
        let size = cast.value(Role::Size);
        let implied = |size: Option<&Value>, radius: Option<&Value>| match size {
            Some(size) if size.to_f64().is_err() => Some(Shape::Box),
            _ => size.or(radius).map(|_| Shape::Sphere),
        };
        let shape = (cast.value(Role::Shape).and_then(shape))
            .or_else(|| style.get("shape").and_then(shape))
            .or_else(|| implied(size, cast.value(Role::Radius)))
            .or_else(|| implied(style.get("size"), style.get("radius")));
        let styled_color = || style.get("color").filter(|_| team.is_none()).and_then(color);
        let tips = cast.value(Role::Tips).and_then(|tips| tips.to_list().ok()).unwrap_or_default();
        let tips = tips.iter().take(MOST_TIPS).filter_map(|tip| space.read(tip, 0.0));
        let is_on = |it: &Value| *it == Value::Bool(true) || it.to_f64().is_ok_and(|it| it > 0.0);
        Self {
            template: caption(&info.template),
            key: info.key.as_ref().map(|key| caption(&key.name)),
            owner: info.owner.map(|owner| owner.to_string()),
            shape,
            label: label_of(cast),
            color: own(Role::Color).and_then(|it| color(&it.value)).or_else(styled_color),
            team,
            label_from: reference(Role::Label),
            color_from: reference(Role::Color).or_else(|| reference(Role::Team)),
            line_to: reference(Role::LineTo),
            bars: bars(cast).map(|(name, _)| caption(name)).collect(),
            tips: tips.map(|tip| space.point(tip)).collect(),
            named: is_named(style),
            halo: cast.value(Role::Halo).is_some_and(is_on),
            hidden: cast.value(Role::Visible) == Some(&Value::Bool(false)),
            no_trail: style.get("trail") == Some(&Value::Bool(false)),
            steps: cast.find(Role::Position).is_some_and(|it| it.field.blend == Some(Blend::Step)),
        }
    }
}

/// Text from a replay, cut to a length that can be shown.
pub(crate) fn caption(text: &str) -> String {
    plain(&text.into(), MOST_CHARACTERS)
}

/// The label that an entity has of its own.
pub(super) fn label_of(cast: &Cast<'_>) -> Option<String> {
    let own = cast.value(Role::Label).filter(|it| !matches!(it, Value::Entity(_)));
    own.map(|label| plain(label, MOST_CHARACTERS)).filter(|label| !label.is_empty())
}

pub(super) fn is_named(style: &Value) -> bool {
    style.get("label") == Some(&Value::Bool(true))
}

fn shape(value: &Value) -> Option<Shape> {
    let (Value::String(name) | Value::Enum(name, _)) = value else { return None };
    match name.to_ascii_lowercase().as_str() {
        "sphere" | "circle" => Some(Shape::Sphere),
        "box" => Some(Shape::Box),
        "ring" => Some(Shape::Ring),
        "none" => Some(Shape::None),
        _ => None,
    }
}

/// A number to pick a colour by.
fn team(played: &Played<'_>) -> u64 {
    match (&played.value, &played.field.ty) {
        (Value::Enum(name, _), Type::Enum(variants)) => {
            variants.iter().position(|variant| variant.name == *name).unwrap_or(0) as u64
        }
        (Value::Bool(flag), _) => (*flag).into(),
        (Value::String(name), _) => name
            .bytes()
            .fold(0_u32, |hash, it| hash.wrapping_mul(31).wrapping_add(it.into()))
            .into(),
        (number, _) => number.to_integer::<i128>().map_or(0, |it| it as u32).into(),
    }
}
