//! Reads what was recorded with one schema through another, by name.

mod apply;
mod conversion;
mod names;
mod report;
mod route;
mod rule;

use std::fmt;
use std::sync::Arc;

use foldhash::HashMap;

pub use report::{Compatibility, Note, NoteKind};

use crate::diff::delta::{Crossing, Delta, Moment};
use crate::row::rows::RowId;
use crate::{EntityInfo, EntitySnapshot, Event, Limits, OwnedRow, Row, Schema};
use route::Route;

/// Reads the entities and events of one schema through another, by name, as a player reads a replay.
///
/// It is for a live peer that has another build of the game.
pub struct Migration {
    components: Vec<Option<Route>>,
    events: Vec<Option<Route>>,
    /// For each of the source's events, the note that says why it cannot be converted.
    event_faults: Vec<Option<usize>>,
    /// The reader's name for each template that it knows by another.
    templates: HashMap<String, Arc<str>>,
    keeps_rows: bool,
    /// How many of the notes, from the first, are on components.
    component_notes: usize,
    limits: Limits,
    pub(crate) report: Compatibility,
}

impl Compatibility {
    /// Works out how what was `recorded` with one schema reads through the `reader`'s.
    pub fn between(recorded: &Schema, reader: &Schema) -> Self {
        Migration::new(recorded, reader).report
    }
}

impl Migration {
    /// Works out how to read `from` as `to`, with the conversions that `to` has.
    pub fn new(from: &Schema, to: &Schema) -> Self {
        let mut report = Compatibility::default();
        let (components, _) =
            Route::plan(&from.0.components, &to.0.components, &to.0.conversions, &mut report);
        let component_notes = report.notes.len();
        let (events, event_faults) =
            Route::plan(&from.0.events, &to.0.events, &to.0.conversions, &mut report);
        let templates = template_renames(from, to, &mut report);
        let in_place = |(index, route): (usize, &Option<Route>)| {
            route.as_ref().is_some_and(|route| route.index == index && route.copies())
        };
        let keeps_rows = templates.is_empty() && components.iter().enumerate().all(in_place);
        let limits = *to.limits();
        Self {
            components,
            events,
            event_faults,
            templates,
            keeps_rows,
            component_notes,
            limits,
            report,
        }
    }

    /// Every difference between the two schemas.
    pub fn compatibility(&self) -> &Compatibility {
        &self.report
    }

    /// An entity under the reader's name for its template.
    pub fn read_info(&self, info: &EntityInfo) -> EntityInfo {
        let template = self.templates.get(&*info.template).unwrap_or(&info.template).clone();
        EntityInfo { template, ..info.clone() }
    }

    /// A component in the reader's schema, unless it is dropped or is not of the source's schema.
    pub fn read_row(&mut self, row: Row<'_>) -> Option<OwnedRow> {
        let route = self.components.get(row.index())?.as_ref()?;
        row.check_is_of(&route.from).ok()?;
        let mut words = Vec::new();
        route.carry(&row.words(), &mut words, &self.limits, &mut self.report);
        Some(OwnedRow { layout: route.to.clone(), words: words[..].into() })
    }

    /// An entity in the reader's schema.
    pub fn read_entity(&mut self, entity: &EntitySnapshot) -> EntitySnapshot {
        let rows = entity.rows.iter().filter_map(|row| self.read_row(row.row()));
        let mut rows: Vec<_> = rows.collect();
        rows.sort_unstable_by(|a, b| a.row().name().cmp(b.row().name()));
        let info = self.read_info(&entity.info);
        EntitySnapshot { rows, info, gone_keys: entity.gone_keys.clone() }
    }

    /// An event in the reader's schema, unless it is dropped or is not of the source's schema.
    pub fn read_event(&mut self, event: &Event) -> Option<Event> {
        event.row().check_is_of(&self.events.get(event.kind)?.as_ref()?.from).ok()?;
        self.event(event)
    }

    /// Why the event at `index` in the source's schema, or a field of it, cannot be converted.
    pub fn event_fault(&self, index: usize) -> Option<&Note> {
        self.report.notes.get((*self.event_faults.get(index)?)?)
    }

    /// Whether the replay's state serves as it is.
    pub(crate) fn keeps_rows(&self) -> bool {
        self.keeps_rows
    }

