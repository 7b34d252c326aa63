//! The storage of a world. Writers and readers keep their own, with no journal.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;
use smallvec::SmallVec;

use super::column::Column;
use crate::schema::layout::Word;
use crate::{Audience, Entity, EntityInfo, Error, Key, Result, Schema};

/// What a row costs beyond its words, so that empty components count toward the limit.
pub(crate) const ROW_OVERHEAD: usize = 3;

/// One component of one entity. Sorts by component first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct RowId {
    pub component: usize,
    pub entity: Entity,
}

/// Is told what a state held, just before that changes.
pub(crate) trait Watch {
    fn entity(&mut self, _id: Entity, _old: Option<&EntityInfo>, _by_view: Option<bool>) {}
    fn key(&mut self, _key: &Key, _old: Option<Audience>) {}
    /// `noted` is the watcher's own mark on the row, absent when the row is being removed.
    fn row(&mut self, _id: RowId, _slot: usize, _old: Option<&[Word]>, _noted: Option<&mut u64>) {}
}

impl Watch for () {}

#[derive(Clone)]
pub(crate) struct State {
    pub schema: Schema,
    /// Packed, as a table of records this large would be mostly empty space.
    records: Vec<Record>,
    places: HashMap<Entity, usize>,
    pub columns: Vec<Column>,
    /// Pairs of parent and child.
    children: BTreeSet<(Entity, Entity)>,
    /// Pairs of owner and entity.
    owned: BTreeSet<(u64, Entity)>,
    pub gone: BTreeMap<Key, Audience>,
    /// How many live entities have each key.
    holders: HashMap<Key, usize>,
    words: usize,
}

#[derive(Clone)]
struct Record {
    info: EntityInfo,
    /// Pairs of component and slot, in order.
    rows: SmallVec<[(u32, u32); 4]>,
}

impl Record {
    #[inline]
    fn find(&self, component: usize) -> Result<usize, usize> {
        self.rows.binary_search_by_key(&component, |row| row.0 as usize)
    }
}

/// A row that moves mostly differs at once, which spares the call that compares the rest.
#[inline(always)]
pub(super) fn same(old: &[Word], new: &[Word]) -> bool {
    old.first() == new.first() && old == new
}

pub(crate) fn absent(entity: Entity) -> Error {
    Error::invalid(format_args!("entity {entity} is not in the world"))
}

