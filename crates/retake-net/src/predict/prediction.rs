//! Runs a player's own entities ahead of the server, and corrects them.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use retake::{
    Audience, Change, CopyMode, Entity, EntityInfo, EntitySnapshot, Event, Frame, Replicate,
    Schema, World,
};

use super::correction::Correction;
use super::turn::Turn;
use crate::wire::FRACTION;
use crate::wire::up::Command;
use crate::{Error, PoseReader};

/// After this many frames without all of the player's entities, prediction starts from what there is.
const MAX_UNANCHORED: u32 = 30;
/// For how many ticks a despawn's event waits for a predicted frame, which a client may never ask for.
const MAX_EVENT_WAIT: u64 = 256;

/// An input that the server has not yet confirmed the outcome of.
pub(crate) struct Pending {
    pub tick: u64,
    pub command: Command,
    /// The newest tick heard when it was made.
    pub heard: f64,
    /// The player's entities after it, once it has been run.
    pub outcome: Option<Vec<EntitySnapshot>>,
}

pub(crate) struct Prediction {
    pub world: World,
    poses: PoseReader,
    pub pending: VecDeque<Pending>,
    always_roll_back: bool,
    /// Whether the player's confirmed entities are all of one tick, so that a rerun can start there.
    anchored: bool,
    /// The frames since they last were.
    unanchored: u32,
    /// Whether there has been a rollback. Until then the world is empty.
    begun: bool,
    mispredicted: bool,
    /// Whether more than values has changed, so that only a rollback brings the world up to date.
    restructured: bool,
    /// Those whose values the server has changed since the last prediction.
    outdated: BTreeSet<Entity>,
    /// Those that came or went since the last rollback, with whether they only entered or left.
    by_view: BTreeMap<Entity, bool>,
    /// Those that the server teleported since the last anchor.
    jumped: BTreeSet<Entity>,
    /// What the server's despawns emitted. It stands for state that no frame showed.
    pub despawn_events: VecDeque<Event>,
    pub offsets: BTreeMap<Entity, [f32; 3]>,
    pub corrections: u64,
    pub rollbacks: u64,
}

impl Prediction {
    pub fn new(schema: &Schema, always_roll_back: bool) -> Self {
        Self {
            world: World::new(schema),
            poses: PoseReader::new(schema),
            pending: VecDeque::new(),
            always_roll_back,
            anchored: false,
            unanchored: 0,
            begun: false,
            mispredicted: false,
            restructured: true,
            outdated: BTreeSet::new(),
            by_view: BTreeMap::new(),
            jumped: BTreeSet::new(),
            despawn_events: VecDeque::new(),
            offsets: BTreeMap::new(),
            corrections: 0,
            rollbacks: 0,
        }
    }

    /// Takes whether a frame has the player's entities exactly, and says whether to go by it.
    ///
    /// Those that outgrow the budget or a packet may never all be of one tick.
    pub fn anchor(&mut self, exact: bool) -> bool {
        self.unanchored = if exact { 0 } else { self.unanchored.saturating_add(1) };
        self.anchored = exact || self.unanchored > MAX_UNANCHORED;
        self.anchored
    }

    /// Compares a tick that is about to be confirmed with what was predicted for it.
    pub fn check(&mut self, confirmed: &mut World, owner: u64, tick: u64) {
        let mut predicted = None;
        while let Some(pending) = self.pending.pop_front_if(|pending| pending.tick <= tick) {
            predicted = pending.outcome.filter(|_| pending.tick == tick && !self.mispredicted);
        }
        let actual = states(confirmed, confirmed.owned_by(owner));
        self.mispredicted = predicted.as_ref() != Some(&actual);
        // Something new that the server gave the player is news, and not a mistake.
        let mut wrong =
            predicted.iter().flatten().filter(|state| !actual.contains(state)).peekable();
        self.corrections += u64::from(wrong.peek().is_some());
        for state in wrong {
            let actual = actual.iter().find(|actual| actual.info.id == state.info.id);
            // Refused if the schema lacks the event, which is how a game says that it wants none.
            _ = confirmed.emit_about(state.info.id, &Correction::between(state, actual));
        }
    }

    /// Takes note of what a confirmed frame changed.
    pub fn note(&mut self, frame: Frame<'_>) {
        let waiting = &mut self.despawn_events;
        while waiting.pop_front_if(|event| event.tick() + MAX_EVENT_WAIT < frame.tick()).is_some() {
        }
        let schema = frame.world().schema();
        let events = frame.events().iter();
        waiting.extend(events.filter(|event| schema.emits_on_despawn(event.name())).cloned());
        self.jumped
            .extend(frame.teleported().iter().filter(|&&entity| self.world.contains(entity)));
        for change in frame.changes().iter() {
            match change {
                Change::Added { entity, .. }
                | Change::Changed { entity, .. }
                | Change::Removed { entity, .. } => {
                    self.outdated.extend(self.begun.then_some(entity));
                    continue;
                }
                Change::Entered(info) | Change::Left(info) => {
                    _ = self.by_view.insert(info.id, true)
                }
                Change::Spawned(info) | Change::Despawned(info) => {
                    _ = self.by_view.insert(info.id, false)
                }
                _ => {}
            }
            self.restructured = true;
        }
        // Bounds both for a client that never predicts.
        let shown =
            |entity: &Entity| frame.world().contains(*entity) || self.world.contains(*entity);
        if self.by_view.len().max(self.outdated.len())
            > 2 * (frame.world().len() + self.world.len())
        {
            self.by_view.retain(|entity, _| shown(entity));
            self.outdated.retain(shown);
        }
    }

