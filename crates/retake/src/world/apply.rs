//! Applies a delta, which may come from a file.

use super::state::{State, Watch};
use crate::diff::delta::{Crossing, Delta};
use crate::{EntityInfo, Error, Result};

/// How many arrivals are moved before their memory is given back.
const FREED_AT_ONCE: usize = 1 << 15;

impl State {
    /// After an error, some of the delta has been applied.
    pub fn apply(&mut self, delta: &Delta, watch: &mut impl Watch) -> Result<()> {
        self.prepare_for(&delta.arrivals)?;
        for Crossing { entity: info, by_view } in &delta.arrivals {
            self.insert(info.clone(), *by_view, watch);
        }
        self.apply_after_arrivals(delta, watch)
    }

    /// Like [`apply`](Self::apply), but moves the arrivals, so that a level is not held twice.
    pub fn absorb(&mut self, delta: &mut Delta, watch: &mut impl Watch) -> Result<()> {
        self.prepare_for(&delta.arrivals)?;
        delta.arrivals.reverse();
        while let Some(Crossing { entity: info, by_view }) = delta.arrivals.pop() {
            self.insert(info, by_view, watch);
            if delta.arrivals.capacity() > delta.arrivals.len() + FREED_AT_ONCE {
                delta.arrivals.shrink_to_fit();
            }
        }
        self.apply_after_arrivals(delta, watch)
    }

    fn prepare_for(&mut self, arrivals: &[Crossing<EntityInfo>]) -> Result<()> {
        if arrivals.is_empty() {
            return Ok(());
        }
        if let Some(Crossing { entity: info, .. }) =
            arrivals.iter().find(|Crossing { entity: info, .. }| self.info(info.id).is_some())
        {
            return Err(info.id.blame(Error::invalid("it arrives twice")));
        }
        self.check_parents_of(arrivals)?;
        self.reserve(arrivals.len());
        Ok(())
    }

    fn apply_after_arrivals(&mut self, delta: &Delta, watch: &mut impl Watch) -> Result<()> {
        let mut moved = Vec::new();
        for info in &delta.relinks {
            moved.extend((self.parent(info.id) != info.parent).then_some(info.id));
            self.relink(info.clone(), watch)?;
        }
        for &Crossing { entity, by_view } in &delta.departures {
            self.delete(entity, by_view, watch)?;
        }
        for (key, gone) in &delta.keys {
            self.set_gone(key, *gone, watch);
        }
        for &id in &delta.removed {
            self.take(id, watch)?;
        }
        if !delta.relinks.is_empty() || !delta.departures.is_empty() {
            self.check_hierarchy(delta, &moved)?;
        }
        for (component, rows) in delta.added.iter().chain(delta.changed().iter()) {
            self.put_rows(component, rows.entities(), rows.rows(), watch)?;
        }
        self.check_limits(self.schema.limits())
    }

    /// Checks that a [`diff`](Self::diff) from this state gives no id to another thing.
    pub fn check_identities(&self, delta: &Delta) -> Result<()> {
        let is_reused =
            |new: &&EntityInfo| self.info(new.id).is_some_and(|old| !old.is_same_thing(new));
        let reused = delta.relinks.iter().find(is_reused);
        let reason = "the id now has another template or key, but an id names one thing for good";
        reused.map_or(Ok(()), |info| Err(info.id.blame(Error::invalid(reason))))
    }
}
