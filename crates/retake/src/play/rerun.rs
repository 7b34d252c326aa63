//! Frames whose worlds are worked out by the game's rules. The file gives only their times.

use std::fmt::Display;
use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

use super::position::Target;
use super::reader::Reader;
use super::source::{Events, FrameSource};
use crate::diff::delta::{Delta, Moment, Step};
use crate::time::Stamp;
use crate::world::ids::UsedIds;
use crate::world::reach::Reaches;
use crate::world::state::State;
use crate::{Error, ErrorKind, Replay, Result, Schema, World};

/// How many ticks are rerun at a time when going backward, in place of a whole segment.
const STRETCH: u64 = 64;

/// A source of frames that works each world out, for [`Player::rerun`](crate::Player::rerun).
///
/// The replay gives the ticks, their times and the metadata, and holds whatever the source needs,
/// such as inputs as events. The player finds the changes between worlds, so seeking, reverse play
/// and blending work as they do for a recording. `retake-lockstep` implements it for a game's rules.
///
/// ```
/// # use retake::{Player, Recorder, Replay, Replicate, Rerun, Schema, World};
/// #[derive(Replicate, Default)]
/// struct Stone {
///     depth: u64,
/// }
///
/// struct Fall(Schema);
///
/// impl Rerun for Fall {
///     fn world_at(
///         &mut self,
///         _: &Replay,
///         tick: u64,
///         _: &mut u64,
///     ) -> Result<Option<World>, Box<dyn std::error::Error + Send + Sync>> {
///         let mut world = World::new(&self.0);
///         let stone = world.spawn("stone");
///         world.set(stone, &Stone { depth: tick * tick })?;
///         Ok(Some(world))
///     }
/// }
///
/// # let mut empty = World::new(&Schema::builder().build()?);
/// # let mut recorder = Recorder::new(Vec::new(), empty.schema())?;
/// # (0..10).try_for_each(|_| recorder.record(empty.end_tick()))?;
/// # let replay = Replay::from_bytes(recorder.finish()?)?;
/// let schema = Schema::builder().component::<Stone>().build()?;
/// let mut player = Player::rerun(&replay, &schema, Fall(schema.clone()));
/// let (_, stone) = player.seek_tick(7)?.world().iter::<Stone>().next().unwrap();
/// assert_eq!(stone.depth, 49);
/// # Ok::<(), retake::Error>(())
/// ```
pub trait Rerun: Send {
    /// The world after a tick of `replay`, with that tick's events and teleports still open.
    ///
    /// A tick must always give the same world, in the player's schema, and an id must stand for the
    /// same entity in every tick. Ticks are asked for in any order, though mostly one after another.
    /// A seek also asks for the tick before its frame, whether or not the replay has a frame there.
    ///
    /// `budget` lets a long seek be spread over calls. Take 1 from it for each tick that is run. If
    /// it runs out, return `None`, and go on in the next call.
    ///
    /// An error reaches the caller as the source of one of the kind [`Rerun`](ErrorKind::Rerun).
    fn world_at(
        &mut self,
        replay: &Replay,
        tick: u64,
        budget: &mut u64,
    ) -> Result<Option<World>, Box<dyn std::error::Error + Send + Sync>>;
}

pub(super) struct RerunSource {
    rules: Arc<Mutex<dyn Rerun>>,
    file: Reader,
    /// Whether the file's current frame is the next to show.
    is_file_ahead: bool,
    /// Where the next frame is, if not after the file's current one.
    start: Option<Target>,
    state: State,
    at: Option<Stamp>,
    current: Step,
}

impl RerunSource {
    pub fn new(replay: &Replay, schema: &Schema, rules: Arc<Mutex<dyn Rerun>>) -> Self {
        Self {
            rules,
            file: Reader::new(replay),
            is_file_ahead: false,
            start: None,
            state: State::new(schema),
            at: None,
            current: Step::default(),
        }
    }

    /// Another that is just before the last frame at or before `tick`.
    fn starting_at(&self, tick: u64) -> Self {
        let first = self.replay().first_tick().unwrap_or(0);
        let start = (tick > first).then_some(Target::Tick(tick));
        Self { start, ..Self::new(self.replay(), self.schema(), self.rules.clone()) }
    }

    /// After an error it is where it was.
    fn go_to_next(&mut self, undo: Option<&mut Delta>) -> Result<bool> {
        if let Some(start) = self.start {
            return self.seek(start, &mut { u64::MAX });
        }
        self.is_file_ahead = self.is_file_ahead || self.file.advance()?;
        if !self.is_file_ahead {
            return Ok(false);
        }
        let world = self.current_world()?;
        self.state.diff(&world.state, &mut self.current.delta);
        self.state.check_identities(&self.current.delta).map_err(|e| self.blame(e))?;
        if let Some(undo) = undo {
            self.state.inverse_into(&self.current.delta, undo);
        }
        self.show(world);
        Ok(true)
    }

