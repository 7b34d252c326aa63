//! The looks that the `view` metadata gives to templates.

use retake::Value;
use serde::Deserialize;
use serde_json::{Value as Json, json};

use super::space::{Space, numbers};
use crate::pattern::matches;

/// More would make matching a template slow.
const MOST_STYLES: usize = 4096;
/// Markings are drawn in every picture.
const MOST_MARKINGS: usize = 256;
const MOST_POINTS: usize = 256;

pub(super) struct Styles<'a> {
    view: &'a Json,
    /// The longest pattern first.
    patterns: Vec<(&'a str, &'a Json)>,
}

impl<'a> Styles<'a> {
    pub fn new(view: &'a Json) -> Self {
        let styles = view["styles"].as_object().into_iter().flatten().take(MOST_STYLES);
        let mut patterns: Vec<_> = styles.map(|(name, style)| (name.as_str(), style)).collect();
        patterns.sort_by_key(|(name, _)| std::cmp::Reverse(name.replace('*', "").len()));
        Self { view, patterns }
    }

    /// A template's style, which is null if it has none.
    pub fn of(&self, template: &str) -> Value {
        let matching = || self.patterns.iter().find(|(pattern, _)| matches(pattern, template));
        let style = self.view["styles"].get(template).or_else(|| Some(matching()?.1));
        style.and_then(|style| Value::deserialize(style).ok()).unwrap_or_default()
    }

    pub fn teams(&self) -> Vec<Option<String>> {
        let listed = self.view["teams"].as_array().into_iter().flatten();
        listed.map(|each| color(&Value::deserialize(each).ok()?)).collect()
    }

    /// The fixed lines of the level, in the page's axes.
    pub fn markings(&self, space: &Space) -> Vec<Json> {
        let read = |json: &Json| Value::deserialize(json).unwrap_or_default();
        let listed = self.view["markings"].as_array().into_iter().flatten().take(MOST_MARKINGS);
        let line = |marking: &Json| {
            let points = marking["points"].as_array().into_iter().flatten().take(MOST_POINTS);
            let points = points.filter_map(|it| Some(space.point(space.read(&read(it), 0.0)?)));
            json!({"points": Vec::from_iter(points), "color": color(&read(&marking["color"]))})
        };
        listed.map(line).collect()
    }
}

/// A colour as `#rrggbbaa`. Nothing else from a replay reaches a style in the page.
pub(super) fn color(value: &Value) -> Option<String> {
    let opaque = |rgb: u32| rgb << 8 | 0xff;
    let rgba = match value {
        Value::String(text) => {
            let is_hex = |digits: &&str| digits.bytes().all(|digit| digit.is_ascii_hexdigit());
            let digits = text.strip_prefix('#').filter(is_hex)?;
            let parse = |digits: &str| u32::from_str_radix(digits, 16).ok();
            match digits.len() {
                3 => opaque(parse(&digits.chars().flat_map(|it| [it, it]).collect::<String>())?),
                6 => opaque(parse(digits)?),
                8 => parse(digits)?,
                _ => return None,
            }
        }
        Value::I64(_) | Value::U64(_) => opaque(value.to_integer().ok()?),
        _ => {
            let parts = numbers(value)?;
            let full = if parts.iter().any(|&part| part > 1.0) && value.to_list().is_ok() {
                255.0
            } else {
                1.0
            };
            let bytes: Vec<_> = parts.iter().map(|it| (it / full * 255.0).round() as u8).collect();
            match bytes[..] {
                [r, g, b] => u32::from_be_bytes([r, g, b, 0xff]),
                [r, g, b, a] => u32::from_be_bytes([r, g, b, a]),
                _ => return None,
            }
        }
    };
    Some(format!("#{rgba:08x}"))
}
