//! Values as trees of text, so that the page shows the digits that `retake state` prints.
//!
//! JavaScript would round a 64-bit integer, and cannot tell a reference from a number.

use retake::Value;
use serde::Serialize;

/// The items shown of one list or map, and of all in one answer.
const MOST_ITEMS: usize = 1000;
const MOST_ITEMS_IN_ALL: usize = 4000;
const MOST_CHARACTERS: usize = 4000;

#[derive(Debug, Serialize)]
pub(super) struct Node {
    name: String,
    kind: NodeKind,
    text: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    children: Vec<Node>,
    /// How many items are left out.
    #[serde(skip_serializing_if = "Option::is_none")]
    more: Option<usize>,
}

#[derive(Clone, Copy, Debug, Serialize)]
#[serde(rename_all = "lowercase")]
enum NodeKind {
    Null,
    Flag,
    Number,
    Text,
    Entity,
    Vector,
    Group,
}

/// Makes the nodes of one answer.
pub(super) struct Outliner {
    items_left: usize,
}

impl Outliner {
    pub fn new() -> Self {
        Self { items_left: MOST_ITEMS_IN_ALL }
    }

    pub fn node(&mut self, name: &str, value: &Value) -> Node {
        let (kind, text) = match value {
            Value::Null => (NodeKind::Null, value.to_string()),
            Value::Bool(_) => (NodeKind::Flag, value.to_string()),
            Value::Entity(_) => (NodeKind::Entity, value.to_string()),
            Value::Vec2(_) | Value::Vec3(_) | Value::Vec4(_) | Value::Quat(_) => {
                (NodeKind::Vector, String::new())
            }
            Value::Enum(variant, fields) if !fields.is_empty() => {
                (NodeKind::Group, variant.clone())
            }
            Value::List(_) | Value::Map(_) | Value::Struct(_) => (NodeKind::Group, String::new()),
            _ if value.to_f64().is_ok() => (NodeKind::Number, plain(value, MOST_CHARACTERS)),
            _ => (NodeKind::Text, plain(value, MOST_CHARACTERS)),
        };
        let items = match value {
            Value::List(items) => Some(items.len()),
            Value::Map(entries) => Some(entries.len()),
            _ => None,
        };
        let shown = items.map(|items| items.min(MOST_ITEMS).min(self.items_left));
        self.items_left -= shown.unwrap_or(0);
        let mut children = Vec::new();
        each_child(value, shown.unwrap_or(usize::MAX), |name, child| {
            children.push(self.node(name, child));
        });
        let text = match items {
            Some(1) => "1 item".to_owned(),
            Some(items) => format!("{items} items"),
            None => text,
        };
        let more = items.map(|items| items - children.len()).filter(|&more| more > 0);
        Node { name: name.to_owned(), kind, text, children, more }
    }
}

/// Visits the first `most` parts of a value, under the names that paths use.
fn each_child(value: &Value, most: usize, mut visit: impl FnMut(&str, &Value)) {
    match value {
        Value::Struct(fields) | Value::Enum(_, fields) => {
            fields.iter().take(most).for_each(|(name, field)| visit(name, field));
        }
        Value::List(items) => {
            (0..).zip(items).take(most).for_each(|(index, item)| visit(&index.to_string(), item));
        }
        Value::Map(entries) => {
            entries.iter().take(most).for_each(|(key, item)| visit(&plain(key, usize::MAX), item));
        }
        _ => {
            let parts = ["x", "y", "z", "w"].into_iter().zip(vector(value).unwrap_or_default());
            parts.for_each(|(name, &part)| visit(name, &part.into()));
        }
    }
}

/// The number or flag that the names of nodes lead to.
pub(super) fn number_at(value: &Value, path: &[String]) -> Option<f64> {
    let Some((first, rest)) = path.split_first() else {
        let number = match value {
            // By way of its shortest digits, so that 0.1 does not become 0.10000000149.
            Value::F32(number) => number.to_string().parse().ok(),
            Value::Bool(flag) => Some(u8::from(*flag).into()),
            _ => value.to_f64().ok(),
        };
        return number.filter(|number| number.is_finite());
    };
    let mut found = None;
    each_child(value, MOST_ITEMS, |name, child| {
        if name == first {
            found = number_at(child, rest);
        }
    });
    found
}

/// The parts of a vector or a quaternion.
pub(super) fn vector(value: &Value) -> Option<&[f32]> {
    match value {
        Value::Vec2(parts) => Some(parts),
        Value::Vec3(parts) => Some(parts),
        Value::Vec4(parts) | Value::Quat(parts) => Some(parts),
        _ => None,
    }
}

/// A value as the text format writes it, but with no quotes around it, in at most `most` characters.
pub(super) fn plain(value: &Value, most: usize) -> String {
    let mut text = match value {
        Value::String(text) => text.chars().take(most.saturating_add(1)).collect(),
        Value::Enum(variant, fields) if fields.is_empty() => variant.clone(),
        _ => value.to_string().trim_matches('"').to_owned(),
    };
    if let Some((end, _)) = text.char_indices().nth(most) {
        text.replace_range(end.., "…");
    }
    text
}
