//! What the catalogue keeps of a block's content: its events, and the metadata that it changed.

use std::collections::HashMap;

use retake::stream::protocol::Code;
use retake::{Event, Meta};
use serde_json::{Value, json};

use crate::error::{Failure, Result};

const MAX_META_KEYS: usize = 1000;
const MAX_TERMS_PER_VALUE: usize = 1000;
/// PostgreSQL cannot index much longer rows.
const MAX_TERM_CHARS: usize = 200;
/// Counted by name, so that footsteps do not crowd out goals.
const MAX_EVENTS_PER_NAME: u64 = 10_000;
const MAX_EVENTS: u64 = 100_000;
const MAX_FIELDS_BYTES: usize = 4096;

#[derive(Default)]
pub(crate) struct Facts {
    pub(super) events: Vec<EventFact>,
    pub(super) meta: Vec<MetaFact>,
    /// Whether the block, or one before it, is known to hold hidden data.
    pub has_hidden_data: bool,
}

pub(super) struct EventFact {
    pub ordinal: u64,
    pub name: String,
    pub terms: String,
    pub json: String,
}

/// The name is JSON too, since PostgreSQL's text cannot hold every character.
pub(super) struct MetaFact {
    pub name: String,
    pub json: String,
    pub terms: Vec<(String, String)>,
}

/// How many of a replay's events have been indexed.
#[derive(Default)]
pub(crate) struct EventCounts {
    by_name: HashMap<String, u64>,
    total: u64,
}

impl FromIterator<(String, u64)> for EventCounts {
    fn from_iter<I: IntoIterator<Item = (String, u64)>>(counts: I) -> Self {
        let by_name: HashMap<_, _> = counts.into_iter().collect();
        Self { total: by_name.values().sum(), by_name }
    }
}

impl Facts {
    pub fn add_event(&mut self, event: &Event, counts: &mut EventCounts) {
        let name = term(event.name());
        let count = counts.by_name.entry(name.clone()).or_default();
        if *count >= MAX_EVENTS_PER_NAME || counts.total >= MAX_EVENTS {
            return;
        }
        *count += 1;
        counts.total += 1;
        // By way of text, so that an `f32` keeps its short digits.
        let text = serde_json::to_string(&event.row().to_value()).ok();
        let fields = text.filter(|text| text.len() <= MAX_FIELDS_BYTES);
        let fields = fields.and_then(|text| text.parse().ok()).unwrap_or(Value::Null);
        let lines = terms("", &fields).into_iter().map(|(path, term)| field_line(&path, &term));
        let terms = lines.fold(String::from("\n"), |all, line| all + &line[1..]);
        let json = json!({
            "tick": event.tick(),
            "time": event.time().as_micros() as f64 / 1e6,
            "name": event.name(),
            "subject": event.subject().map(|entity| entity.id()),
            "fields": fields,
        });
        self.events.push(EventFact { ordinal: counts.total, name, terms, json: json.to_string() });
    }

    /// Notes each key of `meta` that is new or has changed.
    pub fn add_meta(&mut self, before: &Meta, meta: &Meta) -> Result<()> {
        if meta.iter().count() > MAX_META_KEYS {
            let reason = format_args!("the metadata has more than {MAX_META_KEYS} keys");
            return Err(Failure::new(Code::TooLarge, reason));
        }
        let changed = meta.iter().filter(|(key, value)| before.get(key) != Some(value));
        self.meta.extend(changed.map(|(key, value)| MetaFact {
            name: Value::from(key).to_string(),
            json: value.to_string(),
            terms: terms(key, value),
        }));
        Ok(())
    }

    pub fn forget_meta(&mut self) {
        self.meta.clear();
    }
}

/// Text as searches compare it: in lower case, on one line, and not too long.
pub(super) fn term(text: &str) -> String {
    let lower = text.chars().flat_map(char::to_lowercase);
    lower.map(|c| if c.is_control() { ' ' } else { c }).take(MAX_TERM_CHARS).collect()
}

/// How one field of an event is found among its terms.
pub(super) fn field_line(path: &str, term: &str) -> String {
    format!("\n{path}\t{term}\n")
}

/// The plain values in `value`, each with the dotted path of keys to it. Lists add nothing to a path.
fn terms(path: &str, value: &Value) -> Vec<(String, String)> {
    fn walk(path: &str, value: &Value, out: &mut Vec<(String, String)>) {
        match value {
            _ if out.len() >= MAX_TERMS_PER_VALUE => {}
            Value::Null => {}
            Value::Array(items) => items.iter().for_each(|item| walk(path, item, out)),
            Value::Object(members) => members.iter().for_each(|(key, member)| {
                let dot = if path.is_empty() { "" } else { "." };
                walk(&term(&format!("{path}{dot}{key}")), member, out);
            }),
            Value::String(text) => out.push((path.to_owned(), term(text))),
            plain => out.push((path.to_owned(), plain.to_string())),
        }
    }
    let mut out = Vec::new();
    walk(&term(path), value, &mut out);
    out.sort_unstable();
    out.dedup();
    out
}
