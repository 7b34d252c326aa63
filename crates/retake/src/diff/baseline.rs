//! The state that a frame is coded against.

use std::borrow::Cow;

use super::delta::Step;
use crate::row::rows::{RowId, RowRef};
use crate::world::state::State;
use crate::{Entity, EntityInfo, Result};

/// A state, and the frames after it that have been decoded but not yet applied.
///
/// That lets a player look ahead without a second world.
#[derive(Clone, Copy)]
pub(crate) struct Baseline<'a> {
    pub state: &'a State,
    pub pending: &'a [Step],
}

impl<'a> Baseline<'a> {
    pub fn of(state: &'a State) -> Self {
        Self { state, pending: &[] }
    }

    pub fn entities(self) -> usize {
        self.pending.iter().fold(self.state.len(), |count, Step { delta, .. }| {
            (count + delta.arrivals.len()).saturating_sub(delta.departures.len())
        })
    }

    /// `slot` is where the state probably has the row, and is corrected.
    #[inline]
    pub fn row(self, id: RowId, slot: &mut usize) -> Option<RowRef<'a>> {
        for Step { delta, .. } in self.pending.iter().rev() {
            if let Some(row) = delta.changed().find(id).or_else(|| delta.added.find(id)) {
                return Some(row);
            }
            if delta.departs(id.entity) || delta.removed.binary_search(&id).is_ok() {
                return None;
            }
        }
        *slot = self.state.slot(id, *slot)?;
        Some(self.state.tables[id.component].rows.get(*slot))
    }

    pub fn info(self, entity: Entity) -> Option<&'a EntityInfo> {
        for Step { delta, .. } in self.pending.iter().rev() {
            if delta.departs(entity) {
                return None;
            }
            if let Some(info) = delta.relink(entity).or_else(|| delta.arrival(entity)) {
                return Some(info);
            }
        }
        self.state.info(entity)
    }

    /// It as one state, which is a copy if any frames are pending.
    pub fn to_state(self) -> Result<Cow<'a, State>> {
        let mut state = Cow::Borrowed(self.state);
        for step in self.pending {
            state.to_mut().apply(&step.delta, &mut ())?;
        }
        Ok(state)
    }
}
