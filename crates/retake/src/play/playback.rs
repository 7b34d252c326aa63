use std::sync::OnceLock;
use std::time::Duration;

use super::Player;
use super::blend::{blend, unquantised};
use super::position::Target;
use super::reel::Reel;
use crate::schema::layout::{Layout, Word};
use crate::time::{self, Stamp};
use crate::world::delta::Moment;
use crate::world::state::RowId;
use crate::{
    Entity, Error, ErrorKind, Event, Frame, Replay, Replicate, Result, Value, World, typed,
};

const DEFAULT_MEMORY_BUDGET: usize = 64 << 20;

/// A [`Player`] with a clock that the host advances: any speed, both ways, smooth between ticks.
///
/// The controls only say what should happen. [`advance`](Self::advance) does it, so a host applies
/// changes in one place. It starts playing at normal speed, from where the player was.
pub struct Playback {
    reel: Reel,
    /// On the game's clock, in microseconds. Never before the frame shown, nor at the next.
    time: f64,
    speed: f64,
    playing: bool,
    looping: bool,
    skips_gaps: bool,
    work_budget: u64,
    seeking: Option<Target>,
    /// Single steps asked for: forward if positive.
    steps: i64,
    /// What the host has not been told yet. It outlasts an error.
    news: News,
    /// Whether the world's frame is whole, and the latest call's.
    has_frame: bool,
    /// Whether the first frame was reached without its events, which are owed if play starts there.
    owes_opening: bool,
    /// Whether the latest call stopped at bytes that the source has not got yet.
    starved: bool,
    /// By component, for reading samples.
    unquantised: Vec<OnceLock<Layout>>,
}

#[derive(Default)]
struct News {
    jumped: bool,
    /// Gathers the events, teleports and metadata of the frames passed.
    passed: Moment,
}

impl Playback {
    /// Takes over a player.
    pub fn new(player: Player) -> Self {
        let reel = Reel::new(player, DEFAULT_MEMORY_BUDGET);
        let first = || time::micros(reel.player.replay().start_time());
        let time = reel.stamp().map_or_else(first, |stamp| stamp.time) as f64;
        let unquantised =
            reel.player.world.schema().components().map(|_| OnceLock::new()).collect();
        let (looping, skips_gaps, seeking, steps, news) = Default::default();
        Self {
            reel,
            time,
            speed: 1.0,
            playing: true,
            looping,
            skips_gaps,
            work_budget: u64::MAX,
            seeking,
            steps,
            news,
            has_frame: false,
            owes_opening: false,
            starved: false,
            unquantised,
        }
    }

