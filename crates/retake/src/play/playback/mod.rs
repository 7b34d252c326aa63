mod clock;
mod controls;

use std::time::Duration;

use super::Player;
use super::seek::Seek;
use super::window::FrameWindow;
use crate::diff::delta::Moment;
use crate::row::rows::RowId;
use crate::time::{self, Stamp};
use crate::{
    ComponentHandle, Entity, Error, Frame, OwnedRow, Replay, Replicate, Result, Row, Value, World,
};

const DEFAULT_MEMORY_BUDGET: usize = 64 << 20;

/// A [`Player`] with a clock that the host advances: any speed, both ways, smooth between ticks.
///
/// The controls only say what should happen. [`advance`](Self::advance) does it, so a host applies
/// changes in one place. It starts playing at normal speed, from where the player was.
pub struct Playback {
    window: FrameWindow,
    /// On the game's clock, in microseconds. Never before the frame shown, nor at the next.
    time: f64,
    speed: f64,
    playing: bool,
    looping: bool,
    skips_gaps: bool,
    work_budget: u64,
    seeking: Option<Seek>,
    /// Single steps asked for: forward if positive.
    steps: i64,
    /// What the host has not been told yet. It outlasts an error.
    unreported: Unreported,
    /// Whether the world's frame is whole, and the latest call's.
    has_frame: bool,
    /// Whether the first frame was reached without its events, which are owed if play starts there.
    owes_opening: bool,
    /// Whether the latest call stopped at bytes that the source has not got yet.
    starved: bool,
    /// The first frame that can be read, if damage is known to come before it.
    late_opening: Option<Stamp>,
}

#[derive(Default)]
struct Unreported {
    jumped: bool,
    /// Gathers the events, teleports and metadata of the frames passed.
    passed: Moment,
}

impl Playback {
    /// Takes over a player.
    pub fn new(player: Player) -> Self {
        let window = FrameWindow::new(player, DEFAULT_MEMORY_BUDGET);
        let first = || time::micros(window.player.replay().start_time());
        let time = window.stamp().map_or_else(first, |stamp| stamp.time) as f64;
        Self {
            window,
            time,
            speed: 1.0,
            playing: true,
            looping: false,
            skips_gaps: false,
            work_budget: u64::MAX,
            seeking: None,
            steps: 0,
            unreported: Unreported::default(),
            has_frame: false,
            owes_opening: false,
            starved: false,
            late_opening: None,
        }
    }

    /// The player that it drives.
    pub fn player(&self) -> &Player {
        &self.window.player
    }

    /// The world at the last frame that the clock has reached.
    pub fn world(&self) -> &World {
        self.player().world()
    }

    /// Moves the clock on by `elapsed` real time, and carries out the controls.
    ///
    /// [`frame`](Self::frame) then has what changed. The clock holds while a seek is spread over
    /// calls, and runs on from the target in the call that ends it. Damage is passed as a gap.
    pub fn advance(&mut self, elapsed: Duration) -> Result<()> {
        self.has_frame = false;
        self.window.work = self.work_budget;
        self.window.spent = false;
        self.window.gone_back = 0;
        let moved = self.carry_out(elapsed);
        self.starved = moved.as_ref().is_err_and(Error::would_block);
        if !self.starved {
            moved?;
        }
        let Some(shown) = &self.window.shown else { return Ok(()) };
        let Unreported { jumped, passed } = std::mem::take(&mut self.unreported);
        let world = &mut self.window.player.world;
        let Moment { stamp, used_ids, .. } = *shown;
        world.open = Moment { stamp, used_ids, stale: shown.stale.clone(), ..passed };
        world.finish_played_tick(jumped);
        self.has_frame = true;
        Ok(())
    }