    /// The notes on state that is lost or made up. Those on the fields of a component count only if
    /// it `is_in_use`, which is asked by its name in the reader's schema.
    pub(crate) fn state_losses(
        &self,
        is_in_use: impl Fn(&str) -> bool,
    ) -> impl Iterator<Item = &Note> {
        let mut counts = vec![true; self.component_notes];
        for route in self.components.iter().flatten().filter(|it| !is_in_use(it.to.name())) {
            counts[route.notes.clone()].fill(false);
        }
        let notes = self.report.notes.iter().zip(counts);
        notes.filter(|(note, counts)| *counts && (note.is_loss() || note.is_inexact)).map(|it| it.0)
    }

    /// The delta in the reader's schema, or `None` if it serves as it is.
    pub(crate) fn delta(&mut self, delta: &Delta) -> Option<Delta> {
        if self.keeps_rows {
            return None;
        }
        let renamed = |info: &EntityInfo| self.read_info(info);
        let moved = |id: RowId| {
            self.components[id.component]
                .as_ref()
                .map(|route| (route, RowId { component: route.index, ..id }))
        };
        let mut out = Delta::default();
        out.arrivals.extend(delta.arrivals.iter().map(|Crossing { entity: info, by_view }| {
            Crossing { entity: renamed(info), by_view: *by_view }
        }));
        out.relinks.extend(delta.relinks.iter().map(renamed));
        out.departures.clone_from(&delta.departures);
        out.keys.clone_from(&delta.keys);
        out.removed.extend(delta.removed.iter().filter_map(|&id| Some(moved(id)?.1)));
        let (mut recorded, mut row) = (Vec::new(), Vec::new());
        for (list, existed) in [(&delta.added, false), (delta.changed(), true)] {
            for (id, source) in list.rows() {
                if let Some((route, id)) = moved(id) {
                    let words = source.words_in(&mut recorded);
                    route.carry(words, &mut row, &self.limits, &mut self.report);
                    out.push_row(id, &route.to, existed, &row);
                }
            }
        }
        out.sort();
        Some(out)
    }

    pub(crate) fn event(&mut self, event: &Event) -> Option<Event> {
        let route = self.events.get(event.kind)?.as_ref()?;
        let mut row = Vec::new();
        route.carry(&event.words, &mut row, &self.limits, &mut self.report);
        Some(Event { layout: route.to.clone(), kind: route.index, words: row.into(), ..*event })
    }

    pub(crate) fn moment(&mut self, moment: &Moment, out: &mut Moment) {
        out.copy_from(moment);
        for info in &mut out.gone {
            if let Some(renamed) = self.templates.get(&*info.template) {
                info.template = renamed.clone();
            }
        }
        if !out.events.is_empty() {
            out.events
                .retain_mut(|event| self.event(event).map(|migrated| *event = migrated).is_some());
        }
    }
}

impl fmt::Debug for Migration {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Migration").field("notes", &self.report.notes).finish_non_exhaustive()
    }
}

/// A schema lists only the templates that were renamed, so each side is taken to have the names
/// that the other's renames speak of, unless it has renamed them itself.
fn template_renames(
    from: &Schema,
    to: &Schema,
    report: &mut Compatibility,
) -> HashMap<String, Arc<str>> {
    let (recorded, reader) = (&from.0.templates, &to.0.templates);
    let knows =
        |side: &std::collections::BTreeMap<String, Vec<String>>, name: &String, old: &String| {
            side.get(name).is_some_and(|was| was.contains(old))
        };
    let mut renames = std::collections::BTreeMap::new();
    // The replay is the newer: go back to the latest name that the reader has.
    for (name, was) in recorded.iter().filter(|(name, _)| !reader.contains_key(*name)) {
        let known = was.iter().rev().find(|old| reader.contains_key(*old));
        renames.extend(known.or(was.first()).map(|old| (name, old)));
    }
    for (name, was) in reader {
        let past = |old: &&String| {
            knows(recorded, name, old) || was.iter().any(|later| knows(recorded, later, old))
        };
        renames.extend(was.iter().filter(|old| !past(old)).map(|old| (old, name)));
    }
    for (old, new) in &renames {
        rule::note_rename(old, new, &format!("template {new}"), report);
    }
    renames.into_iter().map(|(old, new)| (old.clone(), new.as_str().into())).collect()
}
