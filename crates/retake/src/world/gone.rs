//! What a frame keeps of the entities that its events are about and that are not in its world.

use std::ops::Range;

use foldhash::HashSet;

use super::state::State;
use crate::diff::delta::Moment;
use crate::row::rows::RowId;
use crate::schema::layout::Word;
use crate::{Entity, EntityInfo, Error, Frame, Key, Result, Row, Spawn, World};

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

impl Moment {
    pub fn gone_info(&self, entity: Entity) -> Option<&EntityInfo> {
        let place = self.gone.binary_search_by_key(&entity, |info| info.id).ok()?;
        Some(&self.gone[place])
    }

    /// Makes `gone` the subjects of the events, and their ancestors, for as far up as they are
    /// listed already or `recall` knows them.
    pub fn settle_gone<'a>(&mut self, recall: impl Fn(Entity) -> Option<&'a EntityInfo>) {
        self.gone.sort_by_key(|info| info.id);
        self.gone.dedup_by_key(|info| info.id);
        let (mut found, mut seen) = (Vec::new(), HashSet::default());
        for event in &self.events {
            let mut next = event.subject;
            while let Some(info) = next.and_then(|id| self.gone_info(id).or_else(|| recall(id))) {
                if !seen.insert(info.id) {
                    break;
                }
                next = info.parent;
                found.push(info.clone());
            }
        }
        found.sort_unstable_by_key(|info| info.id);
        self.gone = found;
    }
}

impl World {
    /// Says what an entity that is not in the world was, for this tick's events about it.
    ///
    /// Filters judge those events by it. The world needs no telling of an entity that it held.
    pub fn describe_gone(&mut self, spawn: Spawn) -> Result<()> {
        let Spawn { mut info, id, key_in_parent } = spawn;
        info.id = id.ok_or_else(|| Error::invalid("an entity that is gone needs an id"))?;
        info.key = key_in_parent.map(|name| Key::new(name, info.parent)).or(info.key);
        let limits = self.schema().limits();
        limits.check_entities(self.open.gone.len() as u64 + 1)?;
        limits.check_value_words(info.words() as u64 + 1).map_err(|e| info.id.blame(e))?;
        self.used_ids.note(info.id);
        self.open.gone.push(info);
        Ok(())
    }
}

impl<'a> Frame<'a> {
    /// What an entity last was, if it is not in the world and one of the events is about it or
    /// about a descendant that went with it.
    pub fn gone_info(self, entity: Entity) -> Option<&'a EntityInfo> {
        self.moment().gone_info(entity).filter(|_| !self.world.contains(entity))
    }

    /// The entities that the game took out in this tick, even if they came in it too. A replay has none.
    pub fn departures(self) -> &'a [Entity] {
        &self.world.ended_rows.entities
    }

    /// The last components of an entity that went in this tick. A replay has none.
    pub fn gone_rows(self, entity: Entity) -> impl Iterator<Item = Row<'a>> {
        let schema = self.world.schema();
        let rows = self.world.ended_rows.of(entity);
        rows.map(|(component, words)| Row::flat(schema.layout(component), words))
    }
}
