//! Finding replays, and events across them. Only what is released can match.

use retake::stream::protocol::{Summary, check_id};
use serde::Serialize;
use serde_json::{Map, Value};
use sqlx::Row;

use super::entry::parse;
use super::facts::{field_line, term};
use super::hidden::and_readable;
use super::sql::{Sql, sql};
use super::{Catalog, Entry};
use crate::access::Clearance;
use crate::error::{Failure, Result};

const DEFAULT_LIMIT: usize = 50;
const MAX_LIMIT: usize = 200;
const MAX_CONDITIONS: usize = 16;

/// A query string's conditions, all of which must hold.
#[derive(Default)]
pub(crate) struct Search {
    words: Vec<String>,
    players: Vec<String>,
    meta: Vec<(String, String)>,
    complete: Option<bool>,
    replay: Option<String>,
    event: Option<String>,
    fields: Vec<String>,
    limit: usize,
    after: Option<Cursor>,
}

/// The last item of a page. Unlike a count, it holds its place while replays come and go.
struct Cursor {
    created_at: i64,
    id: String,
    ordinal: i64,
}

#[derive(Serialize)]
pub(crate) struct ReplayPage {
    replays: Vec<Summary>,
    next: Option<String>,
    /// Whether replays with hidden data are left out, whether or not there are any.
    public_only: bool,
}

#[derive(Serialize)]
pub(crate) struct EventPage {
    events: Vec<Map<String, Value>>,
    next: Option<String>,
    /// Whether replays with hidden data are left out, whether or not there are any.
    public_only: bool,
}

impl Search {
    pub fn parse(pairs: Vec<(String, String)>) -> Result<Self> {
        let mut search = Self { limit: DEFAULT_LIMIT, ..Self::default() };
        for (name, value) in pairs {
            let expected =
                |what: &str| Failure::bad_request(format_args!("`{name}`: expected {what}"));
            match (name.as_str(), name.split_once('.')) {
                ("q", _) => search.words.extend(value.split_whitespace().map(term)),
                ("player", _) => search.players.push(term(&value)),
                ("event", _) if search.event.is_none() => search.event = Some(term(&value)),
                ("event", _) => return Err(expected("one name")),
                ("replay", _) => {
                    check_id(&value).map_err(Failure::bad_request)?;
                    search.replay = Some(value);
                }
                ("complete", _) => {
                    search.complete = Some(value.parse().map_err(|_| expected("true or false"))?);
                }
                ("limit", _) => {
                    let limit = value.parse().ok().filter(|limit| (1..=MAX_LIMIT).contains(limit));
                    search.limit = limit.ok_or_else(|| expected(&format!("1 to {MAX_LIMIT}")))?;
                }
                ("after", _) => {
                    search.after =
                        Some(Cursor::parse(&value).ok_or_else(|| expected("a page's `next`"))?);
                }
                (_, Some(("meta", path))) => search.meta.push((term(path), term(&value))),
                (_, Some(("field", path))) => {
                    search.fields.push(field_line(&term(path), &term(&value)))
                }
                _ => {
                    return Err(Failure::bad_request(format_args!(
                        "unknown parameter `{}`: expected q, player, meta.KEY, event, field.NAME, \
                         complete, replay, limit or after",
                        term(&name)
                    )));
                }
            }
        }
        let Self { words, players, meta, fields, .. } = &search;
        if words.len() + players.len() + meta.len() + fields.len() > MAX_CONDITIONS {
            return Err(Failure::bad_request(format_args!(
                "a search has at most {MAX_CONDITIONS} conditions"
            )));
        }
        Ok(search)
    }

    /// Conditions on the replay `r`.
    fn on_replay(&self, clearance: Clearance, now: i64) -> Sql {
        let mut all = sql!("r.stage <> 'deleted'");
        all.push(and_readable(clearance, now));
        let words =
            self.words.iter().map(|word| sql!(r"t.term LIKE ? ESCAPE '\'", containing(word)));
        let players = (self.players.iter())
            .map(|name| sql!("t.path IN ('players.name', 'players') AND t.term = ?", &**name));
        let meta = self
            .meta
            .iter()
            .map(|(path, term)| sql!("t.path = ? AND t.term = ?", &**path, &**term));
        for condition in words.chain(players).chain(meta) {
            all.push(sql!(
                "AND EXISTS (SELECT 1 FROM terms t
                 WHERE t.replay = r.id AND t.released_at <= ? AND t.replaced_at > ? AND",
                now,
                now,
            ));
            all.push(condition);
            all.push(sql!(")"));
        }
        if let Some(complete) = self.complete {
            all.push(sql!(if complete { "AND" } else { "AND NOT" }));
            all.push(sql!("(r.stage <> 'recording' AND (r.delay = 0 OR r.active_at <= ?))", now));
        }
        if let Some(id) = &self.replay {
            all.push(sql!("AND r.id = ?", &**id));
        }
        all
    }

