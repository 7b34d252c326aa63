//! The storage of a world. Writers and readers keep their own, with no journal.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::BuildHasher;
use std::ops::Range;
use std::sync::Arc;

use foldhash::HashMap;
use hashbrown::HashTable;
use smallvec::SmallVec;

use super::table::Table;
use crate::diff::row_list::RowList;
use crate::row::mask::BLOCK;
use crate::row::rows::{RowId, Rows};
use crate::schema::layout::{Layout, Word};
use crate::{Audience, Entity, EntityInfo, Error, Key, Limits, Result, Row, Schema};

/// Is told what a state held, just before that changes.
pub(crate) trait Watch {
    fn entity(&mut self, _id: Entity, _old: Option<&EntityInfo>, _by_view: Option<bool>) {}

    fn key(&mut self, _key: &Key, _old: Option<Audience>) {}

    /// Returns the watcher's mark for the new rows.
    fn add_rows(&mut self, _component: usize, _entities: &[Entity], _layout: &Arc<Layout>) -> u32 {
        0
    }

    /// Makes the replacement itself, since it may want the row both before and after.
    fn replace_row(&mut self, _component: usize, table: &mut Table, slot: usize, row: &[Word]) {
        table.rows.replace(slot, row);
    }

    /// The same for a run of rows, some of which may be as they are already.
    #[inline(always)]
    fn replace_rows(
        &mut self,
        _component: usize,
        table: &mut Table,
        first_slot: usize,
        source: &Rows,
        places: Range<usize>,
    ) {
        table.rows.assign(first_slot, source, places);
    }

    fn remove_row(&mut self, _component: usize, _table: &Table, _slot: usize) {}

    /// Puts a list of changed rows in `state`. It may keep the list, and leave an empty one.
    #[inline]
    fn absorb_rows(&mut self, state: &mut State, rows: &mut RowList) -> Result<()>
    where
        Self: Sized,
    {
        state.put_list(rows, self)
    }
}

impl Watch for () {}

#[derive(Clone)]
pub(crate) struct State {
    pub schema: Schema,
    /// Packed, as a hash table of records this large would be mostly empty space.
    records: Vec<EntityRecord>,
    /// Where each record is, hashed by its id.
    places: HashTable<u32>,
    hasher: foldhash::fast::RandomState,
    /// By component.
    pub tables: Vec<Table>,
    /// Pairs of parent and child.
    children: BTreeSet<(Entity, Entity)>,
    /// Pairs of owner and entity.
    owned: BTreeSet<(u64, Entity)>,
    pub gone: BTreeMap<Key, Audience>,
    /// How many live entities have each key.
    holders: HashMap<Key, usize>,
    pub(super) words: usize,
}

#[derive(Clone)]
struct EntityRecord {
    info: EntityInfo,
    /// Pairs of component and slot, in order.
    rows: SmallVec<[(u32, u32); 2]>,
}

impl EntityRecord {
    #[inline]
    fn find(&self, component: usize) -> Result<usize, usize> {
        self.rows.binary_search_by_key(&component, |row| row.0 as usize)
    }
}

pub(crate) fn absent(entity: Entity) -> Error {
    Error::invalid(format_args!("entity {entity} is not in the world"))
}

impl State {
    pub fn new(schema: &Schema) -> Self {
        let mut state = Self {
            schema: schema.clone(),
            records: Vec::new(),
            places: HashTable::new(),
            hasher: Default::default(),
            tables: Vec::new(),
            children: BTreeSet::new(),
            owned: BTreeSet::new(),
            gone: BTreeMap::new(),
            holders: HashMap::default(),
            words: 0,
        };
        state.extend(schema);
        state
    }

    /// Empties it, and keeps memory for as much again.
    pub fn clear(&mut self) {
        self.records.clear();
        self.places.clear();
        self.tables.iter_mut().for_each(Table::clear);
        self.children.clear();
        self.owned.clear();
        self.gone.clear();
        self.holders.clear();
        self.words = 0;
    }

    /// Takes on a schema that extends its own.
    pub fn extend(&mut self, schema: &Schema) {
        let added = &schema.0.components.layouts[self.tables.len()..];
        self.tables.extend(added.iter().map(Table::new));
        self.schema = schema.clone();
    }

    /// The same for another schema, whose first components have the same columns as its own.
    pub(super) fn take_schema(&mut self, schema: &Schema) {
        if !self.schema.is(schema) {
            for (table, layout) in self.tables.iter_mut().zip(&schema.0.components.layouts) {
                table.rows.layout = layout.clone();
            }
            self.extend(schema);
        }
    }

    pub fn len(&self) -> usize {
        self.records.len()
    }

    pub fn is_empty(&self) -> bool {
        self.records.is_empty() && self.gone.is_empty()
    }

    /// At least the memory that it takes.
    pub fn bytes(&self) -> usize {
        self.words * 8 + self.len() * size_of::<EntityRecord>()
    }

