//! A replay at a path, which may grow, be recorded again, or be replaced.

use std::fs::File;
use std::path::{Path, PathBuf};

use retake::{Error, ErrorKind, Limits, Replay, Result};

use super::conversion::{Conversion, Convert, convert_whole};
use super::fingerprint::{Difference, Fingerprint};

pub(super) struct WatchedFile {
    path: PathBuf,
    limits: Limits,
    convert: Convert,
    pub seen: Fingerprint,
    /// It stays the same while the file only grows.
    pub version: String,
    /// A file that was just replaced may not open yet.
    pub contents: Result<Contents>,
}

pub(super) struct Contents {
    pub replay: Replay,
    /// Present if the file is in another format.
    pub converted: Option<Converted>,
}

#[derive(Default)]
pub(super) struct Converted {
    /// Rises each time that the replay's bytes come from another conversion.
    pub generation: u64,
    /// Why the rest of the file is not shown.
    pub failure: Option<Error>,
    running: Option<Running>,
    /// Whether the file has grown since the last conversion was known to be reading.
    is_behind: bool,
}

struct Running {
    conversion: Conversion,
    is_shown: bool,
}

impl WatchedFile {
    pub fn open(path: &Path, limits: Limits, convert: Convert) -> Result<Self> {
        let seen = Fingerprint::of(path)?;
        let contents = Ok(Contents::open(path, limits, &convert)?);
        Ok(Self { path: path.into(), limits, convert, version: seen.version(), seen, contents })
    }

    /// Catches up with the file. One that has been deleted is still shown.
    pub fn refresh(&mut self) -> Result<()> {
        let mut has_grown = false;
        if let Ok(now) = Fingerprint::of(&self.path) {
            let difference = self.seen.compare(&now)?;
            let is_longer = now.length > self.seen.length;
            has_grown = difference == Difference::Grown
                && self.contents.as_ref().is_ok_and(|it| it.can_grow(is_longer));
            self.seen = now;
            if difference != Difference::None && !has_grown {
                self.version = self.seen.version();
                self.contents = Contents::open(&self.path, self.limits, &self.convert);
            }
        }
        let Ok(Contents { replay, converted }) = &mut self.contents else { return Ok(()) };
        let Some(converted) = converted else { return replay.refresh().map(drop) };
        converted.is_behind |= has_grown;
        if converted.is_behind && converted.running.is_none() {
            let conversion = Conversion::start(&self.path, &self.convert)?;
            converted.running = Some(Running { conversion, is_shown: false });
        }
        converted.catch_up(replay, self.limits)
    }
}

impl Contents {
    fn open(path: &Path, limits: Limits, convert: &Convert) -> Result<Self> {
        match Replay::builder().limits(limits).from_reader(File::open(path)?) {
            Err(error) if error.kind() == ErrorKind::NotAReplay => {
                let replay = convert_whole(path, convert, limits)?;
                Ok(Self { replay, converted: Some(Converted::default()) })
            }
            replay => Ok(Self { replay: replay?, converted: None }),
        }
    }

    /// Text that was saved again at the same length may have been edited anywhere.
    fn can_grow(&self, is_longer: bool) -> bool {
        if self.converted.is_some() { is_longer } else { !self.replay.is_complete() }
    }
}

impl Converted {
    /// Shows the running conversion, once that has got as far as the one before it.
    fn catch_up(&mut self, shown: &mut Replay, limits: Limits) -> Result<()> {
        let Some(Running { conversion, is_shown }) = &mut self.running else { return Ok(()) };
        let outcome = conversion.outcome();
        if let Some(replay) = conversion.replay(limits)?.filter(|it| it.frames() >= shown.frames())
        {
            self.generation += u64::from(!std::mem::replace(is_shown, true));
            *shown = replay.clone();
        }
        match outcome {
            // It may have ended just before the growth that was seen in this refresh.
            Some(outcome) => (self.failure, self.running) = (outcome.err(), None),
            None => self.is_behind = false,
        }
        Ok(())
    }
}
