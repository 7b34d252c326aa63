//! Reads a tick's changes to one component out of the journal's lists.

use std::sync::Arc;

use super::row_journal::{OldRows, SettledRows};
use super::state::State;
use crate::diff::row_list::EntityRows;
use crate::row::rows::{RowId, RowRef};
use crate::schema::layout::Layout;
use crate::{Entity, Row};

/// Stands for the next entity of a list that has run out.
const END: Entity = Entity(u64::MAX);

/// Yields entities in order of id, each with its old and its new row.
pub(super) struct RowChanges<'a> {
    state: &'a State,
    component: usize,
    layout: &'a Arc<Layout>,
    added: &'a [Entity],
    removed: &'a [Entity],
    changed: Cursor<'a>,
    exchanged: Cursor<'a>,
    old: OldRows<'a>,
    /// Where the table probably has the next row.
    next_slot: usize,
}

/// Goes through a list in order of id.
struct Cursor<'a> {
    list: Option<&'a EntityRows>,
    rank: usize,
    entity: Entity,
    row: RowRef<'a>,
}

impl<'a> RowChanges<'a> {
    pub fn new(settled: &'a SettledRows, state: &'a State, component: usize) -> Self {
        let notes = settled.notes.get(component);
        Self {
            state,
            component,
            layout: state.schema.layout(component),
            added: notes.map_or(&[], |notes| &notes.added),
            removed: notes.map_or(&[], |notes| &notes.removed),
            changed: Cursor::at(settled.changed.get(component), 0),
            exchanged: Cursor::at(settled.exchanged.get(component), 0),
            old: settled.old_rows(component),
            next_slot: 0,
        }
    }

    #[inline]
    fn stored(&mut self, entity: Entity) -> Option<RowRef<'a>> {
        let slot = self.state.slot(RowId { component: self.component, entity }, self.next_slot)?;
        self.next_slot = slot + 1;
        Some(self.state.tables[self.component].rows.get(slot))
    }
}

impl<'a> Iterator for RowChanges<'a> {
    type Item = (Entity, Option<Row<'a>>, Option<Row<'a>>);

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        let first = |list: &[Entity]| list.first().copied().unwrap_or(END);
        loop {
            let (added, removed) = (first(self.added), first(self.removed));
            let entity = added.min(removed).min(self.changed.entity).min(self.exchanged.entity);
            let (old, new) = if entity == END {
                return None;
            } else if entity == self.changed.entity {
                (self.old.find(entity), Some(self.changed.advance()))
            } else if entity == self.exchanged.entity {
                let (old, new) = (Some(self.exchanged.advance()), self.stored(entity));
                if old == new {
                    continue;
                }
                (old, new)
            } else if entity == added {
                self.added = &self.added[1..];
                (None, self.stored(entity))
            } else {
                self.removed = &self.removed[1..];
                (self.old.find(entity), None)
            };
            let row = |source| Row { layout: self.layout, source };
            return Some((entity, old.map(row), new.map(row)));
        }
    }
}

impl<'a> Cursor<'a> {
    #[inline]
    fn at(list: Option<&'a EntityRows>, rank: usize) -> Self {
        let next = list.and_then(|list| list.ranked(rank));
        let (entity, row) = next.unwrap_or((END, RowRef::Flat(&[])));
        Self { list, rank, entity, row }
    }

    /// Returns the row that it was at.
    #[inline]
    fn advance(&mut self) -> RowRef<'a> {
        let row = self.row;
        *self = Self::at(self.list, self.rank + 1);
        row
    }
}
