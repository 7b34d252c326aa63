//! Where the samples lie among the frames.

use retake::{Error, ErrorKind, Replay, Result};

use super::{FrameNumbers, SampleQuery, too_large};
use crate::json::seconds;

/// Times are kept to the microsecond, so a sample that is nearer than that to a frame is on it.
const ROUNDING_MICROS: f64 = 0.999;

pub(super) struct SampleTime {
    pub micros: u64,
    /// The last frame at or before it.
    pub frame: usize,
    pub tick: u64,
    pub is_in_gap: bool,
}

pub(super) struct Timeline {
    /// The time of each frame so far, in microseconds.
    pub frames: Vec<u64>,
    /// Those that lie before the latest frame.
    pub samples: Vec<SampleTime>,
    /// The latest frame that follows a gap, or 0.
    pub last_gap: usize,
    last_tick: u64,
    start_micros: f64,
    rate: f64,
    count: usize,
}

impl Timeline {
    pub fn new(replay: &Replay, query: &SampleQuery) -> Result<Self> {
        let rate = query.rate.unwrap_or(replay.schema().tick_rate());
        if !(rate > 0.0 && rate <= 1e6) {
            return Err(Error::invalid(format_args!(
                "expected a rate above 0 and up to 1000000 samples a second, found {rate}"
            )));
        }
        let (first, last) = (replay.start_time(), replay.start_time() + replay.duration());
        let (start, end) = (query.start.unwrap_or(first), query.end.unwrap_or(last));
        if start > end.min(last) || end < first {
            let [start, end, first, last] = [start, end, first, last].map(seconds);
            let reason = format_args!(
                "nothing from {start} to {end} s is in the replay, which runs from {first} to {last} s"
            );
            return Err(Error::new(ErrorKind::OutOfRange, reason));
        }
        let span = (end.min(last) - start).as_micros() as f64 + ROUNDING_MICROS;
        let count =
            if replay.frames() == 0 { 0 } else { ((span / 1e6 * rate) as usize).saturating_add(1) };
        let most_bytes = replay.schema().limits().world_bytes;
        if count > most_bytes / size_of::<SampleTime>() {
            return Err(too_large(most_bytes));
        }
        Ok(Self {
            frames: Vec::new(),
            samples: Vec::new(),
            last_gap: 0,
            last_tick: replay.first_tick().unwrap_or(0),
            start_micros: start.as_micros() as f64,
            rate,
            count,
        })
    }

    pub fn push(&mut self, frame: &FrameNumbers) {
        self.add_samples_before(frame.micros as f64, frame.follows_gap);
        if frame.follows_gap {
            self.last_gap = self.frames.len();
        }
        self.frames.push(frame.micros);
        self.last_tick = frame.tick;
    }

    pub fn finish(&mut self) {
        self.add_samples_before(f64::INFINITY, false);
    }

    fn add_samples_before(&mut self, limit: f64, is_gap: bool) {
        while self.samples.len() < self.count {
            let goal = self.start_micros + self.samples.len() as f64 * 1e6 / self.rate;
            if goal + ROUNDING_MICROS > limit {
                return;
            }
            let on_frame =
                self.frames.last().filter(|&&it| (goal - it as f64).abs() < ROUNDING_MICROS);
            self.samples.push(SampleTime {
                micros: on_frame.copied().unwrap_or(goal.round() as u64),
                frame: self.frames.len().saturating_sub(1),
                tick: self.last_tick,
                is_in_gap: is_gap && on_frame.is_none(),
            });
        }
    }
}