    #[inline]
    pub fn check_limits(&self, limits: &Limits) -> Result<()> {
        limits.check_entities(self.len().max(self.gone.len()) as u64)?;
        limits.check_world_words(self.words as u64).map(drop)
    }

    #[inline]
    fn find(&self, entity: Entity) -> Option<usize> {
        // A level that was spawned in order lies in order, which spares a miss in the cache.
        let guess = entity.0.wrapping_sub(self.records.first()?.info.id.0) as usize;
        match self.records.get(guess) {
            Some(record) if record.info.id == entity => Some(guess),
            _ => {
                let is_it = |&place: &u32| self.records[place as usize].info.id == entity;
                self.places.find(self.hasher.hash_one(entity), is_it).map(|&place| place as usize)
            }
        }
    }

    #[inline]
    fn record(&self, entity: Entity) -> Option<&EntityRecord> {
        self.find(entity).map(|place| &self.records[place])
    }

    #[inline]
    fn place(&self, entity: Entity) -> Result<usize> {
        self.find(entity).ok_or_else(|| absent(entity))
    }

    pub fn info(&self, entity: Entity) -> Option<&EntityInfo> {
        self.record(entity).map(|record| &record.info)
    }

    /// An entity, with its place among the [`infos`](Self::infos).
    pub fn place_and_info(&self, entity: Entity) -> Option<(usize, &EntityInfo)> {
        self.find(entity).map(|place| (place, &self.records[place].info))
    }

    /// In no particular order.
    pub fn infos(&self) -> impl Iterator<Item = &EntityInfo> {
        self.records.iter().map(|record| &record.info)
    }

    pub fn children(&self, parent: Entity) -> impl Iterator<Item = Entity> {
        self.children.range((parent, Entity(0))..=(parent, Entity(u64::MAX))).map(|pair| pair.1)
    }

    pub fn owned_by(&self, owner: u64) -> impl Iterator<Item = Entity> {
        self.owned.range((owner, Entity(0))..=(owner, Entity(u64::MAX))).map(|pair| pair.1)
    }

    /// The gone keys of one home.
    pub fn gone_from(&self, home: Option<Entity>) -> impl Iterator<Item = (&Key, Audience)> {
        let keys = self.gone.range(Key { home, name: Default::default() }..);
        keys.take_while(move |(key, _)| key.home == home).map(|(key, audience)| (key, *audience))
    }

    pub fn is_held(&self, key: &Key) -> bool {
        self.holders.contains_key(key)
    }

    /// Finds a row's slot. A right `hint` saves the look-up.
    #[inline(always)]
    pub fn slot(&self, id: RowId, hint: usize) -> Option<usize> {
        match self.tables.get(id.component)?.entities.get(hint) == Some(&id.entity) {
            true => Some(hint),
            false => self.look_up(id),
        }
    }

    #[inline]
    pub fn look_up(&self, id: RowId) -> Option<usize> {
        self.tables.get(id.component)?.guess(id.entity).or_else(|| self.recorded_slot(id))
    }

    /// Where the entity's record says that a row is.
    pub(super) fn recorded_slot(&self, id: RowId) -> Option<usize> {
        let record = self.record(id.entity)?;
        Some(record.rows[record.find(id.component).ok()?].1 as usize)
    }

