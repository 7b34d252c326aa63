//! Moves a decoded checkpoint into an empty state, a piece at a time.

use crate::Result;
use crate::diff::delta::Delta;
use crate::world::state::State;

/// How many changed rows take as long as decoding or loading one entity or row of a checkpoint.
pub(super) const CHECKPOINT_WEIGHT: u64 = 3;

/// A piece has at least this many entities or rows.
const LEAST_PIECE: u64 = 2048;

#[derive(Default)]
pub(super) struct Preload {
    /// How many of the checkpoint's entities are in the state, and how many of its rows.
    entities: usize,
    rows: usize,
    piece: Delta,
}

/// The entities and rows that a checkpoint of this state has.
pub(super) fn size_of_checkpoint(state: &State) -> u64 {
    let rows: usize = state.tables.iter().map(|table| table.entities.len()).sum();
    (state.len() + rows) as u64
}

impl Preload {
    pub fn restart(&mut self) {
        self.entities = 0;
        self.rows = 0;
    }

    /// Loads a piece of about the size of `budget`. True if all had been loaded before.
    ///
    /// `checkpoint` then has only what is still to be applied.
    pub fn load(
        &mut self,
        checkpoint: &mut Delta,
        state: &mut State,
        budget: &mut u64,
    ) -> Result<bool> {
        let most = (*budget / CHECKPOINT_WEIGHT).clamp(LEAST_PIECE, u32::MAX.into()) as usize;
        self.piece.clear();
        let count = if self.entities < checkpoint.arrivals.len() {
            state.reserve(checkpoint.arrivals.len() - self.entities);
            self.take_entities(checkpoint, most)
        } else {
            self.take_rows(checkpoint, most)
        };
        if count == 0 {
            checkpoint.arrivals.clear();
            checkpoint.added.clear();
            return Ok(true);
        }
        *budget = budget.saturating_sub(CHECKPOINT_WEIGHT * count as u64);
        state.apply(&self.piece, &mut ()).map(|()| false)
    }

    fn take_entities(&mut self, checkpoint: &Delta, most: usize) -> usize {
        let rest = &checkpoint.arrivals[self.entities..];
        let mut piece = &rest[..most.min(rest.len())];
        // An entity cannot come before its parent.
        let last = piece.last().map(|it| it.entity.id);
        if piece.iter().any(|it| it.entity.parent > last) {
            piece = rest;
        }
        self.piece.arrivals.extend_from_slice(piece);
        self.entities += piece.len();
        piece.len()
    }

    fn take_rows(&mut self, checkpoint: &Delta, most: usize) -> usize {
        let (mut to_skip, mut count) = (self.rows, 0);
        for (component, added) in checkpoint.added.iter() {
            let (entities, rows) = (added.entities(), added.rows());
            let start = to_skip.min(entities.len());
            let length = (entities.len() - start).min(most - count);
            if length > 0 {
                let piece = self.piece.added.entry(component, &rows.layout);
                piece.extend_from(entities, rows, start..start + length);
            }
            to_skip -= start;
            count += length;
        }
        self.rows += count;
        count
    }
}
