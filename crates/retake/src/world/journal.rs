//! Keeps the old value of whatever changes in a tick, and nets that out at its end.

use std::ops::Range;

use foldhash::HashMap;

use super::state::{RowId, State, Watch};
use crate::schema::layout::Word;
use crate::{Audience, Entity, EntityInfo, Key};

/// The tick in progress.
#[derive(Clone, Default)]
pub(crate) struct Journal {
    /// Counts the ticks ended. A row marked with `epoch + 1` has been noted in this one.
    epoch: u64,
    entities: HashMap<Entity, Passage>,
    keys: HashMap<Key, Option<Audience>>,
    rows: OldRows,
    depths: HashMap<Entity, usize>,
}

#[derive(Clone)]
struct Passage {
    old: Option<EntityInfo>,
    /// Whether its latest arrival or departure was an entering or a leaving.
    by_view: bool,
}

/// The net changes of the last tick, in the order that hosts are told of them.
#[derive(Clone, Default)]
pub(crate) struct Settled {
    pub arrivals: Vec<(Entity, bool)>,
    /// As they were before.
    pub relinks: Vec<EntityInfo>,
    pub keys: Vec<Key>,
    pub rows: OldRows,
    pub departures: Vec<(EntityInfo, bool)>,
}

#[derive(Clone, Default)]
pub(crate) struct OldRows {
    /// The components that have notes.
    pub touched: Vec<usize>,
    pub columns: Vec<OldColumn>,
}

#[derive(Clone, Default)]
pub(crate) struct OldColumn {
    pub notes: Vec<Note>,
    pub words: Vec<Word>,
    /// Whether some row was touched twice or removed, so that a note may be no change at all.
    tangled: bool,
}

#[derive(Clone)]
pub(crate) struct Note {
    pub entity: Entity,
    pub hint: usize,
    pub old: Option<Range<usize>>,
    order: usize,
}

impl Watch for Journal {
    fn entity(&mut self, id: Entity, old: Option<&EntityInfo>, by_view: Option<bool>) {
        let passage = self
            .entities
            .entry(id)
            .or_insert_with(|| Passage { old: old.cloned(), by_view: false });
        passage.by_view = by_view.unwrap_or(passage.by_view);
    }

    fn key(&mut self, key: &Key, old: Option<Audience>) {
        self.keys.entry(key.clone()).or_insert(old);
    }

    #[inline]
    fn row(&mut self, id: RowId, slot: usize, old: Option<&[Word]>, noted: Option<&mut u64>) {
        if self.rows.columns.len() <= id.component {
            self.rows.columns.resize_with(id.component + 1, OldColumn::default);
        }
        let column = &mut self.rows.columns[id.component];
        let mark = self.epoch + 1;
        let again = noted.map(|noted| std::mem::replace(noted, mark) == mark);
        column.tangled |= again != Some(false);
        if again == Some(true) {
            return;
        }
        if column.notes.is_empty() {
            self.rows.touched.push(id.component);
        }
        let start = column.words.len();
        column.words.extend_from_slice(old.unwrap_or_default());
        let old = old.map(|_| start..column.words.len());
        column.notes.push(Note { entity: id.entity, hint: slot, old, order: column.notes.len() });
    }
}

impl Journal {
    /// Whether the entity was despawned in this tick.
    pub fn despawned(&self, entity: Entity, state: &State) -> bool {
        state.info(entity).is_none()
            && self.entities.get(&entity).is_some_and(|passage| !passage.by_view)
    }

    /// How the entity was when the tick began, if it has been touched since.
    pub fn before(&self, entity: Entity) -> Option<&EntityInfo> {
        self.entities.get(&entity)?.old.as_ref()
    }

    /// Ends the tick, moving what is left of its changes to `out`.
    pub fn settle(&mut self, state: &State, out: &mut Settled) {
        self.epoch += 1;
        self.settle_entities(state, out);
        out.keys.clear();
        let keys = self.keys.drain().filter(|(key, old)| state.gone.get(key) != old.as_ref());
        out.keys.extend(keys.map(|(key, _)| key));
        out.keys.sort_unstable();
        std::mem::swap(&mut self.rows, &mut out.rows);
        for component in self.rows.touched.drain(..) {
            let column = &mut self.rows.columns[component];
            column.notes.clear();
            column.words.clear();
            column.tangled = false;
        }
        out.rows.touched.sort_unstable();
        for &component in &out.rows.touched {
            out.rows.columns[component].settle(component, state);
        }
    }

    fn settle_entities(&mut self, state: &State, out: &mut Settled) {
        out.arrivals.clear();
        out.relinks.clear();
        out.departures.clear();
        if self.entities.is_empty() {
            return;
        }
        let count = self.entities.len();
        for (id, Passage { old, by_view }) in self.entities.drain() {
            match (old, state.info(id)) {
                (None, Some(_)) => out.arrivals.push((id, by_view)),
                (Some(old), None) => out.departures.push((old, by_view)),
                (Some(old), Some(new)) if old != *new => out.relinks.push(old),
                _ => {}
            }
        }
        let mut rank = |id| (state.depth(id, &mut self.depths).unwrap_or(0), id);
        out.arrivals.sort_by_cached_key(|&(id, _)| rank(id));
        out.relinks.sort_by_cached_key(|info| rank(info.id));
        self.depths.clear();
        sort_children_first(&mut out.departures, &mut self.depths);
        self.depths.clear();
        // Draining costs the capacity, so a level load must not tax every later tick.
        self.entities.shrink_to((count * 4).max(1024));
        self.depths.shrink_to((count * 4).max(1024));
    }
}

fn sort_children_first(departures: &mut [(EntityInfo, bool)], depths: &mut HashMap<Entity, usize>) {
    departures.sort_unstable_by_key(|(info, _)| info.id);
    let departing_parent = |info: &EntityInfo| {
        let index = departures.binary_search_by_key(&info.parent?, |(info, _)| info.id).ok()?;
        Some(&departures[index].0)
    };
    for (info, _) in departures.iter() {
        let chain = || std::iter::successors(Some(info), |info| departing_parent(info));
        let unknown = chain().take_while(|info| !depths.contains_key(&info.id)).count();
        let base = chain().nth(unknown).map_or(0, |known| depths[&known.id]);
        depths.extend(
            chain().take(unknown).enumerate().map(|(up, info)| (info.id, base + unknown - up)),
        );
    }
    departures.sort_by_cached_key(|(info, _)| (std::cmp::Reverse(depths[&info.id]), info.id));
}

impl OldColumn {
    fn settle(&mut self, component: usize, state: &State) {
        self.notes.sort_unstable_by_key(|note| (note.entity, note.order));
        if self.tangled {
            self.notes.dedup_by_key(|note| note.entity);
            self.notes.retain(|note| {
                let old = note.old.clone().map(|span| &self.words[span]);
                old != state.row(RowId { component, entity: note.entity }, note.hint)
            });
        }
    }
}