    /// What the last [`advance`](Self::advance) did: the net changes since the frame before.
    ///
    /// It has every event that forward play passed, each with its own tick; seeks and reverse play
    /// fire none. There is no frame while the replay is empty or until a first seek ends. Nor is
    /// there after an error, and the next frame makes up for that.
    pub fn frame(&self) -> Option<Frame<'_>> {
        self.player().frame().filter(|_| self.has_frame)
    }

    /// An entity's `T` at the clock's time, with each field blended by its rule.
    ///
    /// The schema must have `T`, as for [`World::get`].
    #[track_caller]
    pub fn sample<T: Replicate>(&self, entity: Entity) -> Option<T> {
        let component = self.world().schema().0.components.expect_type::<T>()?;
        Some(self.sample_at(entity, component)?.row().typed())
    }

    /// Like [`sample`](Self::sample), by the component's name.
    pub fn sample_value(&self, entity: Entity, component: &str) -> Option<Value> {
        let component = self.world().schema().0.components.find(component)?;
        Some(self.sample_at(entity, component)?.row().to_value())
    }

    /// Like [`sample`](Self::sample), by handle.
    pub fn sample_row(
        &self,
        entity: Entity,
        component: &ComponentHandle,
    ) -> Result<Option<OwnedRow>> {
        Ok(self.sample_at(entity, self.world().schema().index_of(component)?))
    }

    /// The components whose samples may differ from the world's values, each with its entity.
    ///
    /// A host that samples these, and those that it last sampled, can leave the rest alone.
    pub fn blending(&self) -> impl Iterator<Item = (Entity, &str)> {
        let rows = self.window.blending(self.now()).into_iter();
        rows.map(|id| (id.entity, self.world().schema().layout(id.component).name()))
    }

    /// Whether a seek has yet to end.
    pub fn is_seeking(&self) -> bool {
        self.seeking.is_some()
    }

    /// Whether the work budget left something for later calls: a seek, or reading for reverse
    /// play or for blending.
    pub fn is_busy(&self) -> bool {
        self.is_seeking() || self.window.spent
    }

    /// Whether the clock waits for data: at the end of an unfinished replay, or for a source whose
    /// reads fail with [`WouldBlock`](std::io::ErrorKind::WouldBlock). It goes on by itself.
    pub fn is_buffering(&self) -> bool {
        let wants_more = self.playing && self.speed > 0.0 && !self.replay().is_complete();
        self.starved || (wants_more && self.is_at_end())
    }

    /// The clock's time from the first frame.
    pub fn elapsed(&self) -> Duration {
        time::duration(self.now()).saturating_sub(self.replay().start_time())
    }

    /// The clock's time as a share of the replay's length, from 0 to 1.
    pub fn progress(&self) -> f64 {
        let length = self.replay().duration();
        if length.is_zero() { 1.0 } else { self.elapsed().div_duration_f64(length) }
    }

    /// Whether no frame is left in the direction of play. An unfinished replay may get more.
    pub fn is_at_end(&self) -> bool {
        let end = match self.speed < 0.0 {
            true => self.opening(),
            false => self.replay().span().map(|[_, last]| last),
        };
        let spent = |end: Stamp| {
            self.now() == end.time
                && (self.window.stamp() == Some(end) || !self.damage().is_empty())
        };
        self.seeking.is_none() && end.is_none_or(spent)
    }

    /// Takes in what has been written to an unfinished replay. Returns whether there are new frames.
    pub fn refresh(&mut self) -> Result<bool> {
        let schema = self.replay().schema().clone();
        let frames = self.replay().frames();
        let grown = match self.window.player.refresh() {
            Err(error) if error.would_block() => Ok(self.replay().frames() > frames),
            other => other,
        };
        if !schema.is(self.replay().schema()) {
            self.window.behind.forget_sources();
        }
        grown
    }

    /// The damage that play has come upon so far.
    pub fn damage(&self) -> &[Error] {
        &self.window.damage
    }

    fn replay(&self) -> &Replay {
        self.player().replay()
    }

    /// The first frame that is not known to be lost.
    fn opening(&self) -> Option<Stamp> {
        self.late_opening.or(self.replay().span().map(|[first, _]| first))
    }

    fn now(&self) -> u64 {
        self.time.round() as u64
    }

    fn sample_at(&self, entity: Entity, component: usize) -> Option<OwnedRow> {
        let id = RowId { component, entity };
        let from = self.world().state.row(id)?;
        let (source, share) = self.window.next_sample(id, self.now()).unwrap_or((from.source, 0.0));
        Some(from.blend(Row { source, ..from }, share))
    }
}

impl std::fmt::Debug for Playback {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Playback")
            .field("player", &self.player())
            .field("elapsed", &self.elapsed())
            .field("speed", &self.speed)
            .field("playing", &self.playing)
            .field("seeking", &self.is_seeking())
            .finish_non_exhaustive()
    }
}
