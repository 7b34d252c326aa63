//! Taking on the state of another world.

use std::collections::BTreeSet;
use std::fmt;

use super::state::State;
use crate::diff::delta::{Crossing, Delta};
use crate::{Changes, Entity, Error, Result, World};

/// A copy between larger worlds gives its memory back, as taking it is a small part of the cost.
const SMALL_WORLD_BYTES: usize = 1 << 20;

/// How [`World::copy_with`] treats the ids that a world remembers as gone.
#[derive(Clone, Copy, Default)]
#[non_exhaustive]
pub enum CopyMode<'a> {
    /// The other world is a later state. An entity that has gone cannot come back.
    #[default]
    Capture,
    /// The other world corrects a prediction, so what was despawned may come back.
    Correction,
    /// The game goes on from the other world, and forgets what has gone since, so that running the
    /// same ticks again may spawn the same ids.
    Rollback {
        /// Says whether an entity that comes or goes enters or leaves, and is not spawned or despawned.
        by_view: &'a dyn Fn(Entity) -> bool,
    },
}

impl fmt::Debug for CopyMode<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Capture => "Capture",
            Self::Correction => "Correction",
            Self::Rollback { .. } => "Rollback",
        })
    }
}

impl World {
    /// Makes its entities, components and gone keys those of `other`, which has the same components.
    ///
    /// Only what differs is a change, and an entity that `other` lacks is despawned. The events,
    /// teleports and stale marks of the other's open tick are added to this one's, so this schema
    /// must start with the other's events. Costs the size of both worlds.
    ///
    /// Later spawns get no id that `other` has used, in a replay also before the moment shown.
    pub fn copy_from(&mut self, other: &Self) -> Result<()> {
        self.copy_with(other, CopyMode::default())
    }

    /// Like [`copy_from`](Self::copy_from), for a world that predicts or rolls back.
    ///
    /// In every mode, an entity that is in both worlds must have the same template and key in each.
    pub fn copy_with(&mut self, other: &Self, mode: CopyMode<'_>) -> Result<()> {
        self.check_room_for(other)?;
        self.copy_state(&other.state, Some(mode))?;
        if let CopyMode::Rollback { .. } = mode {
            self.past.clone_from(&other.past);
        }
        self.event_words += other.event_words;
        self.used_ids.raise_to(other.used_ids);
        self.omissions.clone_from(&other.omissions);
        self.take_events(other);
        self.sources.clone_from(&other.sources);
        self.open.teleported.extend(&other.open.teleported);
        self.open.stale.extend(&other.open.stale);
        Ok(())
    }

    /// Like [`CopyMode::Rollback`] for only these entities, at the cost of them alone.
    ///
    /// Each becomes as it is in `other`, or goes if that lacks it. They must include any parent that
    /// is missing here, and the children of those that go, or it fails after some have been changed.
    /// Gone keys and events are left as they are.
    pub fn roll_back_entities(
        &mut self,
        other: &Self,
        entities: &BTreeSet<Entity>,
        by_view: impl Fn(Entity) -> bool,
    ) -> Result<()> {
        if !self.schema().holds_rows_of(other.schema()) {
            return Err(Error::schema("the worlds differ in their components or events"));
        }
        let mut delta = Delta::default();
        for &entity in entities {
            self.state.diff_entity(&other.state, entity, &mut delta);
        }
        delta.sort();
        delta.mark_by_view(by_view);
        self.state.check_identities(&delta)?;
        self.absorb(&mut delta)?;
        for &entity in entities {
            self.past.take_from(&other.past, entity, self.state.len());
        }
        self.used_ids.raise_to(other.used_ids);
        self.omissions.clone_from(&other.omissions);
        Ok(())
    }

    /// Keeps a copy up to date, at the cost of the changes. It must be as their world was before.
    ///
    /// If it is not, they may fail after some have been made.
    pub fn apply_changes(&mut self, changes: Changes<'_>) -> Result<()> {
        if !self.schema().holds_rows_of(&changes.state.schema) {
            return Err(Error::schema("the worlds differ in their components or events"));
        }
        let mut delta = Delta::default();
        changes.copy_to(&mut delta);
        self.note_departures(&delta);
        for Crossing { entity: info, .. } in &delta.arrivals {
            self.used_ids.note(info.id);
        }
        self.absorb(&mut delta)
    }

    /// Makes the net change to `state`. A player gives no `mode`, as a replay answers for its own ids.
    pub(crate) fn copy_state(&mut self, state: &State, mode: Option<CopyMode<'_>>) -> Result<()> {
        let mut delta = self.spare_delta.take().unwrap_or_default();
        self.state.diff(state, &mut delta);
        if let Some(mode) = mode {
            self.state.check_identities(&delta)?;
            match mode {
                CopyMode::Capture => {
                    for Crossing { entity: info, .. } in &delta.arrivals {
                        self.past.check(info, false).map_err(|e| info.id.blame(e))?;
                    }
                    self.note_departures(&delta);
                }
                CopyMode::Correction => self.note_departures(&delta),
                CopyMode::Rollback { by_view } => delta.mark_by_view(by_view),
            }
        }
        let is_small = self.state.bytes().max(state.bytes()) <= SMALL_WORLD_BYTES;
        let absorbed = self.absorb(&mut delta);
        self.spare_delta = is_small.then_some(delta);
        absorbed
    }

    fn check_room_for(&self, other: &Self) -> Result<()> {
        if !self.schema().holds_rows_of(other.schema()) {
            return Err(Error::schema("the worlds differ in their components or events"));
        }
        let limits = self.schema().limits();
        other.state.check_limits(other.schema().limits())?;
        limits.check_entities(other.len() as u64)?;
        limits.check_events((self.open.events.len() + other.open.events.len()) as u64)?;
        limits.check_world_words((self.event_words + other.event_words) as u64).map(drop)
    }

    fn note_departures(&mut self, delta: &Delta) {
        for &Crossing { entity, by_view } in &delta.departures {
            if let Some(info) = self.state.info(entity) {
                let reach = self.reaches.of(info, &self.state);
                self.past.note(info, reach, by_view, self.state.len());
            }
        }
    }

    /// Only the other world knows of the subjects that came and went within it.
    fn take_events(&mut self, other: &Self) {
        let gone_from_other = |entity| other.past.info(entity).filter(|_| !other.contains(entity));
        let mut open = other.open.clone();
        // This world's own events may have been passed on from a tick that the other has ended.
        open.events.extend_from_slice(&self.open.events);
        open.settle_gone(gone_from_other);
        open.events.truncate(other.open.events.len());
        for event in open.events.iter_mut().filter(|event| event.reach.is_none()) {
            if let Some(info) = event.subject.and_then(gone_from_other) {
                let (reach, owner) = other.past.reach(info.id);
                event.follow(reach, owner);
            }
        }
        self.open.events.append(&mut open.events);
        self.open.gone.append(&mut open.gone);
        self.open_rows.extend(&other.open_rows);
    }
}
