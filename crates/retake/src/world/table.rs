//! The rows of one component in a world.

use std::sync::Arc;

use crate::Entity;
use crate::row::rows::{BLOCK, Rows};
use crate::schema::layout::Layout;

/// What a row costs beyond its words, so that empty components count toward the limit.
pub(crate) const ROW_OVERHEAD: usize = 3;

/// A table with this many rows may not fit in the cache, so those that change are kept together.
const LARGE: usize = 4096;

/// Packed, in no particular order. A row's place is its slot.
#[derive(Clone)]
pub(crate) struct Table {
    pub entities: Vec<Entity>,
    /// The journal's mark on each row.
    pub marks: Vec<u32>,
    pub rows: Rows,
    /// The rows before this have changed since they were added. Only a large table has any.
    pub busy: usize,
    /// The slot after the one that was set last, which is likely to be set next.
    pub next: usize,
    /// By slot, where a host went instead when that one was expected. Only a large table has any.
    detours: Vec<u32>,
}

impl Table {
    pub fn new(layout: &Arc<Layout>) -> Self {
        Self {
            entities: Vec::new(),
            marks: Vec::new(),
            rows: Rows::new(layout),
            busy: 0,
            next: 0,
            detours: Vec::new(),
        }
    }

    /// What it counts for against the limit.
    #[inline]
    pub fn words(&self) -> usize {
        self.rows.words() + self.entities.len() * ROW_OVERHEAD
    }

    /// The slots whose rows may change where they are.
    #[inline(always)]
    pub fn changeable(&self) -> usize {
        if self.entities.len() < LARGE { self.entities.len() } else { self.busy }
    }

    /// Finds a row without a look-up, if the host sets rows in the same order as last time.
    #[inline(always)]
    pub fn expected_slot(&self, entity: Entity) -> Option<usize> {
        let is_at = |slot: &usize| self.entities.get(*slot) == Some(&entity);
        let detour = || self.detours.get(self.next).map(|&slot| slot as usize);
        Some(self.next).filter(is_at).or_else(|| detour().filter(is_at))
    }

    /// How many of `entities`, up to a block, lie one after another from `slot` on.
    #[inline]
    pub fn run_length(&self, slot: usize, entities: &[Entity]) -> usize {
        let pairs = || entities.iter().zip(&self.entities[slot..]).take(BLOCK);
        // With no early exit it vectorises, which pays once a run is likely to be long.
        let is_long = entities.get(1).is_some_and(|next| self.entities.get(slot + 1) == Some(next));
        if is_long && pairs().fold(0, |bits, (given, stored)| bits | (given.0 ^ stored.0)) == 0 {
            return pairs().len();
        }
        pairs().take_while(|(given, stored)| given == stored).count()
    }

    /// Remembers that this slot came when another was expected.
    pub fn note_detour(&mut self, slot: usize) {
        if self.entities.len() >= LARGE {
            self.detours.resize(self.detours.len().max(self.next + 1), 0);
            self.detours[self.next] = slot as u32;
        }
    }

    /// Empties it, and keeps its memory.
    pub fn clear(&mut self) {
        self.entities.clear();
        self.marks.clear();
        self.rows.clear();
        self.busy = 0;
    }

    pub fn swap(&mut self, a: usize, b: usize) {
        self.entities.swap(a, b);
        self.marks.swap(a, b);
        self.rows.swap(a, b);
    }

    /// Fills the slot with the last row.
    pub fn swap_remove(&mut self, slot: usize) {
        self.entities.swap_remove(slot);
        self.marks.swap_remove(slot);
        self.rows.swap_remove(slot);
    }
}
