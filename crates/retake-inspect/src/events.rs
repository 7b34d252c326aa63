//! The events, a page at a time.

use retake::{Entity, ErrorKind, Event, Replay, Result, Value};
use serde::{Deserialize, Serialize};

use crate::inspector::Inspector;
use crate::outline::plain;
use crate::point::seconds;

/// A page ends at the first new tick past this many events.
const PAGE: usize = 5000;
/// Within one tick, events past this many are only counted.
const MOST: usize = 4 * PAGE;
/// About how many segments one query reads.
const SEGMENTS: u64 = 16;
const MOST_CHARACTERS: usize = 200;
/// The same two bounds, on the fields of all a page's events.
const PAGE_FIELDS: usize = 3 * PAGE;
const MOST_FIELDS: usize = 4 * PAGE_FIELDS;

/// Asks [`Inspector::events`] for a page.
#[derive(Clone, Debug, Deserialize)]
pub struct EventQuery {
    /// The first tick to list.
    pub from: u64,
    /// Lists only events of this name.
    pub name: Option<String>,
    /// Leaves out the kinds that are Retake's own bookkeeping.
    #[serde(default)]
    pub fold: bool,
}

/// The events of a run of whole ticks.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct EventPage {
    /// In order.
    pub events: Vec<ListedEvent>,
    /// How many of one tick's events did not fit.
    pub omitted: usize,
    /// The tick that the next query should start at.
    pub next: u64,
}

/// An event as a list shows it.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ListedEvent {
    /// The tick that it happened in.
    pub tick: u64,
    /// Seconds from the first frame.
    pub time: f64,
    /// Its name in the schema.
    pub name: String,
    /// The id of the entity that it is about.
    pub subject: Option<u64>,
    /// Each field by name. An entity stays one, and everything else is text, cut short if long.
    pub fields: Vec<(String, Value)>,
}

impl Inspector {
    /// A page of events. It may be empty though more follow.
    pub fn events(
        &self,
        query: EventQuery,
        mut is_spent: impl FnMut() -> bool,
    ) -> Result<EventPage> {
        self.make_room();
        let replay = self.replay();
        if let Some(name) = &query.name {
            replay.schema().event(name)?;
        }
        let (Some(first), Some(last)) = (replay.first_tick(), replay.last_tick()) else {
            return Ok(EventPage { next: query.from, ..EventPage::default() });
        };
        let from = query.from.max(first);
        let stretch =
            ((last - first) / replay.segments().max(1) as u64 + 1).saturating_mul(SEGMENTS);
        let to = from.saturating_add(stretch).min(last);

        let mut page = EventPage { next: from.max(to + 1), ..EventPage::default() };
        let (mut previous, mut fields) = (None, 0);
        // Where the page could end with whole ticks, and how many events it has by then.
        let mut whole = None;
        for event in replay.events_during(from..=to) {
            let event = match event {
                Ok(event) => event,
                // The survey reports it.
                Err(error) if error.kind() == ErrorKind::Damaged => continue,
                Err(error) => match whole.filter(|_| error.would_block()) {
                    Some((next, events, omitted)) => {
                        page.events.truncate(events);
                        return Ok(EventPage { next, omitted, ..page });
                    }
                    None => return Err(error),
                },
            };
            let is_new_tick =
                previous.replace(event.tick()).is_some_and(|tick| tick != event.tick());
            if is_new_tick {
                if page.events.len() >= PAGE || fields >= PAGE_FIELDS || is_spent() {
                    page.next = event.tick();
                    break;
                }
                whole = Some((event.tick(), page.events.len(), page.omitted));
            }
            let is_wanted = query.name.as_ref().is_none_or(|name| name == event.name());
            if !is_wanted || query.fold && is_internal(event.name()) {
                continue;
            }
            if page.events.len() == MOST || fields >= MOST_FIELDS {
                page.omitted += 1;
            } else {
                let listed = list(&event, replay);
                fields += listed.fields.len();
                page.events.push(listed);
            }
        }
        Ok(page)
    }
}

/// Whether a kind of event is bookkeeping by Retake's own crates, which would bury a game's events.
pub(crate) fn is_internal(name: &str) -> bool {
    match name.split_once(':') {
        Some(("abilities", kind)) => !matches!(kind, "Hit" | "TriggerLoop"),
        Some(("retake", _)) => true,
        _ => false,
    }
}

fn list(event: &Event, replay: &Replay) -> ListedEvent {
    let fields = event.row().to_value();
    let fields = fields.to_fields().unwrap_or_default().iter().map(|(name, value)| match value {
        Value::Entity(_) => (name.clone(), value.clone()),
        _ => (name.clone(), plain(value, MOST_CHARACTERS).into()),
    });
    ListedEvent {
        tick: event.tick(),
        time: seconds(event.time().saturating_sub(replay.start_time())),
        name: event.name().to_owned(),
        subject: event.subject().map(Entity::id),
        fields: fields.collect(),
    }
}
