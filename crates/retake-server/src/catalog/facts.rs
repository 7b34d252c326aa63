//! What the catalogue keeps of a block's content: its events, and the metadata that it changed.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::time::Duration;

use retake::stream::protocol::Code;
use retake::stream::{Decoded, Entities};
use retake::{Event, Meta, Replay};
use serde_json::{Map, Value, json};

use super::naming::{Players, find_entities};
use super::terms::{Term, fold};
use crate::error::{Failure, Result};

const MAX_META_KEYS: usize = 1000;
/// Counted by name, so that footsteps do not crowd out goals.
pub(super) const MAX_EVENTS_PER_NAME: u64 = 10_000;
pub(super) const MAX_EVENTS: u64 = 100_000;
const MAX_FIELDS_BYTES: usize = 4096;
/// Each number takes a row of the index.
const MAX_NUMBERS_PER_EVENT: usize = 64;
const MAX_NAMES_PER_EVENT: usize = 64;

#[derive(Default)]
pub(crate) struct Facts {
    pub(super) events: Vec<EventFact>,
    /// By folded name.
    pub(super) event_names: BTreeMap<String, NameFact>,
    pub(super) meta: Vec<MetaFact>,
    /// Names that have left the metadata's players, and that still find the replay.
    pub(super) former_players: BTreeSet<Term>,
    pub(super) token_meta: Map<String, Value>,
    /// The time of the replay's first frame.
    pub(super) start_time: Duration,
    /// Whether the block, or one before it, is known to hold hidden data.
    pub has_hidden_data: bool,
}

pub(super) struct EventFact {
    pub ordinal: u64,
    pub name: String,
    pub time: Duration,
    pub terms: Vec<Term>,
    pub json: Value,
}

pub(super) struct NameFact {
    pub spelling: String,
    /// Whether such an event, or a part of one, was left out.
    pub is_cut: bool,
}

pub(super) struct MetaFact {
    pub key: String,
    pub json: String,
    pub terms: Vec<Term>,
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
    pub fn add_frame(&mut self, frame: &Decoded<'_>, players: &Players, counts: &mut EventCounts) {
        for event in frame.events {
            let name = fold(event.name());
            let named = self.event_names.entry(name.clone()).or_insert_with(|| NameFact {
                spelling: event.name().chars().filter(|c| !c.is_control()).take(200).collect(),
                is_cut: false,
            });
            let count = counts.by_name.entry(name.clone()).or_default();
            if *count >= MAX_EVENTS_PER_NAME || counts.total >= MAX_EVENTS {
                named.is_cut = true;
                continue;
            }
            *count += 1;
            counts.total += 1;
            let (json, terms) = describe(event, frame.entities, players, &mut named.is_cut);
            let (ordinal, time) = (counts.total, event.time());
            self.events.push(EventFact { ordinal, name, time, terms, json });
        }
    }

    /// Notes what is known only once the block's frames have gone by.
    pub fn end_block(&mut self, before: &Meta, replay: &Replay, players: Players) -> Result<()> {
        self.start_time = replay.start_time();
        self.former_players.extend(players.former(replay.meta()));
        self.add_meta(before, replay.meta())
    }

    /// Notes each key of `meta` that is new or has changed.
    pub fn add_meta(&mut self, before: &Meta, meta: &Meta) -> Result<()> {
        if meta.iter().count() > MAX_META_KEYS {
            let reason = format_args!("the metadata has more than {MAX_META_KEYS} keys");
            return Err(Failure::new(Code::TooLarge, reason));
        }
        let changed = meta.iter().filter(|(key, value)| before.get(key) != Some(value));
        self.meta.extend(changed.map(|(key, value)| MetaFact::new(key, value)));
        Ok(())
    }

    pub fn forget_meta(&mut self) {
        self.meta.clear();
    }

    /// Puts a token's metadata in place of whatever in the file a search would take for it.
    pub fn impose(&mut self, token_meta: Map<String, Value>, is_first_block: bool) {
        for key in token_meta.keys().map(|key| fold(key)) {
            let is_taken = |path: &str| {
                path.strip_prefix(&key).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
            };
            self.meta.retain(|fact| !is_taken(&fold(&fact.key)));
            self.meta.iter_mut().for_each(|fact| fact.terms.retain(|term| !is_taken(&term.path)));
            self.former_players.retain(|term| !is_taken(&term.path));
        }
        if is_first_block {
            self.meta.extend(token_meta.iter().map(|(key, value)| MetaFact::new(key, value)));
        }
        self.token_meta = token_meta;
    }
}

impl MetaFact {
    fn new(key: &str, value: &Value) -> Self {
        Self { key: key.to_owned(), json: value.to_string(), terms: Term::all_in(key, value) }
    }
}

/// An event as a search gives it, and the terms that find it.
fn describe(
    event: &Event,
    entities: Entities<'_>,
    players: &Players,
    is_cut: &mut bool,
) -> (Value, Vec<Term>) {
    let value = event.row().to_value();
    // By way of text, so that an `f32` keeps its short digits.
    let text = serde_json::to_string(&value).ok().filter(|text| text.len() <= MAX_FIELDS_BYTES);
    let fields = text.and_then(|text| text.parse().ok()).unwrap_or(Value::Null);
    let mut terms = Term::all_in("", &fields);

    let mut referred = Vec::new();
    if fields.get("subject").is_none() {
        referred.extend(event.subject().map(|entity| ("subject".to_owned(), entity)));
    }
    find_entities("", &value, &mut referred);
    *is_cut |= fields.is_null() || referred.len() > MAX_NAMES_PER_EVENT;
    let mut names = BTreeMap::<String, Map<String, Value>>::new();
    for (path, entity) in referred.into_iter().take(MAX_NAMES_PER_EVENT) {
        // An id is no quantity, and text takes one posting for the whole replay.
        let id = Term::of_text(&fold(&path), &entity.id().to_string());
        terms.retain(|term| (&term.path, &term.text) != (&id.path, &id.text));
        terms.push(id);
        let found = players.names_of(entity, entities);
        terms.extend(found.iter().map(|name| Term::of_text(&fold(&path), name)));
        if let Some(best) = found.into_iter().next() {
            names.entry(path).or_default().insert(entity.id().to_string(), best.into());
        }
    }
    for term in terms.iter_mut().filter(|it| it.number.is_some()).skip(MAX_NUMBERS_PER_EVENT) {
        term.number = None;
        *is_cut = true;
    }
    let json = json!({
        "tick": event.tick(),
        "time": seconds(event.time()),
        "name": event.name(),
        "subject": event.subject().map(|entity| entity.id()),
        "fields": fields,
        "names": names,
    });
    (json, terms)
}

pub(super) fn seconds(time: Duration) -> f64 {
    time.as_micros() as f64 / 1e6
}
