//! Codes ticks and times.

use super::number::Number;
use super::range::{Coder, Flag};
use crate::Result;
use crate::time::{self, Stamp};

/// Codes stamps that never fall.
#[derive(Default)]
pub(super) struct Clock {
    pub last: Stamp,
    /// Its time, as [`seconds`] gives it.
    pub seconds: f64,
    /// The time that its tick would have at an even pace, once that is known.
    even_time: Option<u64>,
    ticks: Number,
    even: Flag,
    micros: Number,
    last_ticks: i64,
    last_micros: i64,
}

impl Clock {
    pub fn starting(last: Stamp) -> Self {
        Self { last, ..Self::default() }
    }

    pub fn code<C: Coder>(&mut self, c: &mut C, stamp: Stamp, tick_rate: f64) -> Result<Stamp> {
        let since = |now: u64, before: u64| now.wrapping_sub(before) as i64;
        self.last_ticks = self.ticks.near(c, self.last_ticks, since(stamp.tick, self.last.tick));
        let tick = self.last.plus(self.last_ticks as u64, 0)?.tick;
        let even_before =
            self.even_time.unwrap_or_else(|| time::of_tick(self.last.tick, tick_rate));
        let even_time = *self.even_time.insert(time::of_tick(tick, tick_rate));
        let even = even_time - even_before;
        let micros = since(stamp.time, self.last.time);
        self.last_micros = match c.flag(&mut self.even, micros == even as i64) {
            true => even as i64,
            false => self.micros.near(c, self.last_micros, micros),
        };
        self.last = self.last.plus(self.last_ticks as u64, self.last_micros as u64)?;
        self.seconds = seconds_given(self.last, even_time, tick_rate);
        Ok(self.last)
    }
}

/// A stamp's time in seconds for predictors, without the rounding to microseconds if it is even.
pub(super) fn seconds(stamp: Stamp, tick_rate: f64) -> f64 {
    seconds_given(stamp, time::of_tick(stamp.tick, tick_rate), tick_rate)
}

fn seconds_given(stamp: Stamp, even_time: u64, tick_rate: f64) -> f64 {
    match stamp.time == even_time {
        true => stamp.tick as f64 / tick_rate,
        false => time::seconds(stamp.time),
    }
}
