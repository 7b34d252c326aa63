//! Frames whose worlds are worked out by the game's rules. The file gives only their times.

use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

use super::position::Target;
use super::reader::Reader;
use crate::diff::delta::Moment;
use crate::world::ids::UsedIds;
use crate::world::reach::Reaches;
use crate::world::state::State;
use crate::{Error, ErrorKind, Event, Replay, Result, Schema, World};

/// How many ticks are rerun at a time when going backward, in place of a whole segment.
pub(super) const STRETCH: u64 = 64;

pub(super) fn stretch_of(tick: u64) -> usize {
    (tick / STRETCH) as usize
}

/// Works out the worlds of a replay that holds only inputs, for [`Player::rerun`](crate::Player::rerun).
///
/// `retake-lockstep` implements it for a game's rules.
#[doc(hidden)]
pub trait Rerun: Send {
    /// The world after a tick of `replay`, with that tick's events and teleports still open.
    ///
    /// Ticks are asked for in any order, though mostly one after another. Each tick that is run
    /// takes 1 from `budget`. If that runs out, return `None`, and go on in the next call.
    fn world_at(
        &mut self,
        replay: &Replay,
        tick: u64,
        budget: &mut u64,
    ) -> Result<Option<World>, Box<dyn std::error::Error + Send + Sync>>;
}

pub(super) struct Rerunning {
    rules: Arc<Mutex<dyn Rerun>>,
    pub file: Reader,
    /// Whether the file's current frame is the next to show.
    pub ahead: bool,
    /// Where the next frame is, if not after the file's current one.
    pub start: Option<Target>,
}

impl Reader {
    pub(super) fn rerunning(
        replay: &Replay,
        schema: &Schema,
        rules: Arc<Mutex<dyn Rerun>>,
    ) -> Self {
        let mut reader = Self::new(replay);
        let rerun = Rerunning { rules, file: Self::new(replay), ahead: false, start: None };
        (reader.state, reader.rerun) = (State::new(schema), Some(Box::new(rerun)));
        reader
    }

    /// If this one reruns, another that is just before the last frame at or before `tick`.
    pub(super) fn rerun_from(&self, tick: u64) -> Option<Self> {
        let rules = self.rerun.as_ref()?.rules.clone();
        let mut reader = Self::rerunning(&self.replay, &self.state.schema, rules);
        let first = self.replay.first_tick().unwrap_or(0);
        reader.rerun.as_mut()?.start = (tick > first).then_some(Target::Tick(tick));
        Some(reader)
    }

    /// If this one reruns, the events of some ticks. An error ends the list.
    pub(super) fn rerun_events(
        &self,
        ticks: Range<u64>,
    ) -> Option<impl Iterator<Item = Result<Event>> + use<>> {
        let (mut reader, last) = (Some(self.rerun_from(ticks.start)?), ticks.end.saturating_sub(1));
        let frames = std::iter::from_fn(move || {
            let mut open = reader.take().filter(|open| open.at.is_none_or(|at| at.tick < last))?;
            let events = match open.advance() {
                Ok(true) => std::mem::take(&mut open.current.moment.events),
                Ok(false) => return None,
                Err(error) => return Some(vec![Err(error)]),
            };
            reader = Some(open);
            Some(events.into_iter().filter(|event| ticks.contains(&event.tick())).map(Ok).collect())
        });
        Some(frames.flatten())
    }

    pub(super) fn with_rerun<T>(
        &mut self,
        work: impl FnOnce(&mut Self, &mut Rerunning) -> T,
    ) -> Option<T> {
        let mut rerun = self.rerun.take()?;
        let result = work(self, &mut rerun);
        self.rerun = Some(rerun);
        Some(result)
    }

    /// After an error it is where it was.
    pub(super) fn advance_rerun(&mut self, rerun: &mut Rerunning) -> Result<bool> {
        if let Some(start) = rerun.start {
            return self.seek_rerun(rerun, start, &mut { u64::MAX });
        }
        rerun.ahead = rerun.ahead || rerun.file.advance()?;
        if !rerun.ahead {
            return Ok(false);
        }
        let world = self.current_world(rerun)?;
        self.state.diff(&world.state, &mut self.current.delta);
        self.state.check_identities(&self.current.delta).map_err(|e| self.blame_rerun(e))?;
        if self.keeps_undo {
            self.undo = self.state.inverse(&self.current.delta);
        }
        self.show(rerun, world);
        Ok(true)
    }

    pub(super) fn seek_rerun(
        &mut self,
        rerun: &mut Rerunning,
        target: Target,
        budget: &mut u64,
    ) -> Result<bool> {
        (self.at, rerun.ahead, rerun.start) = (None, false, None);
        if !rerun.file.seek(target, budget)? {
            return Ok(false);
        }
        // The world before says who could see the subjects that go in this tick.
        if let Some(before) = rerun.file.current.moment.stamp.tick.checked_sub(1) {
            let Some(world) = self.world_at(rerun, before, budget)? else { return Ok(false) };
            self.state = world.state;
        }
        let world = self.current_world(rerun)?;
        self.current.delta.clear();
        self.show(rerun, world);
        Ok(true)
    }

    /// The world for the file's current frame.
    fn current_world(&self, rerun: &Rerunning) -> Result<World> {
        let world =
            self.world_at(rerun, rerun.file.current.moment.stamp.tick, &mut { u64::MAX })?;
        world.ok_or_else(|| self.blame_rerun("the rerun gave no world"))
    }

    fn world_at(&self, rerun: &Rerunning, tick: u64, budget: &mut u64) -> Result<Option<World>> {
        let mut rules = rerun.rules.lock().unwrap_or_else(PoisonError::into_inner);
        match rules.world_at(&self.replay, tick, budget).map_err(|e| self.blame_rerun(e))? {
            Some(world) if !self.state.schema.holds_rows_of(world.schema()) => {
                Err(self.blame_rerun("the rerun's world has another schema than the player"))
            }
            world => Ok(world),
        }
    }

    fn show(&mut self, rerun: &mut Rerunning, mut world: World) {
        let Moment { stamp, gap, ref meta, .. } = rerun.file.current.moment;
        for event in &mut world.open.events {
            event.stamp = stamp;
            // A world that was made for this tick alone knows nothing of who went in it.
            let gone = event.subject.filter(|&subject| world.state.info(subject).is_none());
            if let Some(info) = gone.and_then(|subject| self.state.info(subject)) {
                let reach = Reaches::default().of(info, &self.state);
                event.reach.get_or_insert(reach.of_event(&event.layout, info.owner));
            }
        }
        let mut moment = world.finish_tick(stamp, false).moment().clone();
        moment.settle_gone(|entity| self.state.info(entity).filter(|_| !world.contains(entity)));
        self.current.moment =
            Moment { gap, meta: meta.clone(), used_ids: UsedIds::UNKNOWN, ..moment };
        (self.state, self.at, rerun.ahead) = (world.state, Some(stamp), false);
    }

    fn blame_rerun(&self, reason: impl std::fmt::Display) -> Error {
        self.replay.blame(Error::new(ErrorKind::Rerun, reason))
    }
}
