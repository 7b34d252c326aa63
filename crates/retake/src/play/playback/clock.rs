//! Moves the clock, and the window with it.

use std::time::Duration;

use super::{Playback, Unreported};
use crate::diff::delta::Moment;
use crate::play::position::Target;
use crate::play::seek::Seek;
use crate::{Error, Result};

/// Frames' times are rounded to microseconds, so a step of whole ticks may miss one by this much.
const ROUNDING_MICROS: f64 = 0.999;
/// A shorter step is not taken for one of whole ticks, or it could never leave its frame.
const SHORT_STEP_MICROS: f64 = 100.0;

impl Playback {
    pub(super) fn carry_out(&mut self, elapsed: Duration) -> Result<()> {
        if self.seeking.is_some() {
            self.continue_seek()?;
        } else if self.window.shown.is_none() {
            self.step_once(true)?;
            self.late_opening = self.window.stamp();
        }
        if self.playing && self.seeking.is_none() && self.window.shown.is_some() {
            self.run(elapsed.as_secs_f64() * 1e6 * self.speed)?;
        }
        if self.seeking.is_none() {
            self.take_steps()?;
            self.window.surround()?;
            self.window.prepare_behind(self.window.gone_back);
        }
        Ok(())
    }

    fn continue_seek(&mut self) -> Result<()> {
        // A seek that fails is given up, and the clock stays where it was.
        let Some(mut seek) = self.seeking.take() else { return Ok(()) };
        let arrived = self.window.seek(&mut seek);
        if arrived.as_ref().map_or_else(Error::would_block, |arrived| !arrived && self.window.spent)
        {
            self.seeking = Some(seek);
        }
        if !arrived? {
            return Ok(());
        }
        let landed = self.window.stamp().unwrap_or_default();
        if self.replay().first_tick().map(Target::Tick) == Some(seek.asked) {
            self.late_opening = Some(landed);
        }
        self.unreported.jumped = true;
        self.owes_opening = true;
        self.unreported.passed.gap |= !seek.asked.admits(landed);
        self.time = match seek.asked {
            Target::Time(time) => time.max(landed.time),
            Target::Tick(_) => landed.time,
        } as f64;
        if self.playing && self.speed < 0.0 {
            self.window.stock_up_behind()?;
        }
        Ok(())
    }

    fn take_steps(&mut self) -> Result<()> {
        while self.steps != 0 {
            match self.step_once(self.steps > 0)? {
                true => self.steps -= self.steps.signum(),
                false if self.window.spent => break,
                false => self.steps = 0,
            }
        }
        Ok(())
    }

    fn step_once(&mut self, forward: bool) -> Result<bool> {
        let moved = if forward { self.forward()? } else { self.back()? };
        if moved || !(forward && self.window.spent) {
            self.time = self.window.stamp().map_or(self.time, |stamp| stamp.time as f64);
        }
        Ok(moved)
    }

    fn forward(&mut self) -> Result<bool> {
        self.pay_opening();
        let moved = self.window.forward()?;
        if let Some(shown) = self.window.shown.as_ref().filter(|_| moved) {
            self.unreported.pass(shown, true);
        }
        Ok(moved)
    }

    /// Play enters every frame but the first, so that one's events fire as play leaves the start.
    fn pay_opening(&mut self) {
        if std::mem::take(&mut self.owes_opening)
            && let Some(shown) = &self.window.shown
            && Some(shown.stamp) == self.opening()
            && shown.stamp.time == self.now()
        {
            self.unreported.pass(shown, true);
        }
    }

    fn back(&mut self) -> Result<bool> {
        self.owes_opening = true;
        let moved = self.window.back()?;
        if !moved && !self.window.spent {
            self.late_opening = self.window.stamp();
        }
        if let Some(left) = self.window.ahead.front().filter(|_| moved) {
            self.unreported.pass(&left.moment, false);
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
        self.seeking = Some(Seek::new(Target::Tick(start.tick)));
        self.continue_seek()?;
        if self.seeking.is_some() {
            return Ok(());
        }
        self.run_to_end(left).map(drop)
    }

    /// Returns the time left over, if it ran into an end.
    fn run_to_end(&mut self, micros: f64) -> Result<f64> {
        let [first, last] = self.replay().span().unwrap_or_default().map(|stamp| stamp.time as f64);
        let mut goal = self.time + micros;
        let snap = |goal: f64, frame: u64| {
            let is_near = (goal - frame as f64).abs() < ROUNDING_MICROS;
            if is_near && micros.abs() >= SHORT_STEP_MICROS { frame as f64 } else { goal }
        };
        if micros > 0.0 {
            self.pay_opening();
        }
        while micros > 0.0
            && let Some(&Moment { stamp, gap, .. }) = self.window.peek()?
        {
            if gap && self.skips_gaps {
                goal += stamp.time as f64 - self.time;
            }
            goal = snap(goal, stamp.time);
            if stamp.time as f64 > goal.round() {
                break;
            }
            self.step_once(true)?;
        }
        if micros > 0.0 && self.window.ahead.is_empty() && self.window.spent {
            return Ok(0.0);
        }
        while let Some(&Moment { stamp, gap, .. }) = self.window.shown.as_ref() {
            goal = snap(goal, stamp.time);
            if goal.round() >= stamp.time as f64 {
                break;
            }
            if !self.step_once(false)? {
                return Ok(if self.window.spent { 0.0 } else { goal - self.time });
            }
            if gap && self.skips_gaps {
                goal -= stamp.time as f64 - self.time;
            }
        }
        // Kept unrounded, so that short calls do not drift.
        self.time = if goal.round() > last { last } else { goal.max(first) };
        Ok(if goal.round() > last { goal - last } else { 0.0 })
    }
}

impl Unreported {
    /// Takes note of crossing into `moment`, or back out of it.
    fn pass(&mut self, moment: &Moment, forward: bool) {
        self.passed.gap |= moment.gap;
        self.passed.teleported.extend(&moment.teleported);
        if forward {
            self.passed.events.extend_from_slice(&moment.events);
            self.passed.gone.extend_from_slice(&moment.gone);
            self.passed.meta.merge(&moment.meta);
        }
    }
}
