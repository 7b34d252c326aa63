use std::fmt;
use std::ops::Range;
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use super::position::Target;
use super::reader::Reader;
use super::rerun::{Rerun, STRETCH, stretch_of};
use crate::diff::baseline::Baseline;
use crate::diff::delta::{Delta, Moment, Step};
use crate::migrate::Migration;
use crate::time::Stamp;
use crate::world::state::State;
use crate::{Compatibility, Error, Event, Frame, Replay, Result, Schema, World};

/// Plays a replay into a world, frame by frame or by seeking.
///
/// It starts before the first frame, with an empty world. Each frame's changes are the net
/// difference from the one before, however far apart they are. For a clock, reverse play and
/// smooth motion, see [`Playback`](crate::Playback).
pub struct Player {
    pub(super) reader: Reader,
    pub(super) world: World,
    pub(super) migration: Migration,
    /// Whether the world follows the replay's schema, as opposed to the game's.
    own_schema: bool,
    /// Set when the reader may be elsewhere than the world.
    strayed: bool,
}

impl Player {
    /// Opens a file, and reads it through the game's schema and limits.
    pub fn open(path: impl AsRef<Path>, schema: &Schema) -> Result<Self> {
        Ok(Self::new(&Replay::builder().limits(*schema.limits()).open(path)?, schema))
    }

    /// Plays a replay through the game's schema, which may be older or newer.
    ///
    /// What does not carry over is listed in [`compatibility`](Self::compatibility).
    pub fn new(replay: &Replay, schema: &Schema) -> Self {
        let (reader, world) = (Reader::new(replay), World::new(schema));
        let migration = Migration::new(replay.schema(), schema);
        Self { reader, world, migration, own_schema: false, strayed: false }
    }

    /// Plays a replay with the schema that it holds, for tools that have no game.
    ///
    /// That schema has no Rust types, so read by name, as with [`World::row`].
    pub fn untyped(replay: &Replay) -> Self {
        Self { own_schema: true, ..Self::new(replay, replay.schema()) }
    }

    /// Plays a replay of inputs: the frames are the file's, but `rules` give their worlds and events.
    ///
    /// Games get this through `retake-lockstep`.
    #[doc(hidden)]
    pub fn rerun(replay: &Replay, schema: &Schema, rules: impl Rerun + 'static) -> Self {
        let reader = Reader::rerunning(replay, schema, Arc::new(Mutex::new(rules)));
        Self { reader, migration: Migration::new(schema, schema), ..Self::new(replay, schema) }
    }

    /// The replay that it plays.
    pub fn replay(&self) -> &Replay {
        &self.reader.replay
    }

    /// The world at the current frame.
    pub fn world(&self) -> &World {
        &self.world
    }