    /// Conditions on the event `e` of the replay `r`.
    fn on_event(&self, now: i64) -> Sql {
        let mut all = sql!("e.replay = r.id AND e.released_at <= ?", now);
        if let Some(name) = &self.event {
            all.push(sql!("AND e.name = ?", &**name));
        }
        for line in &self.fields {
            all.push(sql!(r"AND e.terms LIKE ? ESCAPE '\'", containing(line)));
        }
        all
    }
}

fn containing(text: &str) -> String {
    format!("%{}%", text.replace('\\', r"\\").replace('%', r"\%").replace('_', r"\_"))
}

impl Cursor {
    fn parse(text: &str) -> Option<Self> {
        let [created_at, id, ordinal] = text.split('.').collect::<Vec<_>>().try_into().ok()?;
        check_id(id).ok()?;
        Some(Self {
            created_at: created_at.parse().ok()?,
            id: id.into(),
            ordinal: ordinal.parse().ok()?,
        })
    }

    fn text(&self) -> String {
        format!("{}.{}.{}", self.created_at, self.id, self.ordinal)
    }
}

impl Catalog {
    /// The newest first.
    pub async fn find_replays(
        &self,
        search: &Search,
        clearance: Clearance,
        now: i64,
    ) -> Result<ReplayPage> {
        let mut query = Entry::select(now);
        query.push(sql!("WHERE"));
        query.push(search.on_replay(clearance, now));
        if search.event.is_some() || !search.fields.is_empty() {
            query.push(sql!("AND EXISTS (SELECT 1 FROM events e WHERE"));
            query.push(search.on_event(now));
            query.push(sql!(")"));
        }
        if let Some(Cursor { created_at, id, .. }) = &search.after {
            query.push(sql!("AND (r.created_at, r.id) < (?, ?)", *created_at, &**id));
        }
        query.push(sql!("ORDER BY r.created_at DESC, r.id DESC LIMIT ?", search.limit as u64 + 1));
        let rows = query.rows(&self.searchers).await?;
        let entries: Vec<_> = rows
            .iter()
            .take(search.limit)
            .map(|row| Entry::read(row, now))
            .collect::<Result<_>>()?;
        let last = entries.last().filter(|_| rows.len() > search.limit);
        let next = last
            .map(|it| Cursor { created_at: it.created_at, id: it.id.clone(), ordinal: 0 }.text());
        let replays = self.summaries(entries, clearance, now, true).await?;
        Ok(ReplayPage { replays, next, public_only: clearance == Clearance::Public })
    }

    /// Those of the newest replay first, each replay's in order.
    pub async fn find_events(
        &self,
        search: &Search,
        clearance: Clearance,
        now: i64,
    ) -> Result<EventPage> {
        let mut query = sql!(
            "SELECT r.created_at, r.id, e.ordinal, e.json FROM replays r CROSS JOIN events e WHERE"
        );
        query.push(search.on_replay(clearance, now));
        query.push(sql!("AND"));
        query.push(search.on_event(now));
        if let Some(Cursor { created_at, id, ordinal }) = &search.after {
            query.push(sql!(
                "AND (r.created_at, r.id) <= (?, ?) AND (r.id <> ? OR e.ordinal > ?)",
                *created_at,
                &**id,
                &**id,
                *ordinal,
            ));
        }
        query.push(sql!(
            "ORDER BY r.created_at DESC, r.id DESC, e.ordinal LIMIT ?",
            search.limit as u64 + 1
        ));
        let rows = query.rows(&self.searchers).await?;
        let public_only = clearance == Clearance::Public;
        let mut page = EventPage { events: Vec::new(), next: None, public_only };
        for row in rows.iter().take(search.limit) {
            let place = Cursor {
                created_at: row.try_get(0)?,
                id: row.try_get(1)?,
                ordinal: row.try_get(2)?,
            };
            page.next = (rows.len() > search.limit).then(|| place.text());
            let mut event: Map<_, _> = parse(row.try_get(3)?)?;
            event.insert("replay".into(), place.id.into());
            page.events.push(event);
        }
        Ok(page)
    }
}
