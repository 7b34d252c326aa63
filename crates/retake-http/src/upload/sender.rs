//! Sends a file, which may be growing, as numbered blocks.

use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek, SeekFrom, Take};
use std::time::Duration;

use retake::stream::protocol::Progress;
use retake::stream::{Digest, read_part};

use crate::endpoint::{Endpoint, Sent};
use crate::{Error, ErrorKind, Result};

/// A backlog goes in parts of this size, so that it takes few requests.
pub(super) const PART_BYTES: usize = 1 << 20;
pub(super) const PART_BLOCKS: usize = 16;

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
            heartbeat: Duration::MAX,
            finished: false,
        }
    }

    /// Sends one part of the file's first `length` bytes. False if there is none to send.
    ///
    /// If the file has `ended` without an index, the server is asked to finish it.
    pub fn step(&mut self, length: u64, ended: bool) -> Result<bool> {
        let most = if self.sends_singly { 1 } else { PART_BYTES };
        let part = read_part(self.read(self.sent, length)?, most, PART_BLOCKS)?;
        if part.is_empty() {
            if ended && self.number == 0 {
                return Err(Error::invalid("nothing was recorded"));
            }
            self.finished = ended && self.endpoint.end()?.complete;
            return Ok(self.finished);
        }
        let digest = self.digest.then(&part);
        match self.endpoint.send(self.number, self.delay, &part)? {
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