    /// The world for the file's current frame.
    fn current_world(&self) -> Result<World> {
        let world = self.world_at(self.file.current.moment.stamp.tick, &mut { u64::MAX })?;
        world.ok_or_else(|| self.blame("the rerun gave no world"))
    }

    fn world_at(&self, tick: u64, budget: &mut u64) -> Result<Option<World>> {
        let mut rules = self.rules.lock().unwrap_or_else(PoisonError::into_inner);
        match rules.world_at(self.replay(), tick, budget) {
            Ok(Some(world)) if !self.schema().holds_rows_of(world.schema()) => {
                Err(self.blame("the rerun's world has another schema than the player"))
            }
            Ok(world) => Ok(world),
            Err(error) => Err(self.blame(&error).with_source(error)),
        }
    }

    fn show(&mut self, mut world: World) {
        let Moment { stamp, gap, ref meta, .. } = self.file.current.moment;
        for event in &mut world.open.events {
            event.stamp = stamp;
            // A world that was made for this tick alone knows nothing of who went in it.
            let gone = event.subject.filter(|&subject| world.state.info(subject).is_none());
            if let Some(info) = gone.and_then(|subject| self.state.info(subject)) {
                let reach = Reaches::default().of(info, &self.state);
                event.follow(reach, info.owner);
            }
        }
        let mut moment = world.finish_tick(stamp, false).moment().clone();
        moment.settle_gone(|entity| self.state.info(entity).filter(|_| !world.contains(entity)));
        self.current.moment =
            Moment { gap, meta: meta.clone(), used_ids: UsedIds::UNKNOWN, ..moment };
        self.state = world.state;
        self.at = Some(stamp);
        self.is_file_ahead = false;
    }

    fn forget_place(&mut self) {
        self.at = None;
        self.is_file_ahead = false;
        self.start = None;
    }

    fn blame(&self, reason: impl Display) -> Error {
        self.replay().blame(Error::new(ErrorKind::Rerun, reason))
    }
}

/// Its parts are stretches of ticks.
impl FrameSource for RerunSource {
    fn replay(&self) -> &Replay {
        &self.file.replay
    }

    fn schema(&self) -> &Schema {
        &self.state.schema
    }

    fn at(&self) -> Option<Stamp> {
        self.at
    }

    fn state(&self) -> &State {
        &self.state
    }

    fn current(&mut self) -> &mut Step {
        &mut self.current
    }

    fn advance(&mut self) -> Result<bool> {
        self.go_to_next(None)
    }

    fn seek(&mut self, target: Target, budget: &mut u64) -> Result<bool> {
        self.replay().segment_of(target)?;
        self.forget_place();
        if !self.file.seek(target, budget)? {
            return Ok(false);
        }
        // The world before says who could see the subjects that go in this tick.
        if let Some(before) = self.file.current.moment.stamp.tick.checked_sub(1) {
            let Some(world) = self.world_at(before, budget)? else { return Ok(false) };
            self.state = world.state;
        }
        let world = self.current_world()?;
        self.current.delta.clear();
        self.show(world);
        Ok(true)
    }

    fn reset(&mut self) {
        self.forget_place();
        self.state.clear();
        self.file.rewind(0);
    }

    fn refresh(&mut self) -> Result<bool> {
        self.file.refresh()
    }

    fn another(&self) -> Box<dyn FrameSource> {
        Box::new(self.starting_at(0))
    }

    fn lead_up_to(&mut self, _: usize, end: Stamp) -> u64 {
        let start = end.tick.saturating_sub(STRETCH);
        *self = self.starting_at(start);
        start
    }

    fn advance_with_undo(&mut self, undo: &mut Delta) -> Result<bool> {
        self.go_to_next(Some(undo))
    }

    fn event_parts(&self) -> Range<usize> {
        let span = self.replay().span();
        span.map_or(0..0, |[first, last]| stretch_of(first.tick)..stretch_of(last.tick) + 1)
    }

    fn event_parts_at(&self, target: Target) -> Result<Range<usize>> {
        self.replay().segment_of(target)?;
        Ok(match target {
            Target::Tick(tick) => stretch_of(tick)..stretch_of(tick) + 1,
            Target::Time(_) => self.event_parts(),
        })
    }

    /// An error ends the list.
    fn events_in(&self, parts: Range<usize>) -> Events {
        let ticks = parts.start as u64 * STRETCH..parts.end as u64 * STRETCH;
        let last = ticks.end.saturating_sub(1);
        let mut source = Some(self.starting_at(ticks.start));
        let frames = std::iter::from_fn(move || {
            let mut open = source.take().filter(|open| open.at.is_none_or(|at| at.tick < last))?;
            let events = match open.advance() {
                Ok(true) => std::mem::take(&mut open.current.moment.events),
                Ok(false) => return None,
                Err(error) => return Some(vec![Err(error)]),
            };
            source = Some(open);
            Some(events.into_iter().filter(|event| ticks.contains(&event.tick())).map(Ok).collect())
        });
        Box::new(frames.flatten())
    }
}

fn stretch_of(tick: u64) -> usize {
    (tick / STRETCH) as usize
}
