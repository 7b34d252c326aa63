use std::fmt;
use std::ops::Range;
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use super::position::Target;
use super::reader::Reader;
use super::rerun::{Rerun, RerunSource};
use super::source::FrameSource;
use crate::diff::baseline::Baseline;
use crate::diff::delta::{Delta, Moment, Step};
use crate::meta::omissions::Omissions;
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
    pub(super) source: Box<dyn FrameSource>,
    pub(super) world: World,
    pub(super) migration: Migration,
    /// Whether the world follows the replay's schema, as opposed to the game's.
    own_schema: bool,
    /// Set when the source may be elsewhere than the world.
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
        Self::of_source(Box::new(Reader::new(replay)), schema)
    }

    /// Plays a replay with the schema that it holds, for tools that have no game.
    ///
    /// That schema has no Rust types, so read by name, as with [`World::row`].
    pub fn untyped(replay: &Replay) -> Self {
        Self { own_schema: true, ..Self::new(replay, replay.schema()) }
    }

    /// Plays a replay whose worlds and events are worked out by `rules`, as from recorded inputs.
    ///
    /// It has a frame wherever the replay has one. The replay's own entities and events are not shown.
    pub fn rerun(replay: &Replay, schema: &Schema, rules: impl Rerun + 'static) -> Self {
        let source = RerunSource::new(replay, schema, Arc::new(Mutex::new(rules)));
        Self::of_source(Box::new(source), schema)
    }

    /// Has it also decode all that only a seek needs, and report as damage whatever would make a
    /// seek disagree with playing. That takes about twice as long.
    #[must_use]
    pub fn checking(mut self) -> Self {
        if let Some(reader) = self.source.as_reader() {
            reader.is_checked = true;
        }
        self
    }

    fn of_source(source: Box<dyn FrameSource>, schema: &Schema) -> Self {
        let migration = Migration::new(source.schema(), schema);
        let mut world = World::new(schema);
        world.omissions = Omissions::of(source.replay().meta());
        Self { source, world, migration, own_schema: false, strayed: false }
    }

    /// The replay that it plays.
    pub fn replay(&self) -> &Replay {
        self.source.replay()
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
        self.events_in(self.source.event_parts())
    }

    pub(super) fn events_in(
        &self,
        parts: Range<usize>,
    ) -> impl Iterator<Item = Result<Event>> + use<> {
        let mut migration = Migration::new(self.source.schema(), self.world.schema());
        let events = self.source.events_in(parts);
        events.filter_map(move |event| event.map(|event| migration.event(&event)).transpose())
    }

    /// Moves to the next frame, if there is one.
    ///
    /// Damage is a [`Damaged`](crate::ErrorKind::Damaged) error that names the ticks lost. The
    /// next call goes on after them, with a frame that follows a gap.
    pub fn step(&mut self) -> Result<Option<Frame<'_>>> {
        if self.strayed {
            self.source.return_to(self.world.last_stamp())?;
            self.strayed = false;
        }
        if !self.read_next(&[])? {
            return Ok(None);
        }
        let Step { moment, delta } = self.source.current();
        let tick = moment.stamp.tick;
        let applied = self.world.absorb(self.migration.delta(delta).as_mut().unwrap_or(delta));
        self.check_applied(applied, self.world.last_stamp(), tick)?;
        self.migration.moment(&self.source.current().moment, &mut self.world.open);
        Ok(Some(self.world.finish_played_tick(false)))
    }

    /// Whether the reader decodes against the world that is shown, and needs none of its own.
    fn shares_world(&mut self) -> bool {
        self.migration.keeps_rows() && self.source.as_reader().is_some()
    }

    /// Moves the source on a frame. It is where the `pending` frames take the world.
    pub(super) fn read_next(&mut self, pending: &[Step]) -> Result<bool> {
        match self.source.as_reader().filter(|_| self.migration.keeps_rows()) {
            Some(reader) => reader.advance_from(Baseline { state: &self.world.state, pending }),
            None => self.source.advance(),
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
        self.source.reset();
        self.source.return_to(shown)?;
        self.copy_source_state()?;
        if let Some(reader) = self.source.as_reader() {
            reader.skip_to_segment_of(tick)?;
        }
        let again = self.source.advance();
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
        let before = self.source.schema().clone();
        let grown = self.source.refresh();
        self.world.omissions = Omissions::of(self.replay().meta());
        let schema = self.source.schema();
        if !schema.is(&before) {
            if self.own_schema {
                self.world.extend(schema)?;
            }
            let shared_world = self.shares_world();
            self.migration = Migration::new(self.replay().schema(), self.world.schema());
            if shared_world && !self.shares_world() {
                self.source.reset();
                self.strayed = true;
            }
        }
        grown
    }

    fn seek_to(&mut self, target: Target, fires: bool) -> Result<Frame<'_>> {
        self.replay().segment_of(target)?;
        if !std::mem::replace(&mut self.strayed, true)
            && let Some(reader) = self.source.as_reader()
        {
            reader.prepare_seek(target, Baseline::of(&self.world.state))?;
        }
        self.source.seek(target, &mut { u64::MAX })?;
        let moment = self.land()?;
        self.strayed = false;
        self.world.open = match fires {
            true => moment,
            false => Moment { events: Vec::new(), meta: Default::default(), ..moment },
        };
        Ok(self.world.finish_played_tick(true))
    }

    /// Makes the world the source's, and returns the rest of that frame.
    pub(super) fn land(&mut self) -> Result<Moment> {
        match self.source.as_reader().filter(|_| self.migration.keeps_rows()) {
            Some(reader) => {
                if !self.world.swap_state(&mut reader.state) {
                    self.world.copy_state(&reader.state, None)?;
                }
                reader.release_state();
            }
            None => self.copy_source_state()?,
        }
        let mut moment = Moment::default();
        self.migration.moment(&self.source.current().moment, &mut moment);
        Ok(moment)
    }

    fn copy_source_state(&mut self) -> Result<()> {
        let mut delta = Delta::default();
        let mut state = self.source.state();
        let mut migrated;
        if !self.migration.keeps_rows() {
            migrated = State::new(self.world.schema());
            State::new(&state.schema).diff(state, &mut delta);
            migrated.apply(self.migration.delta(&delta).as_ref().unwrap_or(&delta), &mut ())?;
            state = &migrated;
        }
        self.world.copy_state(state, None)
    }
}

impl fmt::Debug for Player {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let tick = self.frame().map(Frame::tick);
        f.debug_struct("Player").field("replay", self.replay()).field("tick", &tick).finish()
    }
}