    /// The current frame, unless it is still before the first.
    pub fn frame(&self) -> Option<Frame<'_>> {
        self.world.last_stamp().map(|_| Frame { world: &self.world })
    }

    /// What is renamed, dropped or defaulted in reading, with the values found not to fit so far.
    pub fn compatibility(&self) -> &Compatibility {
        &self.migration.report
    }

    /// Every event, read through the player's schema. See [`Replay::events`].
    pub fn events(&self) -> impl Iterator<Item = Result<Event>> + use<> {
        self.events_in(self.event_parts())
    }

    /// Events are searched part by part: a segment, or a stretch of ticks if they must be rerun.
    pub(super) fn event_parts(&self) -> Range<usize> {
        match self.replay().span().filter(|_| self.reader.rerun.is_some()) {
            Some([first, last]) => stretch_of(first.tick)..stretch_of(last.tick) + 1,
            None => 0..self.replay().segments(),
        }
    }

    /// The parts that a target may lie in.
    pub(super) fn event_parts_at(&self, target: Target) -> Result<Range<usize>> {
        let segment = self.replay().segment_of(target)?;
        Ok(match target {
            _ if self.reader.rerun.is_none() => segment..segment + 1,
            Target::Tick(tick) => stretch_of(tick)..stretch_of(tick) + 1,
            Target::Time(_) => self.event_parts(),
        })
    }

    pub(super) fn events_in(
        &self,
        parts: Range<usize>,
    ) -> impl Iterator<Item = Result<Event>> + use<> {
        let rerun =
            self.reader.rerun_events(parts.start as u64 * STRETCH..parts.end as u64 * STRETCH);
        let mut migration = Migration::new(self.replay().schema(), self.world.schema());
        let stored = self.replay().events_in(if rerun.is_some() { 0..0 } else { parts });
        stored
            .filter_map(move |event| event.map(|event| migration.event(&event)).transpose())
            .chain(rerun.into_iter().flatten())
    }

    /// Moves to the next frame, if there is one.
    ///
    /// Damage is a [`Damaged`](crate::ErrorKind::Damaged) error that names the ticks lost. The
    /// next call goes on after them, with a frame that follows a gap.
    pub fn step(&mut self) -> Result<Option<Frame<'_>>> {
        if self.strayed {
            self.reader.return_to(self.world.last_stamp())?;
            self.strayed = false;
        }
        if !self.read_next(&[])? {
            return Ok(None);
        }
        let Step { moment, delta } = &mut self.reader.current;
        let tick = moment.stamp.tick;
        let applied = self.world.absorb(self.migration.delta(delta).as_mut().unwrap_or(delta));
        self.check_applied(applied, self.world.last_stamp(), tick)?;
        self.migration.moment(&self.reader.current.moment, &mut self.world.open);
        Ok(Some(self.world.finish_played_tick(false)))
    }

    /// Whether the reader decodes against the world that is shown, and needs none of its own.
    fn shares_world(&self) -> bool {
        self.migration.keeps_rows() && self.reader.rerun.is_none()
    }

    /// Moves the reader on a frame. It is where the `pending` frames take the world.
    pub(super) fn read_next(&mut self, pending: &[Step]) -> Result<bool> {
        match self.shares_world() {
            true => self.reader.advance_from(Baseline { state: &self.world.state, pending }),
            false => self.reader.advance(),
        }
    }

    /// Checks how applying the frame at `tick` went. After an error, the world is at `shown` again.
    pub(super) fn check_applied(
        &mut self,
        applied: Result<()>,
        shown: Option<Stamp>,
        tick: u64,
    ) -> Result<()> {
        if !self.shares_world() {
            return applied;
        }
        let limits = *self.replay().schema().limits();
        let checked = applied.and_then(|()| self.world.state.check_limits(&limits));
        checked.or_else(|error| Err(self.undo_bad_frame(shown, tick, error)?))
    }

    /// Has the reader meet the frame again in a world of its own, where it can name the damage.
    #[cold]
    fn undo_bad_frame(&mut self, shown: Option<Stamp>, tick: u64, error: Error) -> Result<Error> {
        self.strayed = true;
        self.reader.rewind(0);
        self.reader.return_to(shown)?;
        self.copy_reader_state()?;
        self.reader.skip_to_segment_of(tick)?;
        let again = self.reader.advance();
        // If the replay allows the frame, the game's own limits refused it, and will each time.
        self.strayed = again.is_ok();
        Ok(again.err().unwrap_or(error))
    }

    /// Moves to the last frame at or before `elapsed` from the first. No events fire.
    ///
    /// It decodes part of one segment. After an error, the player is where it was.
    pub fn seek(&mut self, elapsed: Duration) -> Result<Frame<'_>> {
        self.seek_to(self.replay().after(elapsed), false)
    }

    /// Moves to the last frame at or before a tick, as [`seek`](Self::seek) does.
    pub fn seek_tick(&mut self, tick: u64) -> Result<Frame<'_>> {
        self.seek_to(Target::Tick(tick), false)
    }

    /// Jumps to the first frame to play from there. Unlike a seek, it fires that frame's events.
    pub fn restart(&mut self) -> Result<Frame<'_>> {
        self.seek_to(Target::Tick(self.replay().first_tick().unwrap_or(0)), true)
    }

    /// Takes in what has been written to an unfinished replay. Returns whether there are new frames.
    pub fn refresh(&mut self) -> Result<bool> {
        let before = self.replay().schema().clone();
        let grown = self.reader.refresh();
        let schema = self.reader.replay.schema();
        if !schema.is(&before) && self.reader.rerun.is_none() {
            if self.own_schema {
                self.world.extend(schema)?;
            }
            let shared_world = self.shares_world();
            self.migration = Migration::new(self.replay().schema(), self.world.schema());
            if shared_world && !self.shares_world() {
                self.reader.rewind(0);
                self.strayed = true;
            }
        }
        grown
    }

    fn seek_to(&mut self, target: Target, fires: bool) -> Result<Frame<'_>> {
        self.replay().segment_of(target)?;
        if !std::mem::replace(&mut self.strayed, true) {
            self.reader.prepare_seek(target, Baseline::of(&self.world.state))?;
        }
        self.reader.seek(target, &mut { u64::MAX })?;
        let moment = self.land()?;
        self.strayed = false;
        self.world.open = match fires {
            true => moment,
            false => Moment { events: Vec::new(), meta: Default::default(), ..moment },
        };
        Ok(self.world.finish_played_tick(true))
    }

    /// Makes the world the reader's, and returns the rest of that frame.
    pub(super) fn land(&mut self) -> Result<Moment> {
        self.copy_reader_state()?;
        if self.shares_world() {
            self.reader.release_state();
        }
        let mut moment = Moment::default();
        self.migration.moment(&self.reader.current.moment, &mut moment);
        Ok(moment)
    }

    fn copy_reader_state(&mut self) -> Result<()> {
        let (mut delta, mut state) = (Delta::default(), &self.reader.state);
        let mut migrated;
        if !self.migration.keeps_rows() {
            migrated = State::new(self.world.schema());
            State::new(&state.schema).diff(state, &mut delta);
            migrated.apply(self.migration.delta(&delta).as_ref().unwrap_or(&delta), &mut ())?;
            state = &migrated;
        }
        self.world.state.diff(state, &mut delta);
        self.world.absorb(&mut delta)
    }
}

impl fmt::Debug for Player {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let tick = self.frame().map(Frame::tick);
        f.debug_struct("Player").field("replay", self.replay()).field("tick", &tick).finish()
    }
}
