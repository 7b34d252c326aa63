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
        self.relink_and_remove(delta, watch)?;
        self.put_list(&delta.added, watch)?;
        self.put_list(delta.changed(), watch)?;
        self.check_limits(self.schema.limits())
    }

    /// Like [`apply`](Self::apply), but may take the arrivals and the rows out of the delta, so that
    /// a level is not held twice and changed rows are not copied.
    pub fn absorb(&mut self, delta: &mut Delta, watch: &mut impl Watch) -> Result<()> {
        self.prepare_for(&delta.arrivals)?;
        delta.arrivals.reverse();
        while let Some(Crossing { entity: info, by_view }) = delta.arrivals.pop() {
            self.insert(info, by_view, watch);
            if delta.arrivals.capacity() > delta.arrivals.len() + FREED_AT_ONCE {
                delta.arrivals.shrink_to_fit();
            }
        }
        self.relink_and_remove(delta, watch)?;
        let mut added = Ok(());
        delta.added.for_each_mut(|component, rows| {
            if added.is_ok() {
                added = self.move_rows_in(component, rows, watch);
            }
        });
        added?;
        match delta.own_changed() {
            Some(changed) => watch.absorb_rows(self, changed)?,
            None => self.put_list(delta.changed(), watch)?,
        }
        self.check_limits(self.schema.limits())
    }

    #[inline]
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

    #[inline]
    fn relink_and_remove(&mut self, delta: &Delta, watch: &mut impl Watch) -> Result<()> {
        let mut moved = Vec::new();
        for info in &delta.relinks {
            if self.parent(info.id) != info.parent {
                moved.push(info.id);
            }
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
        Ok(())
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

#[cfg(test)]
mod tests {
    use crate::diff::delta::Delta;
    use crate::row::rows::RowId;
    use crate::{Entity, Replicate, Schema, World};

    #[derive(Replicate, Debug, Default, PartialEq)]
    struct Count(i64);

    /// A damaged file may call a row changed that is the same, is new, comes twice or has no entity.
    #[test]
    fn absorbing_odd_changes_still_gives_the_net_difference() {
        let schema = Schema::builder().component::<Count>().build().unwrap();
        let mut world = World::new(&schema);
        let [same, twice, new] = [(); 3].map(|()| world.spawn("counter"));
        world.set_many::<Count, _>([(same, Count(1)), (twice, Count(2))]).unwrap();
        world.end_tick();
        let mut delta = Delta::default();
        for (entity, count) in [(same, 1), (twice, 3), (twice, 4), (Entity(99), 5), (new, 6)] {
            delta.push_row(RowId { component: 0, entity }, schema.layout(0), true, &[count]);
        }
        let error = world.absorb(&mut delta).unwrap_err();
        assert_eq!(error.to_string(), "entity 99 is not in the world");
        let changes: Vec<_> = world.end_tick().changes().of::<Count>().collect();
        assert_eq!(changes, [(twice, Some(Count(2)), Some(Count(4))), (new, None, Some(Count(6)))]);
    }
}
