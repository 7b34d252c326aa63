//! A point in a replay, as the command line writes it.

use std::str::FromStr;
use std::time::Duration;

use anyhow::{Result, bail};
use retake::{Frame, Player};

use crate::terminal::seconds;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Position {
    /// Seconds from the first frame. A negative number is outside every replay.
    FromStart(f64),
    /// Seconds before the last frame.
    FromEnd(f64),
    Tick(u64),
}

impl Position {
    /// Moves to the last frame at or before this point.
    pub fn seek(self, player: &mut Player) -> Result<Frame<'_>> {
        let replay = player.replay();
        let (Some(first), Some(last)) = (replay.first_tick(), replay.last_tick()) else {
            bail!("the replay has no frames");
        };
        let length = replay.duration();
        let (time, place) = match self {
            Self::Tick(tick) => return Ok(player.seek_tick(tick)?),
            Self::FromStart(after) => (duration(after), format!("{after} s")),
            Self::FromEnd(before) => {
                (duration(before).and_then(|it| length.checked_sub(it)), format!("end-{before}"))
            }
        };
        match time.filter(|&time| time <= length) {
            Some(time) => Ok(player.seek(time)?),
            None => bail!(
                "{place} is outside the replay, which runs from 0 to {} s (ticks {first} to {last})",
                seconds(length),
            ),
        }
    }
}

/// Rounds to the microsecond, as the times of frames are.
fn duration(seconds: f64) -> Option<Duration> {
    (seconds >= 0.0).then(|| Duration::from_micros((seconds * 1e6).round() as u64))
}

impl FromStr for Position {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let text = text.trim().to_ascii_lowercase();
        let position = if let Some(tick) = text.strip_prefix("tick:") {
            tick.strip_suffix(".0").unwrap_or(tick).parse().ok().map(Self::Tick)
        } else if text == "end" {
            Some(Self::FromEnd(0.0))
        } else if let Some(before) = text.strip_prefix("end-") {
            clock(before).map(Self::FromEnd)
        } else if let Some(negative) = text.strip_prefix('-') {
            clock(negative).map(|seconds| Self::FromStart(-seconds))
        } else {
            clock(&text).map(Self::FromStart)
        };
        position.ok_or("expected seconds (83.5 or 1:23.5), a tick (tick:2500), end or end-5")
    }
}

/// Reads `S`, `M:S` or `H:M:S`.
fn clock(text: &str) -> Option<f64> {
    let parts: Vec<_> = text.split(':').collect();
    let mut total = 0.0;
    for (index, part) in parts.iter().enumerate() {
        let is_last = index + 1 == parts.len();
        let value: f64 = part.parse().ok()?;
        let plain = match parts.len() {
            // JSON writes small times with an exponent, and scripts pass them back.
            1 => value.is_finite() && value >= 0.0,
            _ => part.chars().all(|c| c.is_ascii_digit() || (c == '.' && is_last)),
        };
        if !plain || index > 2 || (index > 0 && value >= 60.0) {
            return None;
        }
        total = total * 60.0 + value;
    }
    Some(total)
}

#[cfg(test)]
mod tests {
    use super::Position::{self, FromEnd, FromStart, Tick};

    #[test]
    fn reads_every_form() {
        for (text, position) in [
            ("83.5", FromStart(83.5)),
            ("1:23.5", FromStart(83.5)),
            ("1:00:02", FromStart(3602.0)),
            ("1e-6", FromStart(0.000_001)),
            ("tick:2500", Tick(2500)),
            ("END", FromEnd(0.0)),
            ("end-1:05", FromEnd(65.0)),
        ] {
            assert_eq!(text.parse(), Ok(position), "{text}");
        }
    }

    #[test]
    fn refuses_what_is_ambiguous() {
        for text in [
            "", "nan", "inf", "1,5", "1:75", "1.5:00", "1:-5", "1:2:3:4", "tick:1.5", "end+1",
            "end--1",
        ] {
            assert!(text.parse::<Position>().is_err(), "{text}");
        }
    }
}