    #[inline]
    pub fn row(&self, id: RowId) -> Option<Row<'_>> {
        self.look_up(id).map(|slot| Row::stored(&self.tables[id.component].rows, slot))
    }

    /// An entity's rows, by component.
    pub fn rows(&self, entity: Entity) -> impl Iterator<Item = (usize, Row<'_>)> {
        let rows = self.record(entity).into_iter().flat_map(|record| &record.rows);
        rows.map(|&(component, slot)| {
            (component as usize, Row::stored(&self.tables[component as usize].rows, slot as usize))
        })
    }

    /// Adds to a list the rows that these entities have of a component.
    pub fn copy_rows(&self, component: usize, entities: &[Entity], out: &mut RowList) {
        let runs = self.runs(component, entities);
        let mut runs =
            runs.filter_map(|(places, slot)| Some(slot?..slot? + places.len())).peekable();
        while let Some(mut slots) = runs.next() {
            while let Some(more) = runs.next_if(|more| more.start == slots.end) {
                slots.end = more.end;
            }
            let Table { entities, rows, .. } = &self.tables[component];
            out.entry(component, &rows.layout).extend_from(entities, rows, slots);
        }
    }

    /// Cuts a list of entities into runs of up to a block whose rows lie together, each with its
    /// first slot. An entity that lacks the component is a run of its own.
    pub fn runs(
        &self,
        component: usize,
        entities: &[Entity],
    ) -> impl Iterator<Item = (Range<usize>, Option<usize>)> {
        let (mut place, mut next_slot) = (0, 0);
        std::iter::from_fn(move || {
            let slot = self.slot(RowId { component, entity: *entities.get(place)? }, next_slot);
            let block = &entities[place..entities.len().min(place + BLOCK)];
            let length = slot.map_or(1, |slot| self.tables[component].run_length(slot, block));
            next_slot = slot.map_or(next_slot, |slot| slot + length);
            place += length;
            Some((place - length..place, slot))
        })
    }

    /// Notes where an entity's new row is. False if the entity is absent, or has such a row.
    pub(super) fn add_slot(&mut self, id: RowId, slot: usize) -> bool {
        let Some(place) = self.find(id.entity) else { return false };
        let record = &mut self.records[place];
        let row = (id.component as u32, slot as u32);
        // Whole entities arrive in order of component.
        if record.rows.last().is_none_or(|last| last.0 < row.0) {
            record.rows.push(row);
            return true;
        }
        let Err(index) = record.find(id.component) else { return false };
        record.rows.insert(index, row);
        true
    }

    /// Notes that an entity's row has moved.
    pub(super) fn move_slot(&mut self, id: RowId, slot: usize) {
        if let Some(place) = self.find(id.entity)
            && let Ok(index) = self.records[place].find(id.component)
        {
            self.records[place].rows[index].1 = slot as u32;
        }
    }

    /// Notes that an entity no longer has a row, and says where that was.
    pub(super) fn forget_slot(&mut self, id: RowId) -> Result<Option<usize>> {
        let place = self.place(id.entity)?;
        let record = &mut self.records[place];
        Ok(record.find(id.component).ok().map(|index| record.rows.remove(index).1 as usize))
    }

    /// Makes room for more entities at once, which spares moving them as the table grows.
    pub fn reserve(&mut self, more: usize) {
        let Self { records, places, hasher, .. } = self;
        records.reserve(more);
        places.reserve(more, |&place| hasher.hash_one(records[place as usize].info.id));
    }

    /// Adds an entity that is not there.
    pub fn insert(&mut self, info: EntityInfo, by_view: bool, watch: &mut impl Watch) {
        watch.entity(info.id, None, Some(by_view));
        self.index(&info);
        let Self { records, places, hasher, .. } = self;
        let hash = |&place: &u32| hasher.hash_one(records[place as usize].info.id);
        places.insert_unique(hasher.hash_one(info.id), records.len() as u32, hash);
        records.push(EntityRecord { info, rows: SmallVec::new() });
    }

    pub fn relink(&mut self, info: EntityInfo, watch: &mut impl Watch) -> Result<()> {
        let place = self.place(info.id)?;
        let record = &mut self.records[place];
        watch.entity(info.id, Some(&record.info), None);
        let old = std::mem::replace(&mut record.info, info.clone());
        self.unindex(&old);
        self.index(&info);
        Ok(())
    }

    /// Removes an entity and its rows, but not its children.
    pub fn delete(
        &mut self,
        entity: Entity,
        by_view: bool,
        watch: &mut impl Watch,
    ) -> Result<EntityInfo> {
        let place = self.place(entity)?;
        let EntityRecord { info, rows } = self.records.swap_remove(place);
        let Self { records, places, hasher, .. } = self;
        if let Ok(entry) = places.find_entry(hasher.hash_one(entity), |&it| it as usize == place) {
            entry.remove();
        }
        let was_last = |&it: &u32| it as usize == records.len();
        if let Some(moved) = records.get(place)
            && let Some(entry) = places.find_mut(hasher.hash_one(moved.info.id), was_last)
        {
            *entry = place as u32;
        }
        watch.entity(entity, Some(&info), Some(by_view));
        self.unindex(&info);
        for (component, slot) in rows {
            self.vacate(component as usize, slot as usize, watch);
        }
        Ok(info)
    }

    fn index(&mut self, info: &EntityInfo) {
        self.words += info.words();
        self.owned.extend(info.owner.map(|owner| (owner, info.id)));
        self.children.extend(info.parent.map(|parent| (parent, info.id)));
        if let Some(key) = &info.key {
            *self.holders.entry(key.clone()).or_default() += 1;
        }
    }

    fn unindex(&mut self, info: &EntityInfo) {
        self.words -= info.words();
        if let Some(owner) = info.owner {
            self.owned.remove(&(owner, info.id));
        }
        if let Some(parent) = info.parent {
            self.children.remove(&(parent, info.id));
        }
        if let Some((key, count)) = info.key.as_ref().and_then(|key| self.holders.remove_entry(key))
            && count > 1
        {
            self.holders.insert(key, count - 1);
        }
    }

    pub fn set_gone(&mut self, key: &Key, gone: Option<Audience>, watch: &mut impl Watch) {
        let old = match gone {
            Some(audience) => self.gone.insert(key.clone(), audience),
            None => self.gone.remove(key),
        };
        let words = |held: Option<Audience>| held.map_or(0, |_| key.name.len() / 8);
        self.words = self.words + words(gone) - words(old);
        if old != gone {
            watch.key(key, old);
        }
    }
}