    /// The player that it drives.
    pub fn player(&self) -> &Player {
        &self.reel.player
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
        let moved = self.carry_out(elapsed);
        self.starved = moved.as_ref().is_err_and(Error::would_block);
        if !self.starved {
            moved?;
        }
        let Some(shown) = &self.reel.shown else { return Ok(()) };
        let News { jumped, passed } = std::mem::take(&mut self.news);
        let world = &mut self.reel.player.world;
        world.open = Moment { stale: shown.stale.clone(), ..passed };
        world.finish_tick(shown.stamp, jumped);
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
    pub fn sample<T: Replicate>(&self, entity: Entity) -> Option<T> {
        let (layout, row) =
            self.sample_row(entity, self.world().schema().0.components.find_type::<T>()?)?;
        Some(typed::read_row(layout, &row))
    }

    /// Like [`sample`](Self::sample), by the component's name.
    pub fn sample_value(&self, entity: Entity, component: &str) -> Option<Value> {
        let (layout, row) =
            self.sample_row(entity, self.world().schema().0.components.find(component)?)?;
        Some(layout.to_value(&row))
    }

    /// Lets the clock run.
    pub fn play(&mut self) {
        self.playing = true;
    }

    /// Stops the clock.
    pub fn pause(&mut self) {
        self.playing = false;
    }

    /// Whether the clock runs.
    pub fn is_playing(&self) -> bool {
        self.playing
    }

    /// Sets replay seconds for each real second. A negative speed plays in reverse.
    pub fn set_speed(&mut self, speed: f64) -> Result<()> {
        if !speed.is_finite() {
            return Err(Error::invalid(format_args!("a speed must be finite, not {speed}")));
        }
        self.speed = speed;
        Ok(())
    }

    /// Replay seconds for each real second.
    pub fn speed(&self) -> f64 {
        self.speed
    }

    /// Sets whether it starts over at the end, once in a call at most. That is reported as a jump.
    pub fn set_looping(&mut self, looping: bool) {
        self.looping = looping;
    }

    /// Sets whether gaps take no time. By default the clock runs through them, and the world holds.
    pub fn set_skip_gaps(&mut self, skip: bool) {
        self.skips_gaps = skip;
    }

    /// Sets the memory for frames kept for reverse play. The default is 64 MiB.
    ///
    /// A segment that fits is decoded once. One that does not is decoded once for each part.
    pub fn set_memory_budget(&mut self, bytes: usize) {
        self.reel.budget = bytes;
    }

    /// Spreads each seek over calls that decode about this many components. There is none by default.
    ///
    /// A call decodes at least one whole frame. The world stays as it was until the seek ends.
    pub fn set_work_budget(&mut self, rows: Option<u64>) {
        self.work_budget = rows.unwrap_or(u64::MAX).max(1);
    }

    /// Pauses, and moves to the next frame. Its events fire.
    pub fn step_forward(&mut self) {
        (self.playing, self.steps) = (false, self.steps + 1);
    }

    /// Pauses, and moves to the frame before the one shown.
    pub fn step_back(&mut self) {
        (self.playing, self.steps) = (false, self.steps - 1);
    }

    /// Moves the clock to `elapsed` from the first frame.
    ///
    /// Zero starts over: the first frame's events fire once the clock moves forward.
    pub fn seek(&mut self, elapsed: Duration) -> Result<()> {
        // Several frames may share the first one's time.
        let first = self.replay().first_tick().filter(|_| elapsed.is_zero());
        self.aim(first.map_or(self.replay().after(elapsed), Target::Tick))
    }

    /// Moves the clock to the last frame at or before a tick.
    pub fn seek_tick(&mut self, tick: u64) -> Result<()> {
        self.aim(Target::Tick(tick))
    }

    /// Moves the clock to a share of the replay's length, which is clamped to between 0 and 1.
    pub fn seek_progress(&mut self, progress: f64) -> Result<()> {
        if progress.is_nan() {
            return Err(Error::invalid("progress must be from 0 to 1, not NaN"));
        }
        let duration = self.replay().duration();
        self.seek(duration.mul_f64(progress.clamp(0.0, 1.0)).min(duration))
    }

    /// Seeks to the first `wanted` event after the present tick, and returns it. It does not fire.
    pub fn seek_next_event(&mut self, wanted: impl FnMut(&Event) -> bool) -> Result<Option<Event>> {
        self.seek_event(true, wanted)
    }

    /// Seeks to the last `wanted` event before the present tick, and returns it. It does not fire.
    pub fn seek_previous_event(
        &mut self,
        wanted: impl FnMut(&Event) -> bool,
    ) -> Result<Option<Event>> {
        self.seek_event(false, wanted)
    }

    /// Whether a seek has yet to end.
    pub fn is_seeking(&self) -> bool {
        self.seeking.is_some()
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
        let end =
            self.replay().span().map(|[first, last]| if self.speed < 0.0 { first } else { last });
        let spent = |end: Stamp| {
            self.now() == end.time && (self.reel.stamp() == Some(end) || !self.damage().is_empty())
        };
        self.seeking.is_none() && end.is_none_or(spent)
    }

    /// Takes in what has been written to an unfinished replay. Returns whether there are new frames.
    pub fn refresh(&mut self) -> Result<bool> {
        let frames = self.replay().frames();
        let grown = match self.reel.player.refresh() {
            Err(error) if error.would_block() => Ok(self.replay().frames() > frames),
            other => other,
        };
        let components = self.world().schema().components().len();
        self.unquantised.resize_with(components, OnceLock::new);
        grown
    }

    /// The damage that play has come upon so far.
    pub fn damage(&self) -> &[Error] {
        &self.reel.damage
    }

    fn replay(&self) -> &Replay {
        self.player().replay()
    }

    fn now(&self) -> u64 {
        self.time.round() as u64
    }

    fn aim(&mut self, target: Target) -> Result<()> {
        self.replay().segment_of(target)?;
        (self.seeking, self.steps) = (Some(target), 0);
        Ok(())
    }

    fn carry_out(&mut self, elapsed: Duration) -> Result<()> {
        if self.seeking.is_some() {
            self.continue_seek()?;
        } else if self.reel.shown.is_none() {
            self.step_once(true)?;
        }
        if self.playing && self.seeking.is_none() && self.reel.shown.is_some() {
            self.run(elapsed.as_secs_f64() * 1e6 * self.speed)?;
        }
        if self.seeking.is_none() {
            while self.steps != 0 {
                self.steps = if self.step_once(self.steps > 0)? {
                    self.steps - self.steps.signum()
                } else {
                    0
                };
            }
            self.reel.surround()?;
        }
        Ok(())
    }

    fn continue_seek(&mut self) -> Result<()> {
        // A seek that fails is given up, and the clock stays where it was.
        let Some(target) = self.seeking.take() else { return Ok(()) };
        let arrived = self.reel.seek(target, &mut { self.work_budget });
        if arrived.as_ref().map_or_else(Error::would_block, |arrived| !arrived) {
            self.seeking = Some(target);
        }
        if !arrived? {
            return Ok(());
        }
        (self.news.jumped, self.owes_opening) = (true, true);
        self.time = match target {
            Target::Time(time) => time,
            Target::Tick(_) => self.reel.stamp().unwrap_or_default().time,
        } as f64;
        Ok(())
    }

    fn step_once(&mut self, forward: bool) -> Result<bool> {
        let moved = if forward { self.forward()? } else { self.back()? };
        self.time = self.reel.stamp().map_or(self.time, |stamp| stamp.time as f64);
        Ok(moved)
    }

    fn forward(&mut self) -> Result<bool> {
        self.pay_opening();
        let moved = self.reel.forward()?;
        if let Some(shown) = self.reel.shown.as_ref().filter(|_| moved) {
            self.news.pass(shown, true);
        }
        Ok(moved)
    }

    /// Play enters every frame but the first, so that one's events fire as play leaves the start.
    fn pay_opening(&mut self) {
        let first = self.replay().span().map(|[first, _]| first);
        if std::mem::take(&mut self.owes_opening)
            && let Some(shown) = &self.reel.shown
            && Some(shown.stamp) == first
            && shown.stamp.time == self.now()
        {
            self.news.pass(shown, true);
        }
    }

    fn back(&mut self) -> Result<bool> {
        self.owes_opening = true;
        let moved = self.reel.back()?;
        if let Some(left) = self.reel.ahead.front().filter(|_| moved) {
            self.news.pass(&left.moment, false);
        }
        Ok(moved)
    }

    fn run(&mut self, micros: f64) -> Result<()> {
        let left = self.run_to_end(micros)?;
        let Some([first, last]) = self.replay().span().filter(|_| self.looping && left != 0.0)
        else {
            return Ok(());
        };
        let start = if left > 0.0 { first } else { last };
        self.reel.seek(Target::Tick(start.tick), &mut { u64::MAX })?;
        (self.time, self.news.jumped, self.owes_opening) = (start.time as f64, true, true);
        self.run_to_end(left).map(drop)
    }

    /// Returns the time left over, if it ran into an end.
    fn run_to_end(&mut self, micros: f64) -> Result<f64> {
        let [first, last] = self.replay().span().unwrap_or_default().map(|stamp| stamp.time as f64);
        let mut goal = self.time + micros;
        if micros > 0.0 {
            self.pay_opening();
        }
        while micros > 0.0
            && let Some(&Moment { stamp, gap, .. }) = self.reel.peek()?
        {
            if gap && self.skips_gaps {
                goal += stamp.time as f64 - self.time;
            }
            if stamp.time as f64 > goal.round() {
                break;
            }
            self.step_once(true)?;
        }
        while let Some(&Moment { stamp, gap, .. }) = self.reel.shown.as_ref()
            && goal.round() < stamp.time as f64
        {
            if !self.step_once(false)? {
                return Ok(goal - self.time);
            }
            if gap && self.skips_gaps {
                goal -= stamp.time as f64 - self.time;
            }
        }
        // Kept unrounded, so that short calls do not drift.
        self.time = if goal.round() > last { last } else { goal.max(first) };
        Ok(if goal.round() > last { goal - last } else { 0.0 })
    }

    fn seek_event(
        &mut self,
        forward: bool,
        mut wanted: impl FnMut(&Event) -> bool,
    ) -> Result<Option<Event>> {
        let here = self.seeking.or(self.reel.stamp().map(|stamp| Target::Tick(stamp.tick)));
        let at = here.map_or(Ok(0), |here| self.replay().segment_of(here))?;
        let beyond = |event: &Event| match here {
            None => forward,
            Some(here) if forward => !here.admits(event.stamp),
            Some(Target::Tick(tick)) => event.stamp.tick < tick,
            Some(Target::Time(time)) => event.stamp.time < time,
        };
        let count = self.replay().segments();
        let segments: Vec<usize> =
            if forward { (at..count).collect() } else { (0..count.min(at + 1)).rev().collect() };
        let mut found = None;
        for segment in segments {
            for event in self.player().events_in(segment..segment + 1) {
                match event {
                    Ok(event)
                        if beyond(&event) && (!forward || found.is_none()) && wanted(&event) =>
                    {
                        found = Some(event)
                    }
                    Err(error) if error.kind() != ErrorKind::Damaged => return Err(error),
                    _ => {}
                }
            }
            if let Some(event) = &found {
                return self.seek_tick(event.tick()).map(|()| found);
            }
        }
        Ok(None)
    }

    fn sample_row(&self, entity: Entity, component: usize) -> Option<(&Layout, Vec<Word>)> {
        let (id, layout) = (RowId { component, entity }, self.world().schema().layout(component));
        let from = self.world().state.row(id, 0)?;
        // A field that is withheld on one side has nothing to blend with.
        let next = self
            .reel
            .next_sample(id, self.now())
            .filter(|(to, _)| layout.withheld(to) == layout.withheld(from));
        let (to, share) = next.unwrap_or((from, 0.0));
        let mut row = Vec::with_capacity(from.len());
        blend(&layout.root, from, to, share, &mut row);
        let exact = || Layout {
            definition: layout.definition.clone(),
            root: unquantised(&layout.root),
            ..*layout
        };
        Some((self.unquantised[component].get_or_init(exact), row))
    }
}

impl News {
    /// Takes note of crossing into `moment`, or back out of it.
    fn pass(&mut self, moment: &Moment, forward: bool) {
        self.passed.gap |= moment.gap;
        self.passed.teleported.extend(&moment.teleported);
        if forward {
            self.passed.events.extend_from_slice(&moment.events);
            self.passed.meta.merge(&moment.meta);
        }
    }
}
