//! The events, a page at a time.

use axum::Json;
use retake::{Entity, ErrorKind, Event, Replay, Value};
use serde::{Deserialize, Serialize};

use super::decoder::Job;
use super::outline::plain;
use super::point::seconds;
use super::refusal::Refusal;

/// A page ends at the first new tick past this many events.
const PAGE: usize = 5000;
/// Within one tick, events past this many are only counted.
const MOST: usize = 4 * PAGE;
/// About how many segments one request reads.
const SEGMENTS: u64 = 16;
const MOST_CHARACTERS: usize = 200;

#[derive(Deserialize)]
pub(super) struct Ask {
    /// The first tick to list.
    from: u64,
    name: Option<String>,
}

#[derive(Default, Serialize)]
pub(super) struct Page {
    events: Vec<Listed>,
    omitted: usize,
    /// The tick that the next request should start at.
    next: u64,
}

#[derive(Serialize)]
struct Listed {
    tick: u64,
    time: f64,
    name: String,
    subject: Option<u64>,
    /// A number is an entity. Everything else is text.
    fields: Vec<(String, Value)>,
}

pub(super) fn get(job: &Job, ask: Ask) -> Result<Json<Page>, Refusal> {
    let replay = job.replay();
    ask.name.as_ref().map(|name| replay.schema().event(name)).transpose()?;
    let (Some(first), Some(last)) = (replay.first_tick(), replay.last_tick()) else {
        return Ok(Json(Page { next: ask.from, ..Page::default() }));
    };
    let from = ask.from.max(first);
    let stretch = ((last - first) / replay.segments().max(1) as u64 + 1).saturating_mul(SEGMENTS);
    let to = from.saturating_add(stretch).min(last);

    let mut page = Page { next: from.max(to + 1), ..Page::default() };
    let (is_spent, mut previous) = (job.start_slice(), None);
    for event in replay.events_during(from..=to) {
        let event = match event {
            Ok(event) => event,
            // The survey reports it.
            Err(error) if error.kind() == ErrorKind::Damaged => continue,
            Err(error) => return Err(error.into()),
        };
        let is_new_tick = previous.replace(event.tick()).is_some_and(|tick| tick != event.tick());
        if is_new_tick && (page.events.len() >= PAGE || is_spent()) {
            page.next = event.tick();
            break;
        }
        if ask.name.as_ref().is_none_or(|name| name == event.name()) {
            match page.events.len() {
                MOST => page.omitted += 1,
                _ => page.events.push(list(&event, replay)),
            }
        }
    }
    Ok(Json(page))
}

fn list(event: &Event, replay: &Replay) -> Listed {
    let fields = event.row().to_value();
    let fields = fields.to_fields().unwrap_or_default().iter().map(|(name, value)| match value {
        Value::Entity(_) => (name.clone(), value.clone()),
        _ => (name.clone(), plain(value, MOST_CHARACTERS).into()),
    });
    Listed {
        tick: event.tick(),
        time: seconds(event.time().saturating_sub(replay.start_time())),
        name: event.name().to_owned(),
        subject: event.subject().map(Entity::id),
        fields: fields.collect(),
    }
}
