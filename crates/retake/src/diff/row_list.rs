//! Rows apart from any world, as columns, each with its entity.

use std::ops::Range;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use super::by_component::{ByComponent, Entry};
use crate::Entity;
use crate::row::arena::held_bytes;
use crate::row::column::ColumnData;
use crate::row::mask::BLOCK;
use crate::row::prefetch::{AHEAD, Address, FEWEST_ROWS};
use crate::row::rows::{RowId, RowRef, Rows};
use crate::schema::layout::{Layout, Word};

/// Rows of any components.
pub(crate) type RowList = ByComponent<EntityRows>;

/// Rows of one component, in the order that they were added. No entity is there twice.
pub(crate) struct EntityRows {
    entities: Vec<Entity>,
    rows: Rows,
    /// The rows in order of id, or nothing if they lie so. Whoever reads first works it out, which
    /// spares a game's thread the sorting.
    order: OnceLock<Vec<u32>>,
    spare_order: Mutex<Vec<u32>>,
}

impl Entry for EntityRows {
    fn new(layout: &Arc<Layout>) -> Self {
        Self {
            entities: Vec::new(),
            rows: Rows::new(layout),
            order: OnceLock::new(),
            spare_order: Mutex::default(),
        }
    }

    #[inline]
    fn layout(&self) -> &Arc<Layout> {
        &self.rows.layout
    }

    #[inline]
    fn is_empty(&self) -> bool {
        self.entities.is_empty()
    }

    #[inline]
    fn clear(&mut self) {
        self.forget_order();
        self.entities.clear();
        self.rows.clear();
    }
}

impl EntityRows {
    pub fn entities(&self) -> &[Entity] {
        &self.entities
    }

    pub fn rows(&self) -> &Rows {
        &self.rows
    }

    /// For replacing values. The number of rows must stay as it is.
    #[inline]
    pub fn entities_and_values_mut(&mut self) -> (&[Entity], &mut Rows) {
        (&self.entities, &mut self.rows)
    }

    /// Empties it, and hands over its memory.
    pub fn take(&mut self) -> (Vec<Entity>, Rows) {
        let empty = Self::new(self.layout());
        let Self { entities, rows, .. } = std::mem::replace(self, empty);
        (entities, rows)
    }

    #[inline]
    pub fn push(&mut self, entity: Entity, row: &[Word]) {
        self.forget_order();
        self.entities.push(entity);
        self.rows.push(row);
    }

    /// Appends a row, and makes it that of `table` at `slot` too. Both have the same columns.
    #[inline]
    pub fn push_and_replace(
        &mut self,
        entity: Entity,
        row: &[Word],
        table: &mut Rows,
        slot: usize,
    ) {
        self.forget_order();
        self.entities.push(entity);
        table.replace_and_push(slot, row, &mut self.rows);
    }

    /// Appends entities. The caller then appends a value for each to every column.
    #[inline]
    pub fn append(&mut self, entities: &[Entity]) -> &mut [ColumnData] {
        self.forget_order();
        self.entities.extend_from_slice(entities);
        self.rows.len += entities.len();
        &mut self.rows.columns
    }

    /// Appends the rows at some places in `entities` and `rows`.
    #[inline]
    pub fn extend_from(&mut self, entities: &[Entity], rows: &Rows, places: Range<usize>) {
        self.forget_order();
        self.entities.extend_from_slice(&entities[places.clone()]);
        self.rows.extend_from(rows, places);
    }

    /// Makes room for so many more rows, and no more, in all but the fields whose size varies.
    pub fn reserve_exact(&mut self, rows: usize) {
        self.entities.reserve_exact(rows);
        self.rows.columns.iter_mut().for_each(|column| column.reserve_exact(rows));
    }

    /// Starts loading a third of the memory that `count` rows will soon be appended to. The
    /// caller does other work between the thirds.
    #[inline(always)]
    pub fn prefetch_room(&self, third: usize, count: usize) {
        if count < FEWEST_ROWS {
            return;
        }
        let place = self.entities.len() + BLOCK + AHEAD;
        if third == 0 {
            Address::of(&self.entities, place).prefetch::<Entity>(count);
        }
        for column in self.rows.columns.iter().skip(third).step_by(3) {
            column.address(place).prefetch::<i32>(count * column.width().unwrap_or(0));
        }
    }

