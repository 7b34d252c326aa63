//! A span as a replay of its own.

use std::io::{self, Write};

use retake::{Error, ErrorKind, Result};
use serde::Deserialize;

use crate::inspector::Inspector;
use crate::point::Point;

/// Asks [`Inspector::clip`] for a span.
#[derive(Clone, Debug, Deserialize)]
pub struct ClipQuery {
    /// Its start.
    pub from: Point,
    /// Its end.
    pub to: Point,
    /// Leaves out what is damaged, instead of failing.
    #[serde(default)]
    pub skip_damage: bool,
}

impl Inspector {
    /// The file of a span. Past `max_bytes` or its time, it is a [`Limit`](ErrorKind::Limit) error.
    pub fn clip(
        &self,
        query: ClipQuery,
        max_bytes: usize,
        is_spent: impl FnMut() -> bool,
    ) -> Result<Vec<u8>> {
        self.make_room();
        let replay = self.replay();
        let clip = match query.from.within(replay) {
            Point::Time(time) => replay.clip().from(time),
            Point::Tick(tick) => replay.clip().from_tick(tick),
        };
        let clip = match query.to.within(replay) {
            Point::Time(time) => clip.to(time),
            Point::Tick(tick) => clip.to_tick(tick),
        };
        let clip = if query.skip_damage { clip.skip_damage() } else { clip };

        match clip.write(Bounded { bytes: Vec::new(), max_bytes, is_spent }) {
            Ok(sink) => Ok(sink.bytes),
            Err(error)
                if error.io().is_some_and(|it| it.kind() == io::ErrorKind::QuotaExceeded) =>
            {
                let reason = "the clip is too long to cut here: select less, or use `retake clip`";
                Err(Error::new(ErrorKind::Limit, reason))
            }
            Err(error) => Err(match error.lost_ticks() {
                Some(lost) => Error::damaged(format_args!("the span is damaged, and {lost}")),
                None => error,
            }),
        }
    }
}

/// Fails once the budget is spent. A block is written for each second of frames, so that is soon.
struct Bounded<F> {
    bytes: Vec<u8>,
    max_bytes: usize,
    is_spent: F,
}

impl<F: FnMut() -> bool> Write for Bounded<F> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if bytes.len() > self.max_bytes - self.bytes.len() || (self.is_spent)() {
            return Err(io::ErrorKind::QuotaExceeded.into());
        }
        self.bytes.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
