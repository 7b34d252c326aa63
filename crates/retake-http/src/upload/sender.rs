//! Sends a file, which may be growing, as numbered blocks.

use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek, SeekFrom, Take};
use std::time::{Duration, Instant};

use retake::stream::protocol::Progress;
use retake::stream::{Digest, read_part};

use crate::endpoint::{Endpoint, Sent};
use crate::{Error, ErrorKind, Result};

/// A backlog goes in parts of up to this size, so that it takes few requests.
pub(super) const PART_BYTES: usize = 1 << 20;
pub(super) const PART_BLOCKS: usize = 16;
const FIRST_PART_BYTES: usize = 64 << 10;
const LEAST_PART_BYTES: usize = 8 << 10;
/// Parts are sized to take about this long, so that a slow link keeps showing progress, and a
/// time-out on the way costs little.
const PART_TIME: Duration = Duration::from_secs(4);

pub(super) struct Sender {
    pub endpoint: Endpoint,
    file: File,
    delay: Option<Duration>,
    /// How much the server has acknowledged.
    pub sent: u64,
    number: u64,
    digest: Digest,
    /// Set once the server has refused a part of several records.
    sends_singly: bool,
    part_bytes: usize,
    /// How long it may stay silent.
    pub heartbeat: Duration,
    pub finished: bool,
}

impl Sender {
    pub fn new(endpoint: Endpoint, file: File, delay: Option<Duration>) -> Self {
        Self {
            endpoint,
            file,
            delay,
            sent: 0,
            number: 0,
            digest: Digest::EMPTY,
            sends_singly: false,
            part_bytes: FIRST_PART_BYTES,
            heartbeat: Duration::MAX,
            finished: false,
        }
    }

    /// Sends one part of the file's first `length` bytes. False if there is none to send.
    ///
    /// If the file has `ended` without an index, the server is asked to finish it.
    pub fn step(&mut self, length: u64, ended: bool) -> Result<bool> {
        let most = if self.sends_singly { 1 } else { self.part_bytes };
        let part = read_part(self.read(self.sent, length)?, most, PART_BLOCKS)?;
        if part.is_empty() {
            if ended && self.number == 0 {
                return Err(Error::invalid("nothing was recorded"));
            }
            self.finished = ended && self.endpoint.end()?.complete;
            return Ok(self.finished);
        }
        let digest = self.digest.then(&part);
        let started = Instant::now();
        let sent = self.endpoint.send(self.number, self.delay, &part);
        self.part_bytes = next_part_bytes(self.part_bytes, part.len(), started.elapsed());
        match sent? {
            Sent::Stored(progress) if progress.digest == digest.to_string() => {
                self.accept(&progress, digest)?;
            }
            Sent::TooLarge(error) if self.sends_singly => return Err(error),
            Sent::TooLarge(_) => self.sends_singly = true,
            Sent::Stored(_) | Sent::OutOfStep => {
                let number = self.number;
                self.ask_where(length)?;
                if self.number == number {
                    let reason = format_args!("the server is not ready for block {number}");
                    return Err(Error::new(ErrorKind::Unavailable, reason));
                }
            }
        }
        Ok(true)
    }

    /// Goes on from what the server holds, if that is the start of this file.
    pub fn ask_where(&mut self, length: u64) -> Result<()> {
        let Some(progress) = self.endpoint.progress()? else {
            self.sent = 0;
            self.number = 0;
            self.digest = Digest::EMPTY;
            return Ok(());
        };
        let (from, mut digest) =
            if progress.bytes >= self.sent { (self.sent, self.digest) } else { (0, Digest::EMPTY) };
        let mut rest = self.read(from, progress.bytes.min(length))?;
        while let bytes @ [_, ..] = rest.fill_buf()? {
            let count = bytes.len();
            digest = digest.then(bytes);
            rest.consume(count);
        }
        if digest.to_string() == progress.digest {
            return self.accept(&progress, digest);
        }
        let reason = match progress.cut_short {
            true => "the server has closed this replay, and takes no more of it",
            false => "the server has another replay with this id",
        };
        Err(Error::new(ErrorKind::Refused, reason))
    }

    fn accept(&mut self, progress: &Progress, digest: Digest) -> Result<()> {
        if self.delay.is_some_and(|delay| (delay.as_secs_f64() - progress.delay).abs() > 0.01) {
            let reason = format_args!("this replay was begun with a delay of {} s", progress.delay);
            return Err(Error::new(ErrorKind::Refused, reason));
        }
        self.sent = progress.bytes;
        self.number = progress.blocks;
        self.digest = digest;
        self.heartbeat = Duration::from_secs_f64(0.1_f64.max(progress.timeout / 4.0).min(60.0));
        self.finished = progress.complete;
        Ok(())
    }

    fn read(&self, from: u64, to: u64) -> Result<BufReader<Take<&File>>> {
        (&self.file).seek(SeekFrom::Start(from))?;
        Ok(BufReader::new((&self.file).take(to.saturating_sub(from))))
    }
}

/// The size to aim for, after a request with `sent` bytes that `took` some time to end or fail.
fn next_part_bytes(aim: usize, sent: usize, took: Duration) -> usize {
    let fitting = (sent as f64 * PART_TIME.as_secs_f64() / took.as_secs_f64()) as usize;
    let next = if took > PART_TIME { fitting } else { fitting.clamp(aim, 2 * aim) };
    next.clamp(LEAST_PART_BYTES, PART_BYTES)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parts_settle_at_what_the_link_carries_in_a_few_seconds() {
        for (rate, wanted) in [(500.0, LEAST_PART_BYTES), (25e3, 100_000), (1e7, PART_BYTES)] {
            for start in [FIRST_PART_BYTES, PART_BYTES] {
                let send =
                    |aim, _| next_part_bytes(aim, aim, Duration::from_secs_f64(aim as f64 / rate));
                assert!((0..5).fold(start, send).abs_diff(wanted) < 10, "{rate} from {start}");
            }
        }
    }
}