    pub fn swap_remove(&mut self, place: usize) {
        self.forget_order();
        self.entities.swap_remove(place);
        self.rows.swap_remove(place);
    }

    /// In order of id.
    pub fn iter(&self) -> impl Iterator<Item = (Entity, RowRef<'_>)> {
        (0..).map_while(|rank| self.ranked(rank))
    }

    /// The row that is at this rank in order of id.
    #[inline]
    pub fn ranked(&self, rank: usize) -> Option<(Entity, RowRef<'_>)> {
        let place = self.order().get(rank).map_or(rank, |&place| place as usize);
        Some((*self.entities.get(place)?, self.rows.get(place)))
    }

    pub fn find(&self, entity: Entity) -> Option<RowRef<'_>> {
        self.find_after(entity, &mut 0)
    }

    /// Looks first at the rank `next`, and leaves that after the row, for ids that rise.
    #[inline]
    pub fn find_after(&self, entity: Entity, next: &mut usize) -> Option<RowRef<'_>> {
        let order = self.order();
        let place = |rank: usize| order.get(rank).map_or(rank, |&place| place as usize);
        let id = |rank: usize| self.entities.get(place(rank)).copied();
        if id(*next) != Some(entity) {
            let is_after_last = *next == 0 || id(*next - 1).is_some_and(|last| last < entity);
            if is_after_last && id(*next).is_none_or(|following| entity < following) {
                return None;
            }
            let rank = match order {
                [] => self.entities.binary_search(&entity),
                _ => order.binary_search_by_key(&entity, |&it| self.entities[it as usize]),
            };
            *next = rank.unwrap_or_else(|rank| rank);
            rank.ok()?;
        }
        *next += 1;
        Some(self.rows.get(place(*next - 1)))
    }

    #[inline]
    fn order(&self) -> &[u32] {
        if self.entities.len() < 2 {
            return &[];
        }
        self.order.get_or_init(|| {
            if self.entities.is_sorted() {
                return Vec::new();
            }
            let mut spare = self.spare_order.lock().unwrap_or_else(PoisonError::into_inner);
            let mut order = std::mem::take(&mut *spare);
            order.clear();
            order.extend(0..self.entities.len() as u32);
            order.sort_unstable_by_key(|&place| self.entities[place as usize]);
            order
        })
    }

    #[inline]
    fn forget_order(&mut self) {
        if self.order.get().is_some()
            && let Some(order) = self.order.take().filter(|order| !order.is_empty())
        {
            self.spare_order = Mutex::new(order);
        }
    }
}

impl RowList {
    /// In order of component, and then of id.
    pub fn rows(&self) -> impl Iterator<Item = (RowId, RowRef<'_>)> {
        self.iter().flat_map(|(component, rows)| {
            rows.iter().map(move |(entity, row)| (RowId { component, entity }, row))
        })
    }

    pub fn ids(&self) -> impl Iterator<Item = RowId> {
        self.rows().map(|(id, _)| id)
    }

    pub fn find(&self, id: RowId) -> Option<RowRef<'_>> {
        self.get(id.component)?.find(id.entity)
    }

    pub fn len(&self) -> usize {
        self.iter().map(|(_, each)| each.entities.len()).sum()
    }

    pub fn words(&self) -> usize {
        self.iter().map(|(_, each)| each.rows.words()).sum()
    }

    /// The memory that it has taken, whether or not that is in use.
    pub fn held_bytes(&self) -> usize {
        self.held_bytes_with(|each| {
            let columns = each.rows.columns.iter().map(ColumnData::held_bytes);
            let order = each.order.get().map_or(0, held_bytes);
            held_bytes(&each.entities)
                + held_bytes(&each.rows.columns)
                + order
                + columns.sum::<usize>()
        })
    }

    /// Roughly the memory that its rows take.
    pub fn bytes(&self) -> usize {
        let bytes = |each: &EntityRows| size_of_val(&each.entities[..]) + each.rows.bytes();
        self.iter().map(|(_, each)| size_of::<EntityRows>() + bytes(each)).sum()
    }
}
