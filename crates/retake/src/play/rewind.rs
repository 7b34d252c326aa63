//! Finds the way back from a frame, by decoding the stretch before it.

use super::damage::pass_damage;
use super::pace::{Backlog, Pace};
use super::preload::{CHECKPOINT_WEIGHT, size_of_checkpoint};
use super::reader::work_of;
use super::source::FrameSource;
use super::undo::{Spares, UndoStack};
use crate::diff::delta::{Delta, Moment, Step};
use crate::migrate::Migration;
use crate::time::Stamp;
use crate::world::state::State;
use crate::{Error, Result};

/// The checkpoint at a stretch's end is decoded and compared. The one at its start is also loaded.
const CLOSING_WEIGHT: u64 = CHECKPOINT_WEIGHT + 1;
const OPENING_WEIGHT: u64 = CLOSING_WEIGHT + CHECKPOINT_WEIGHT;

/// Decoding up to `end`, which may take many calls.
pub(super) struct Rewind {
    pub end: Stamp,
    pub segment: usize,
    pub source: Box<dyn FrameSource>,
    /// Leads back from the source's frame.
    pub found: UndoStack,
    /// The tick that the source started from.
    start: u64,
    frames_done: u64,
    /// The work that has gone into the checkpoint at the start, or into the one at the end.
    checkpoint_work_done: u64,
    /// About how many frames the segment has at most, since its ticks may have gaps.
    most_frames: f64,
    ends_at_checkpoint: bool,
}

/// What a rewind uses of the window.
pub(super) struct Surroundings<'a> {
    pub migration: &'a mut Migration,
    pub spares: &'a mut Spares,
    pub pace: &'a mut Pace,
    pub damage: &'a mut Vec<Error>,
}

impl Rewind {
    /// Starts in `segment`, with a source that nothing else uses.
    pub fn new(mut source: Box<dyn FrameSource>, segment: usize, end: Stamp) -> Self {
        let start = source.lead_up_to(segment, end);
        let replay = source.replay();
        let segments = &replay.index().segments;
        let bytes = segments.get(segment).map_or(0, |it| it.bytes.end - it.bytes.start);
        let share = (bytes as f64 / replay.bytes() as f64).max(1.0 / segments.len() as f64);
        Self {
            end,
            segment,
            found: UndoStack::default(),
            start,
            frames_done: 0,
            checkpoint_work_done: 0,
            most_frames: 1.5 * share * replay.frames() as f64,
            ends_at_checkpoint: segments.start(segment + 1) == Some(end),
            source,
        }
    }

    /// About how much work is left, if its world and frames are like those that are shown.
    pub fn backlog(&self, world: &State, pace: &Pace) -> Backlog {
        let reached = self.source.at().map_or(self.start, |at| at.tick);
        let mut frames = pace.frames_in(self.end.tick.saturating_sub(reached));
        if self.most_frames > self.frames_done as f64 {
            frames = frames.min(self.most_frames - self.frames_done as f64);
        }
        let size = size_of_checkpoint(world);
        let at_start = if self.source.at().is_none() { OPENING_WEIGHT } else { 0 };
        let at_end = if self.ends_at_checkpoint { CLOSING_WEIGHT } else { 0 };
        let checkpoints = ((at_start + at_end) * size).saturating_sub(self.checkpoint_work_done);
        let replay = self.source.replay();
        let mean_frames = replay.frames() as f64 / replay.segments() as f64;
        let next_checkpoints = (OPENING_WEIGHT + CLOSING_WEIGHT) * size;
        Backlog {
            work: frames * pace.frame_work() + checkpoints as f64,
            found: self.found.len(),
            next_work: mean_frames * pace.frame_work() + next_checkpoints as f64,
        }
    }

    /// Does a frame's work, or a piece of a checkpoint's. True once there is no more to do.
    pub fn go_on(&mut self, budget: &mut u64, around: Surroundings<'_>) -> Result<bool> {
        let Surroundings { migration, spares, pace, damage } = around;
        let (source, budget_before) = (&mut *self.source, *budget);
        match source.prepare(budget) {
            Ok(true) => {}
            Ok(false) => {
                self.checkpoint_work_done += budget_before - *budget;
                return Ok(false);
            }
            Err(error) => return pass_damage(error, damage).map(|()| false),
        }
        let left = source.at().map(|_| moment_of(source, migration));
        let mut undo = if left.is_some() { spares.take() } else { Delta::default() };
        match source.advance_with_undo(&mut undo) {
            Ok(true) => {}
            Ok(false) => return Ok(true),
            Err(error) => return pass_damage(error, damage).map(|()| false),
        }
        let Step { moment, delta } = source.current();
        // The frame after a checkpoint also sets the decoder up for each row that moves.
        let weight = if self.frames_done == 1 { 2 } else { 1 };
        *budget = budget.saturating_sub(weight * work_of(delta));
        self.frames_done += 1;
        self.checkpoint_work_done = 0;
        if let Some(left) = left {
            pace.note(left.stamp, moment, delta);
            self.found.push(undo_step(left, undo, migration, spares));
        }
        Ok(moment.stamp.tick >= self.end.tick)
    }
}

/// The source's current moment, in the player's schema.
pub(super) fn moment_of(source: &mut dyn FrameSource, migration: &mut Migration) -> Moment {
    let mut moment = Moment::default();
    migration.moment(&source.current().moment, &mut moment);
    moment
}

/// The step back to `moment`, from an `undo` that is in the source's schema.
pub(super) fn undo_step(
    moment: Moment,
    mut undo: Delta,
    migration: &mut Migration,
    spares: &mut Spares,
) -> Step {
    if let Some(migrated) = migration.delta(&undo) {
        spares.give(std::mem::replace(&mut undo, migrated));
    }
    Step { moment, delta: undo }
}
