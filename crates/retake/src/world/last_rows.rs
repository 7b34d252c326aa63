//! The components that entities had when they went.

use std::ops::Range;

use super::state::State;
use crate::Entity;
use crate::row::rows::RowId;
use crate::schema::layout::Word;

/// The entities that went in one tick, and the components that they had then.
#[derive(Default)]
pub(super) struct LastRows {
    pub entities: Vec<Entity>,
    rows: Vec<(RowId, Range<usize>)>,
    words: Vec<Word>,
}

impl LastRows {
    pub fn keep(&mut self, entity: Entity, state: &State) {
        self.entities.push(entity);
        for (component, row) in state.rows(entity) {
            self.push(RowId { component, entity }, &row.words());
        }
    }

    pub fn extend(&mut self, other: &Self) {
        self.entities.extend(&other.entities);
        for (id, span) in &other.rows {
            self.push(*id, &other.words[span.clone()]);
        }
    }

    fn push(&mut self, id: RowId, row: &[Word]) {
        self.rows.push((id, self.words.len()..self.words.len() + row.len()));
        self.words.extend_from_slice(row);
    }

    /// Moves them to `ended`, in order. The latest counts for an entity that went twice.
    pub fn settle(&mut self, ended: &mut Self) {
        if self.entities.is_empty() && ended.entities.is_empty() {
            return;
        }
        std::mem::swap(self, ended);
        self.entities.clear();
        self.rows.clear();
        self.words.clear();
        let order = |(id, span): &(RowId, Range<usize>)| (id.entity, id.component, !span.start);
        ended.rows.sort_unstable_by_key(order);
        ended.rows.dedup_by_key(|(id, _)| *id);
    }

    pub fn of(&self, entity: Entity) -> impl Iterator<Item = (usize, &[Word])> {
        let first = self.rows.partition_point(|(id, _)| id.entity < entity);
        let rows = self.rows[first..].iter().take_while(move |(id, _)| id.entity == entity);
        rows.map(|(id, span)| (id.component, &self.words[span.clone()]))
    }
}
