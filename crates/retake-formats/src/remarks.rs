//! What an import has to say besides its result.

use std::cell::Cell;
use std::fmt::Display;
use std::io::{self, Read};

use retake::Recorder;

use crate::{Error, Result};

/// Takes a reader's progress and warnings, and knows whether its input broke off.
pub(crate) struct Remarks<'a> {
    pub progress: &'a mut dyn FnMut(u64, u64),
    pub warn: &'a mut dyn FnMut(&Error),
    pub broke_off: &'a Cell<bool>,
}

impl Remarks<'_> {
    /// Finishes a replay. If its input is `cut` short or broke off, it is left unfinished.
    pub fn end<W>(&mut self, recorder: Recorder<W>, cut: Option<Error>, frames: u64) -> Result<W> {
        let broken = || self.broke_off.get().then(|| Error::invalid("the input broke off"));
        let Some(cut) = cut.or_else(broken) else { return recorder.finish() };
        let kept = count(frames, "whole frame");
        (self.warn)(&Error::invalid(format_args!(
            "{cut}; the replay has {kept}, and is marked unfinished"
        )));
        recorder.abandon()
    }
}

pub(crate) fn count(number: u64, noun: &str) -> impl Display {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// Turns an unexpected end of the input into a plain one, and takes note of it.
pub(crate) struct Breakable<'a, R> {
    pub input: R,
    pub broke_off: &'a Cell<bool>,
}

impl<R: Read> Read for Breakable<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.broke_off.get() {
            return Ok(0);
        }
        self.input.read(buffer).or_else(|error| {
            self.broke_off.set(error.kind() == io::ErrorKind::UnexpectedEof);
            if self.broke_off.get() { Ok(0) } else { Err(error) }
        })
    }
}
