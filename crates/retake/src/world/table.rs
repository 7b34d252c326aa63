//! The rows of one component in a world.

use std::sync::Arc;

use crate::Entity;
use crate::row::mask::BLOCK;
use crate::row::processor::with_wide_vectors;
use crate::row::rows::Rows;
use crate::schema::layout::Layout;

/// What a row costs beyond its words, so that empty components count toward the limit.
pub(crate) const ROW_OVERHEAD: usize = 3;

/// A table with this many rows may not fit in the cache, so those that are set are kept together.
pub(super) const LARGE: usize = 4096;

/// How many jumps for each of its rows show that a table is no longer in the order that it is set in.
/// It is high enough that sorting a table which is set at random adds little to the jumps' own cost.
const JUMPS_TO_A_SORT: usize = 8;

/// Packed, in no particular order. A row's place is its slot.
#[derive(Clone)]
pub(crate) struct Table {
    pub entities: Vec<Entity>,
    /// The journal's mark on each row.
    pub marks: Vec<u32>,
    pub rows: Rows,
    /// The rows before this have been set since they were added, and lie in the order of that. Only
    /// a large table has any.
    pub busy: usize,
    /// The slot after the one that was set last, which is likely to be set next.
    pub next: usize,
    /// How often a row far from `next` was set, since `busy` last started from nothing.
    jumps: usize,
    /// A cache of slots, by the entity's id. Its length is a power of two, or 0.
    guesses: Vec<u32>,
}

impl Table {
    pub fn new(layout: &Arc<Layout>) -> Self {
        Self {
            entities: Vec::new(),
            marks: Vec::new(),
            rows: Rows::new(layout),
            busy: 0,
            next: 0,
            jumps: 0,
            guesses: Vec::new(),
        }
    }

    /// What it counts for against the limit.
    #[inline]
    pub fn words(&self) -> usize {
        self.rows.words() + self.entities.len() * ROW_OVERHEAD
    }

    /// Whether rows are worth moving together, if so many are set at once.
    #[inline(always)]
    pub fn gathers(&self, count: usize) -> bool {
        self.entities.len() >= LARGE && count < self.entities.len() / 4
    }

    /// Finds most rows without a look at their entity's record.
    #[inline(always)]
    pub fn guess(&self, entity: Entity) -> Option<usize> {
        let slot = *self.guesses.get(self.bucket(entity))? as usize;
        (self.entities.get(slot) == Some(&entity)).then_some(slot)
    }

    /// Ids that are next to each other have buckets that are, and ids at a stride do not collide.
    #[inline(always)]
    fn bucket(&self, Entity(id): Entity) -> usize {
        let count = self.guesses.len();
        id.wrapping_add(id.wrapping_shr(count.trailing_zeros())) as usize & count.wrapping_sub(1)
    }

    /// Has [`guess`](Self::guess) find the row in this slot.
    #[inline]
    pub fn remember(&mut self, slot: usize) {
        let bucket = self.bucket(self.entities[slot]);
        self.guesses[bucket] = slot as u32;
    }

    /// Gives the next slots to these entities. The caller appends their rows.
    pub fn append(&mut self, entities: &[Entity], mark: u32) {
        let mut first = self.entities.len();
        self.entities.extend_from_slice(entities);
        let count = self.entities.len();
        self.marks.resize(count, mark);
        let buckets = count + count.min(LARGE);
        if self.guesses.len() < buckets {
            self.guesses = vec![0; buckets.next_power_of_two().max(8)];
            first = 0;
        }
        (first..count).for_each(|slot| self.remember(slot));
    }

    /// How many of `entities` lie one after another from `slot` on. The first does.
    #[inline(always)]
    pub fn run_length(&self, slot: usize, entities: &[Entity]) -> usize {
        match entities.get(1).is_some_and(|next| self.entities.get(slot + 1) == Some(next)) {
            true => common_length(entities, &self.entities[slot..]),
            false => 1,
        }
    }

    /// Trades values with a list that has the same columns, for as long as its rows are of fixed
    /// size, are found at once, and have marks below `limit`. Marks them, and returns how many.
    #[inline(always)]
    pub fn exchange_few(
        &mut self,
        entities: &[Entity],
        rows: &mut Rows,
        [limit, mark]: [u32; 2],
    ) -> usize {
        if self.rows.layout.root.width.is_none() {
            return 0;
        }
        for (place, &entity) in entities.iter().enumerate() {
            let Some(slot) = self.guess(entity).filter(|&slot| self.marks[slot] < limit) else {
                return place;
            };
            self.marks[slot] = mark;
            for (ours, theirs) in self.rows.columns.iter_mut().zip(&mut rows.columns) {
                ours.exchange_one(slot, theirs, place);
            }
        }
        entities.len()
    }

    /// Notes that a row other than the next is being set.
    #[inline]
    pub fn note_jump(&mut self, slot: usize) {
        if self.busy > 0 && slot.wrapping_sub(self.next) >= BLOCK {
            self.jumps += 1;
            if self.jumps > JUMPS_TO_A_SORT * self.entities.len() {
                self.jumps = 0;
                self.busy = 0;
            }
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

/// How many entities both lists start with. It compares eight at a time, which vectorises.
fn common_length(a: &[Entity], b: &[Entity]) -> usize {
    let whole = if a.len() < 16 {
        0
    } else {
        with_wide_vectors(
            #[inline(always)]
            || {
                let mut whole = 0;
                for (a, b) in a.as_chunks::<8>().0.iter().zip(b.as_chunks::<8>().0) {
                    if (0..8).fold(0, |bits, index| bits | (a[index].0 ^ b[index].0)) != 0 {
                        break;
                    }
                    whole += 8;
                }
                whole
            },
        )
    };
    whole + a[whole..].iter().zip(&b[whole..]).take_while(|(a, b)| a == b).count()
}
