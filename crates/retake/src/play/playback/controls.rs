//! What the host asks for. It takes effect in the next `advance`.

use std::time::Duration;

use super::Playback;
use crate::play::position::Target;
use crate::play::seek::Seek;
use crate::{Error, ErrorKind, Event, Result};

impl Playback {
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

    /// Sets the memory for reverse play. The default is 64 MiB.
    ///
    /// A segment that fits is decoded once. One that does not is decoded once for each part. Where
    /// segments are large, forward play keeps its latest frames in this memory, so that it can turn
    /// round at once. Half is always left for frames, so decoding a huge world may take more.
    pub fn set_memory_budget(&mut self, bytes: usize) {
        self.window.budget = bytes;
    }

    /// Has each call decode about this many components, besides the frames that forward play passes.
    ///
    /// There is no budget by default, and a call can always decode one whole frame. The world and
    /// the clock hold until a seek ends, or reverse play has what it needs. Stale entities blend
    /// from what has been read so far. See [`is_busy`](Self::is_busy).
    pub fn set_work_budget(&mut self, rows: Option<u64>) {
        self.work_budget = rows.unwrap_or(u64::MAX).max(1);
    }

    /// Pauses, and moves to the next frame. Its events fire.
    pub fn step_forward(&mut self) {
        self.playing = false;
        self.steps += 1;
    }

    /// Pauses, and moves to the frame before the one shown.
    pub fn step_back(&mut self) {
        self.playing = false;
        self.steps -= 1;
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

    fn aim(&mut self, target: Target) -> Result<()> {
        self.replay().segment_of(target)?;
        self.seeking = Some(Seek::new(target));
        self.steps = 0;
        Ok(())
    }

    fn seek_event(
        &mut self,
        forward: bool,
        mut wanted: impl FnMut(&Event) -> bool,
    ) -> Result<Option<Event>> {
        let here = self
            .seeking
            .map(|seek| seek.asked)
            .or(self.window.stamp().map(|stamp| Target::Tick(stamp.tick)));
        let all = self.player().source.event_parts();
        let at = here
            .map_or(Ok(all.start..all.start), |here| self.player().source.event_parts_at(here))?;
        let beyond = |event: &Event| match here {
            None => forward,
            Some(here) if forward => !here.admits(event.stamp),
            Some(Target::Tick(tick)) => event.stamp.tick < tick,
            Some(Target::Time(time)) => event.stamp.time < time,
        };
        let parts: Vec<usize> = if forward {
            (at.start..all.end).collect()
        } else {
            (all.start..at.end).rev().collect()
        };
        let mut found = None;
        for part in parts {
            for event in self.player().events_in(part..part + 1) {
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
}
