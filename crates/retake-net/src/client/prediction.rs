//! Runs a player's own entities ahead of the server, and corrects them.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use retake::net::{self, Wire};
use retake::{Change, Entity, Event, Frame, Replicate, World};

use crate::Result;
use crate::protocol::up::Command;
use crate::timeline::State;

/// One tick of one player's input, for the game's step function.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Step<T> {
    /// The player.
    pub owner: u64,
    /// The tick being run.
    pub tick: u64,
    /// What they pressed, as quantised.
    pub input: T,
    /// Whether this tick has been run before. Its events are not fired again.
    pub rerun: bool,
}

/// An input that the server has not yet confirmed the outcome of.
pub(super) struct Pending {
    pub tick: u64,
    pub command: Command,
    /// The newest tick heard when it was made.
    pub heard: f64,
    /// The player's entities after it, once it has been run.
    pub outcome: Option<Vec<State>>,
}

pub(super) struct Prediction {
    pub world: World,
    pub pending: VecDeque<Pending>,
    pub always_roll_back: bool,
    /// The player's entities in the confirmed world.
    confirmed_owned: BTreeSet<Entity>,
    /// Others whose values the server has changed since the last prediction.
    outdated: BTreeSet<Entity>,
    /// Whether more than values has changed, so that only a rollback brings the world up to date.
    restructured: bool,
    /// The last confirmed tick, if the player's entities are exactly as of it.
    anchor: Option<u64>,
    checked: Option<u64>,
    pub offsets: BTreeMap<Entity, [f32; 3]>,
    pub corrections: u64,
    pub rollbacks: u64,
}

impl Prediction {
    pub fn new(wire: &Wire, always_roll_back: bool) -> Self {
        let (pending, confirmed_owned, outdated, anchor, checked, offsets, corrections, rollbacks) =
            Default::default();
        let world = World::new(wire.schema());
        Self {
            world,
            pending,
            always_roll_back,
            confirmed_owned,
            outdated,
            restructured: true,
            anchor,
            checked,
            offsets,
            corrections,
            rollbacks,
        }
    }

    /// Takes note of a confirmed frame.
    pub fn confirm(&mut self, frame: Frame<'_>, owner: u64, exact: bool) {
        self.anchor = exact.then_some(frame.tick());
        for change in frame.changes().iter() {
            match change {
                Change::Added { entity, .. }
                | Change::Changed { entity, .. }
                | Change::Removed { entity, .. } => {
                    self.outdated.extend((!self.restructured).then_some(entity));
                    continue;
                }
                Change::Spawned(info)
                | Change::Entered(info)
                | Change::Relinked { new: info, .. }
                    if info.owner == Some(owner) =>
                {
                    self.confirmed_owned.insert(info.id);
                }
                Change::Left(info)
                | Change::Despawned(info)
                | Change::Relinked { new: info, .. } => _ = self.confirmed_owned.remove(&info.id),
                _ => {}
            }
            self.restructured = true;
        }
    }

    pub fn run<T: Replicate>(
        &mut self,
        wire: &Wire,
        confirmed: &World,
        owner: u64,
        step: &mut impl FnMut(&mut World, Step<T>),
    ) -> Result<()> {
        let mispredicted = self.check(wire, confirmed);
        if self.anchor.is_some() && (mispredicted || self.restructured || self.always_roll_back) {
            self.roll_back(wire, confirmed, owner, step)?;
        }
        for entity in std::mem::take(&mut self.outdated) {
            if !self.confirmed_owned.contains(&entity)
                && self.world.contains(entity)
                && confirmed.contains(entity)
            {
                wire.set_rows(&mut self.world, entity, &wire.rows(confirmed, entity))?;
            }
        }
        if self.checked.is_some() {
            let first_new = self.pending.partition_point(|pending| pending.outcome.is_some());
            (first_new..self.pending.len())
                .for_each(|index| self.run_one(wire, index, owner, step));
        }
        Ok(())
    }

    /// Compares a newly confirmed tick with what was predicted for it.
    fn check(&mut self, wire: &Wire, confirmed: &World) -> bool {
        let Some(anchor) = self.anchor.filter(|&anchor| self.checked != Some(anchor)) else {
            return false;
        };
        self.checked = Some(anchor);
        let predicted = self
            .pending
            .iter()
            .find(|pending| pending.tick == anchor)
            .and_then(|pending| pending.outcome.as_ref());
        let actual = states(wire, confirmed, self.confirmed_owned.iter().copied());
        // Something new that the server gave the player is news, and not a mistake.
        let wrong =
            predicted.map(|predicted| predicted.iter().any(|state| !actual.contains(state)));
        self.corrections += u64::from(wrong == Some(true));
        let differs = predicted != Some(&actual);
        self.pending.retain(|pending| pending.tick > anchor);
        differs
    }

    fn roll_back<T: Replicate>(
        &mut self,
        wire: &Wire,
        confirmed: &World,
        owner: u64,
        step: &mut impl FnMut(&mut World, Step<T>),
    ) -> Result<()> {
        let position = |world: &World, entity| wire.position(&wire.rows(world, entity));
        let before: Vec<_> = net::owned_by(&self.world, owner)
            .map(|entity| (entity, position(&self.world, entity)))
            .collect();
        net::restore(&mut self.world, confirmed)?;
        self.outdated.clear();
        (self.restructured, self.rollbacks) = (false, self.rollbacks + 1);
        let run_before = self.pending.partition_point(|pending| pending.outcome.is_some());
        for index in 0..run_before {
            self.run_one(wire, index, owner, step);
        }
        net::discard_events(&mut self.world);
        for (entity, before) in before {
            if let Some((before, after)) =
                before.zip(position(&self.world, entity)).filter(|(before, after)| before != after)
            {
                let offset = self.offsets.entry(entity).or_default();
                (0..3).for_each(|axis| offset[axis] += before[axis] - after[axis]);
            }
        }
        Ok(())
    }

    fn run_one<T: Replicate>(
        &mut self,
        wire: &Wire,
        index: usize,
        owner: u64,
        step: &mut impl FnMut(&mut World, Step<T>),
    ) {
        let pending = &mut self.pending[index];
        if let Some(input) = Event::get(&pending.command.input) {
            step(
                &mut self.world,
                Step { owner, tick: pending.tick, input, rerun: pending.outcome.is_some() },
            );
        }
        pending.outcome = Some(states(wire, &self.world, net::owned_by(&self.world, owner)));
    }

    /// Shrinks what is left of past corrections.
    pub fn fade(&mut self, keep: f32) {
        self.offsets.retain(|_, offset| {
            *offset = offset.map(|part| part * keep);
            offset.iter().any(|part| part.is_finite() && part.abs() > 1e-4)
        });
    }
}

fn states(wire: &Wire, world: &World, entities: impl Iterator<Item = Entity>) -> Vec<State> {
    entities.filter_map(|entity| State::of(wire, world, entity)).collect()
}