    pub fn run<T: Replicate, E: From<Error>>(
        &mut self,
        confirmed: &World,
        turn: Turn<'_>,
        step: &mut impl FnMut(&mut World, &Turn<'_>, T) -> Result<(), E>,
    ) -> Result<(), E> {
        let run_before = self.pending.partition_point(|pending| pending.outcome.is_some());
        if self.anchored
            && (self.mispredicted || self.restructured || self.always_roll_back)
            && !self.withdraw_mistaken(confirmed)
        {
            let owned = turn.owned(&self.world).into_iter();
            let before: Vec<_> = owned.map(|entity| (entity, self.position(entity))).collect();
            self.roll_back(confirmed)?;
            (0..run_before).try_for_each(|index| self.run_one(index, turn, step))?;
            self.world.discard_events();
            for (entity, before) in before {
                self.glide(entity, before.zip(self.position(entity)));
            }
            self.mispredicted = false;
            self.restructured = false;
        }
        for entity in std::mem::take(&mut self.outdated) {
            let others =
                |world: &World| world.info(entity).is_some_and(|info| info.owner != turn.owner);
            if others(&self.world) && others(confirmed) {
                let rows: Vec<_> = confirmed.rows(entity).map(|row| row.to_owned_row()).collect();
                self.world.replace_rows(entity, &rows)?;
            }
        }
        if self.anchored {
            for entity in std::mem::take(&mut self.jumped) {
                // It may have gone since.
                _ = self.world.teleport(entity);
            }
        }
        let new = run_before..if self.begun { self.pending.len() } else { 0 };
        new.into_iter().try_for_each(|index| self.run_one(index, turn, step))
    }

    /// Takes out the predicted spawns whose ids the server gave to other things, and says if any were.
    ///
    /// A host must see them leave before it sees the server's, so the rollback waits a frame.
    fn withdraw_mistaken(&mut self, confirmed: &World) -> bool {
        let is_mistaken = |ours: &&EntityInfo| {
            let real = confirmed.info(ours.id);
            real.is_some_and(|real| ours.template != real.template || ours.key != real.key)
        };
        let mistaken: Vec<_> =
            self.world.entities().filter(is_mistaken).map(|info| info.id).collect();
        // One may have left with its parent.
        mistaken.iter().for_each(|&entity| _ = self.world.leave(entity));
        !mistaken.is_empty()
    }

    fn roll_back(&mut self, confirmed: &World) -> Result<(), Error> {
        let by_view = std::mem::take(&mut self.by_view);
        // What was only predicted leaves, so that the rerun may spawn it again.
        let predicted = |entity: Entity| {
            entity.id() >= Entity::FIRST_PREDICTED_ID && !confirmed.contains(entity)
        };
        let by_view = &|entity| by_view.get(&entity).copied().unwrap_or_else(|| predicted(entity));
        self.world.copy_with(confirmed, CopyMode::Rollback { by_view })?;
        self.outdated.clear();
        self.begun = true;
        self.restructured = true;
        self.rollbacks += 1;
        Ok(())
    }

    fn position(&self, entity: Entity) -> Option<[f32; 3]> {
        self.poses.position(&self.world.snapshot(entity)?.rows)
    }

    /// Keeps an entity drawn where it was before a correction, unless the server teleported it.
    fn glide(&mut self, entity: Entity, positions: Option<([f32; 3], [f32; 3])>) {
        if self.jumped.contains(&entity) {
            self.offsets.remove(&entity);
        } else if let Some((before, after)) = positions.filter(|(before, after)| before != after) {
            let offset = self.offsets.entry(entity).or_default();
            (0..3).for_each(|axis| offset[axis] += before[axis] - after[axis]);
        }
    }

    fn run_one<T: Replicate, E>(
        &mut self,
        index: usize,
        turn: Turn<'_>,
        step: &mut impl FnMut(&mut World, &Turn<'_>, T) -> Result<(), E>,
    ) -> Result<(), E> {
        let Pending { tick, command, outcome, .. } = &mut self.pending[index];
        let turn = Turn { tick: *tick, view_tick: command.view as f64 / FRACTION, ..turn };
        let stepped =
            command.input.get().map_or(Ok(()), |input| step(&mut self.world, &turn, input));
        *outcome = Some(states(&self.world, turn.owned(&self.world).into_iter()));
        stepped
    }

    /// Shrinks what is left of past corrections.
    pub fn fade(&mut self, keep: f32) {
        self.offsets.retain(|_, offset| {
            *offset = offset.map(|part| part * keep);
            offset.iter().any(|part| part.is_finite() && part.abs() > 1e-4)
        });
    }
}

fn states(world: &World, entities: impl Iterator<Item = Entity>) -> Vec<EntitySnapshot> {
    // A step sets whole components, where the server withholds its own fields.
    entities.filter_map(|entity| Some(world.snapshot(entity)?.seen_with(Audience::Owner))).collect()
}
