//! Finds hidden data: whatever [`Filter::public`](crate::Filter::public) would leave out.
//!
//! It goes by what a replay holds. A schema that only declares an audience hides nothing.

use std::collections::VecDeque;

use crate::diff::delta::Step;
use crate::file::index::Index;
use crate::file::past::{PastEntry, parse_past};
use crate::file::piece::parse_audience;
use crate::file::record::{Record, kind};
use crate::file::scan::Scan;
use crate::schema::layout::{Layout, Node, Word, split};
use crate::schema::veil::{Onlooker, Veil};
use crate::world::state::State;
use crate::{Audience, Entity, EntityInfo, Event, Replay, Result, Schema};

/// In a record that `scan` has just taken. Frames and metadata are judged once they are decoded.
pub(super) fn in_record(record: &Record, scan: &Scan, index: &Index) -> Result<bool> {
    Ok(match record.kind {
        kind::AUDIENCE => parse_audience(record.payload)?.audience > Audience::All,
        kind::ATTACHMENT => {
            let attached = scan.attaching.as_ref().or(index.attachments.last());
            attached.is_none_or(|it| it.reach.audience > Audience::All)
        }
        // A part may end before the block that this belongs to.
        kind::PAST => {
            let mut entries = VecDeque::new();
            parse_past(record.payload, index.schema.limits(), &mut entries)?;
            entries.iter().any(|(_, it)| matches!(it, PastEntry::Gone(info) if in_entity(info)))
        }
        // A later version's record may hold anything.
        other => !kind::is_known(other),
    })
}

pub(super) fn in_meta(replay: &Replay) -> bool {
    replay.meta().iter().any(|(key, _)| replay.schema().meta_audience(key) > Audience::All)
}

/// In a frame that has led to `state`.
pub(super) fn in_frame(Step { moment, delta }: &Step, state: &State) -> bool {
    let mut entities = delta.arrivals.iter().map(|it| &it.entity).chain(&delta.relinks);
    let mut rows = delta.added.rows().chain(delta.changed().rows());
    let schema = &state.schema;
    entities.any(in_entity)
        || delta.keys.iter().any(|(_, gone)| gone.is_some_and(|it| it > Audience::All))
        || rows.any(|(id, row)| in_row(schema.layout(id.component), &row.words(), schema))
        || moment.events.iter().any(|event| in_event(event, schema))
}

fn in_entity(info: &EntityInfo) -> bool {
    info.audience > Audience::All
}

fn in_event(event: &Event, schema: &Schema) -> bool {
    event.subject_audience() > Audience::All || in_row(&event.layout, &event.words, schema)
}

fn in_row(layout: &Layout, row: &[Word], schema: &Schema) -> bool {
    let in_field = |(field, words)| in_value(field, words, layout.withheld(row));
    layout.definition.audience > Audience::All
        || (layout.root.restricts && split(layout.fields(), row).any(in_field))
        || (layout.root.has_secrecy && is_hidden_by_role(layout, row, schema))
}

/// Every entity counts as seen here, since a hidden one is found by itself.
fn is_hidden_by_role(layout: &Layout, row: &[Word], schema: &Schema) -> bool {
    let anyone = Onlooker {
        schema,
        entity: Entity::PLACEHOLDER,
        clearance: Audience::All,
        clearance_of: &|_| Some(Audience::All),
    };
    Veil::default().apply(layout, row, anyone).as_deref() != Some(row)
}

/// A value that equals its default tells as much as any other, unless the row says it is withheld.
fn in_value(node: &Node, words: &[Word], withheld: Option<Audience>) -> bool {
    if node.audience > Audience::All {
        return withheld.is_none_or(|widest| node.audience < widest) || words != node.default;
    }
    node.restricts && node.parts(words).any(|(part, words)| in_value(part, words, withheld))
}
