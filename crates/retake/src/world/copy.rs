//! Capturing from another world.

use crate::diff::delta::Delta;
use crate::{Error, Result, World};

impl World {
    /// Makes its entities, components and gone keys those of `other`, which has the same components.
    ///
    /// Only what differs is a change, and an entity that `other` lacks is despawned. The events,
    /// teleports and stale marks of the other's open tick are added to this one's, so this schema
    /// must start with the other's events. Costs the size of both worlds.
    ///
    /// Later spawns get no id that `other` has used, in a replay also before the moment shown.
    pub fn copy_from(&mut self, other: &Self) -> Result<()> {
        let delta = self.changes_to(other)?;
        for (info, _) in &delta.arrivals {
            self.past.check(info, false).map_err(|e| info.id.blame(e))?;
        }
        self.take_on(other, &delta)
    }

    /// Like [`copy_from`](Self::copy_from), for a prediction: what was despawned may come back.
    #[doc(hidden)]
    pub fn correct_from(&mut self, other: &Self) -> Result<()> {
        let delta = self.changes_to(other)?;
        self.take_on(other, &delta)
    }

    fn changes_to(&self, other: &Self) -> Result<Delta> {
        if !self.schema().holds_rows_of(other.schema()) {
            return Err(Error::schema("the worlds differ in their components or events"));
        }
        let limits = self.schema().limits();
        other.state.check_limits(other.schema().limits())?;
        limits.check_entities(other.len() as u64)?;
        limits.check_events((self.open.events.len() + other.open.events.len()) as u64)?;
        limits.check_world_words((self.event_words + other.event_words) as u64)?;
        let mut delta = Delta::default();
        self.state.diff(&other.state, &mut delta);
        self.state.check_identities(&delta).map(|()| delta)
    }

    fn take_on(&mut self, other: &Self, delta: &Delta) -> Result<()> {
        for info in delta.departures.iter().filter_map(|(entity, _)| self.state.info(*entity)) {
            self.past.note(info, self.reaches.of(info, &self.state), false, self.state.len());
        }
        self.apply(delta)?;
        self.event_words += other.event_words;
        self.used_ids.raise_to(other.used_ids);
        self.take_events(other);
        self.sources.clone_from(&other.sources);
        self.open.teleported.extend(&other.open.teleported);
        self.open.stale.extend(&other.open.stale);
        Ok(())
    }

    /// Only the other world knows of the subjects that came and went within it.
    fn take_events(&mut self, other: &Self) {
        let gone_from_other = |entity| other.past.info(entity).filter(|_| !other.contains(entity));
        let mut open = other.open.clone();
        open.settle_gone(gone_from_other);
        for event in open.events.iter_mut().filter(|event| event.reach.is_none()) {
            if let Some(info) = event.subject.and_then(gone_from_other) {
                let (reach, owner) = other.past.reach(info.id);
                event.reach = Some(reach.of_event(&event.layout, owner));
            }
        }
        self.open.events.append(&mut open.events);
        self.open.gone.append(&mut open.gone);
        self.open_rows.extend(&other.open_rows);
    }
}
