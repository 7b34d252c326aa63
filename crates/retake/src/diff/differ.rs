//! Finds what turns a state into a world that it is told of piece by piece.

use std::collections::BTreeMap;

use super::delta::Delta;
use crate::diff::delta::Crossing;
use crate::row::rows::{RowId, Rows};
use crate::world::state::{State, absent};
use crate::{Audience, Entity, EntityInfo, Key, Result};

/// The new world need never be whole, so a checkpoint is compared as it is decoded.
pub(crate) struct Differ<'a> {
    old: &'a State,
    out: &'a mut Delta,
    /// By place, whether the new world has each entity of the old.
    kept_entities: Vec<bool>,
    /// The same for rows by slot, one table after another.
    kept_rows: Vec<bool>,
    /// Where each component starts in `kept_rows`.
    starts: Vec<usize>,
}

impl<'a> Differ<'a> {
    pub fn new(old: &'a State, out: &'a mut Delta) -> Self {
        out.clear();
        let mut rows = 0;
        let starts = old.tables.iter().map(|table| {
            rows += table.entities.len();
            rows - table.entities.len()
        });
        let (starts, kept_entities) = (starts.collect(), vec![false; old.len()]);
        Self { old, out, kept_entities, kept_rows: vec![false; rows], starts }
    }

    pub fn entity(&mut self, info: &EntityInfo) {
        let Some((place, old)) = self.old.place_and_info(info.id) else {
            return self.out.arrivals.push(Crossing { entity: info.clone(), by_view: false });
        };
        self.kept_entities[place] = true;
        if old != info {
            self.out.relinks.push(info.clone());
        }
    }

    pub fn rows(&mut self, component: usize, entities: &[Entity], rows: &Rows) {
        for (places, slot) in self.old.runs(component, entities) {
            let Some(slot) = slot else {
                self.out.added.entry(component, &rows.layout).extend_from(entities, rows, places);
                continue;
            };
            let old = &self.old.tables[component].rows;
            self.kept_rows[self.starts[component] + slot..][..places.len()].fill(true);
            for places in old.differences(slot, rows, places.clone()).runs(places.start) {
                let changed = self.out.changed_mut().entry(component, &rows.layout);
                changed.extend_from(entities, rows, places);
            }
        }
    }

    /// Takes a delta's arrivals and added rows away, as parts of the new world.
    pub fn take_additions(&mut self, part: &mut Delta) {
        part.arrivals.drain(..).for_each(|Crossing { entity: info, .. }| self.entity(&info));
        for (component, rows) in part.added.iter() {
            self.rows(component, rows.entities(), rows.rows());
        }
        part.added.clear();
    }

    /// Ends with the new world's gone keys. Fails if it has a row of an entity that it lacks.
    pub fn finish(self, gone: &BTreeMap<Key, Audience>) -> Result<()> {
        let Self { old, out, kept_entities, kept_rows, starts } = self;
        let departed = old.infos().zip(&kept_entities).filter(|(_, kept)| !**kept);
        out.departures
            .extend(departed.map(|(info, _)| Crossing { entity: info.id, by_view: false }));
        for (key, &audience) in gone {
            if old.gone.get(key) != Some(&audience) {
                out.keys.push((key.clone(), Some(audience)));
            }
        }
        let restored = old.gone.keys().filter(|key| !gone.contains_key(key));
        out.keys.extend(restored.map(|key| (key.clone(), None)));
        out.departures.sort_unstable();
        let mut orphan = None;
        for (component, (table, start)) in old.tables.iter().zip(starts).enumerate() {
            for (&entity, &kept) in table.entities.iter().zip(&kept_rows[start..]) {
                match (kept, out.departs(entity)) {
                    (false, false) => out.removed.push(RowId { component, entity }),
                    (true, true) => orphan = Some(entity),
                    _ => {}
                }
            }
        }
        out.sort();
        orphan.map_or(Ok(()), |entity| Err(absent(entity)))
    }
}

impl State {
    /// Fills `delta` with what turns this state into `new`, whose schema extends its own.
    pub fn diff(&self, new: &Self, delta: &mut Delta) {
        let mut differ = Differ::new(self, delta);
        new.infos().for_each(|info| differ.entity(info));
        for (component, table) in new.tables.iter().enumerate() {
            differ.rows(component, &table.entities, &table.rows);
        }
        // A state has no row without its entity.
        _ = differ.finish(&new.gone);
    }

    /// Adds to `delta` what makes one entity as it is in `new`.
    pub fn diff_entity(&self, new: &Self, entity: Entity, delta: &mut Delta) {
        match (self.info(entity), new.info(entity)) {
            (None, None) => return,
            (Some(_), None) => return delta.departures.push(Crossing { entity, by_view: false }),
            (None, Some(info)) => {
                delta.arrivals.push(Crossing { entity: info.clone(), by_view: false });
            }
            (Some(old), Some(info)) => delta.relinks.extend((old != info).then(|| info.clone())),
        }
        let id = |component| RowId { component, entity };
        let lost = self.rows(entity).map(|(component, _)| id(component));
        delta.removed.extend(lost.filter(|&id| new.row(id).is_none()));
        for (component, row) in new.rows(entity) {
            let old = self.row(id(component));
            if old != Some(row) {
                let layout = self.schema.layout(component);
                delta.push_row(id(component), layout, old.is_some(), &row.words());
            }
        }
    }

    /// Fills `undo` with what would undo `delta`, once that is applied to this state.
    pub fn inverse_into(&self, delta: &Delta, undo: &mut Delta) {
        undo.clear();
        undo.departures.extend(delta.arrivals.iter().map(|Crossing { entity: info, by_view }| {
            Crossing { entity: info.id, by_view: *by_view }
        }));
        undo.relinks.extend(delta.relinks.iter().filter_map(|info| self.info(info.id).cloned()));
        for (key, _) in &delta.keys {
            undo.keys.push((key.clone(), self.gone.get(key).copied()));
        }
        for &Crossing { entity, by_view } in &delta.departures {
            undo.arrivals
                .extend(self.info(entity).map(|info| Crossing { entity: info.clone(), by_view }));
            for (component, _) in self.rows(entity) {
                self.copy_rows(component, &[entity], &mut undo.added);
            }
        }
        for id in &delta.removed {
            self.copy_rows(id.component, &[id.entity], &mut undo.added);
        }
        undo.removed.extend(delta.added.ids().filter(|id| self.info(id.entity).is_some()));
        for (component, changed) in delta.changed().iter() {
            // Many of these are kept at once, so they get little more room than they need.
            let count = changed.entities().len();
            let room = count.next_multiple_of(count.next_power_of_two().div_ceil(32));
            let list = undo.changed_mut();
            list.entry(component, &self.tables[component].rows.layout).reserve_exact(room);
            self.copy_rows(component, changed.entities(), list);
        }
        undo.sort();
    }
}
