//! A span as a replay of its own.

use std::io::{self, Write};
use std::time::Instant;

use axum::http::{HeaderName, header};
use serde::Deserialize;

use super::decoder::{Budget, Job};
use super::point::Point;
use super::refusal::Refusal;

#[derive(Deserialize)]
pub(super) struct Ask {
    from: Point,
    to: Point,
}

type Download = ([(HeaderName, &'static str); 2], Vec<u8>);

pub(super) fn get(job: &Job, ask: Ask) -> Result<Download, Refusal> {
    let replay = job.replay();
    let clip = match ask.from.within(replay) {
        Point::Time(time) => replay.clip().from(time),
        Point::Tick(tick) => replay.clip().from_tick(tick),
    };
    let clip = match ask.to.within(replay) {
        Point::Time(time) => clip.to(time),
        Point::Tick(tick) => clip.to_tick(tick),
    };

    let mut sink = Bounded { bytes: Vec::new(), budget: job.budget, start: Instant::now() };
    match clip.write(&mut sink) {
        Ok(_) => {
            let headers = [
                (header::CONTENT_TYPE, "application/octet-stream"),
                (header::CONTENT_DISPOSITION, r#"attachment; filename="clip.retake""#),
            ];
            Ok((headers, sink.bytes))
        }
        Err(error) if error.io().is_some_and(|it| it.kind() == io::ErrorKind::QuotaExceeded) => {
            Err(Refusal::unusable(
                "this server does not cut so long a clip: select less, or use `retake clip`",
            ))
        }
        Err(error) => Err(error.into()),
    }
}

/// Fails once the budget is spent. A block is written for each second of frames, so that is soon.
struct Bounded {
    bytes: Vec<u8>,
    budget: Budget,
    start: Instant,
}

impl Write for Bounded {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let room = self.budget.clip_bytes - self.bytes.len();
        if bytes.len() > room || self.start.elapsed() > self.budget.clip_time {
            return Err(io::ErrorKind::QuotaExceeded.into());
        }
        self.bytes.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