impl State {
    pub fn new(schema: &Schema) -> Self {
        let mut state = Self {
            schema: schema.clone(),
            records: Vec::new(),
            places: HashMap::default(),
            columns: Vec::new(),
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
        let Self { schema: _, records, places, columns, children, owned, gone, holders, words } =
            self;
        columns.iter_mut().for_each(Column::clear);
        records.clear();
        places.clear();
        holders.clear();
        (*children, *owned, *gone, *words) = Default::default();
    }

    /// Takes on a schema that extends its own.
    pub fn extend(&mut self, schema: &Schema) {
        let added = &schema.0.components.layouts[self.columns.len()..];
        self.columns.extend(added.iter().map(|layout| Column::new(layout.root.width)));
        self.schema = schema.clone();
    }

    pub fn len(&self) -> usize {
        self.records.len()
    }

    pub fn is_empty(&self) -> bool {
        self.records.is_empty() && self.gone.is_empty()
    }

    /// Roughly the memory that it takes.
    pub fn bytes(&self) -> usize {
        self.words * 8 + self.len() * size_of::<Record>()
    }

    pub fn check_limits(&self) -> Result<()> {
        let limits = self.schema.limits();
        limits.check_entities(self.len().max(self.gone.len()) as u64)?;
        limits.check_world_words(self.words as u64).map(drop)
    }

    #[inline]
    fn find(&self, entity: Entity) -> Option<usize> {
        // A level that was spawned in order lies in order, which spares a miss in the cache.
        let guess = entity.0.wrapping_sub(self.records.first()?.info.id.0) as usize;
        match self.records.get(guess) {
            Some(record) if record.info.id == entity => Some(guess),
            _ => self.places.get(&entity).copied(),
        }
    }

    #[inline]
    fn record(&self, entity: Entity) -> Option<&Record> {
        self.find(entity).map(|place| &self.records[place])
    }

    #[inline]
    fn place(&self, entity: Entity) -> Result<usize> {
        self.find(entity).ok_or_else(|| absent(entity))
    }

    pub fn info(&self, entity: Entity) -> Option<&EntityInfo> {
        self.record(entity).map(|record| &record.info)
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
        match self.columns.get(id.component)?.entities.get(hint) == Some(&id.entity) {
            true => Some(hint),
            false => self.look_up(id),
        }
    }

    fn look_up(&self, id: RowId) -> Option<usize> {
        let record = self.record(id.entity)?;
        Some(record.rows[record.find(id.component).ok()?].1 as usize)
    }

    #[inline]
    pub fn row(&self, id: RowId, hint: usize) -> Option<&[Word]> {
        self.slot(id, hint).map(|slot| self.columns[id.component].row(slot))
    }

    /// An entity's rows, by component.
    pub fn rows(&self, entity: Entity) -> impl Iterator<Item = (usize, &[Word])> {
        let rows = self.record(entity).into_iter().flat_map(|record| &record.rows);
        rows.map(|&(component, slot)| {
            (component as usize, self.columns[component as usize].row(slot as usize))
        })
    }

    /// Makes room for more entities at once, which spares moving them as the table grows.
    pub fn reserve(&mut self, more: usize) {
        self.records.reserve(more);
        self.places.reserve(more);
    }

    /// Adds an entity that is not there.
    pub fn insert(&mut self, info: EntityInfo, by_view: bool, watch: &mut impl Watch) {
        watch.entity(info.id, None, Some(by_view));
        self.index(&info);
        self.places.insert(info.id, self.records.len());
        self.records.push(Record { info, rows: SmallVec::new() });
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
        let place = self.places.remove(&entity).ok_or_else(|| absent(entity))?;
        let Record { info, rows } = self.records.swap_remove(place);
        self.places.extend(self.records.get(place).map(|moved| (moved.info.id, place)));
        watch.entity(entity, Some(&info), Some(by_view));
        self.unindex(&info);
        for (component, slot) in rows {
            self.vacate(RowId { component: component as usize, entity }, slot as usize, watch);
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

    /// Checks that the world may hold a row of `new` words in place of one of `old`.
    #[inline(always)]
    pub fn check_room(&self, old: Option<usize>, new: usize) -> Result<()> {
        let words = self.words + new + ROW_OVERHEAD - old.map_or(0, |old| old + ROW_OVERHEAD);
        self.schema.limits().check_world_words(words as u64).map(drop)
    }

    /// Adds or replaces a row, whose `slot` has been looked up. Returns where it is now.
    #[inline(always)]
    pub fn put(
        &mut self,
        id: RowId,
        slot: Option<usize>,
        row: &[Word],
        watch: &mut impl Watch,
    ) -> Result<usize> {
        let Some(mut slot) = slot else { return self.add(id, row, watch) };
        let column = &self.columns[id.component];
        if same(column.row(slot), row) {
            return Ok(slot);
        }
        if slot >= column.changeable() {
            slot = self.make_busy(id.component, slot);
        }
        let column = &mut self.columns[id.component];
        let (mut noted, old) = (column.noted[slot], column.row(slot));
        self.words = self.words + row.len() - old.len();
        watch.row(id, slot, Some(old), Some(&mut noted));
        column.noted[slot] = noted;
        column.replace(slot, row);
        Ok(slot)
    }

    #[cold]
    fn make_busy(&mut self, component: usize, slot: usize) -> usize {
        let front = self.columns[component].busy;
        self.columns[component].busy += 1;
        self.swap(component, [front, slot]);
        front
    }

    fn swap(&mut self, component: usize, slots: [usize; 2]) {
        self.columns[component].swap(slots);
        slots.into_iter().for_each(|slot| self.note_slot(component, slot));
    }

    /// Tells the entity whose row has come to this slot.
    fn note_slot(&mut self, component: usize, slot: usize) {
        let entity = self.columns[component].entities.get(slot);
        if let Some(&place) = entity.and_then(|entity| self.places.get(entity))
            && let Ok(index) = self.records[place].find(component)
        {
            self.records[place].rows[index].1 = slot as u32;
        }
    }

    fn add(&mut self, id: RowId, row: &[Word], watch: &mut impl Watch) -> Result<usize> {
        let place = self.place(id.entity)?;
        let (record, column) = (&mut self.records[place], &mut self.columns[id.component]);
        let slot = column.push(id.entity, row);
        let place = record.find(id.component).unwrap_or_else(|place| place);
        record.rows.insert(place, (id.component as u32, slot as u32));
        watch.row(id, slot, None, Some(&mut column.noted[slot]));
        self.words += row.len() + ROW_OVERHEAD;
        Ok(slot)
    }

    /// Removes a row, if the entity has it.
    pub fn take(&mut self, id: RowId, watch: &mut impl Watch) -> Result<()> {
        let place = self.place(id.entity)?;
        let record = &mut self.records[place];
        if let Ok(place) = record.find(id.component) {
            let (_, slot) = record.rows.remove(place);
            self.vacate(id, slot as usize, watch);
        }
        Ok(())
    }

    fn vacate(&mut self, id: RowId, mut slot: usize, watch: &mut impl Watch) {
        let column = &mut self.columns[id.component];
        watch.row(id, slot, Some(column.row(slot)), None);
        self.words -= column.row(slot).len() + ROW_OVERHEAD;
        if slot < column.busy {
            column.busy -= 1;
            let last_busy = column.busy;
            self.swap(id.component, [slot, last_busy]);
            slot = last_busy;
        }
        self.columns[id.component].swap_remove(slot);
        self.note_slot(id.component, slot);
    }
}
