//! Converts a file in another format, and keeps converting while it grows.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::sync::{Arc, Weak};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use retake::{Error, Limits, Replay, Result};
use tempfile::NamedTempFile;

/// A file that has not grown for this long is taken to be whole, until it grows again.
const QUIET: Duration = Duration::from_secs(5);
const POLL: Duration = Duration::from_millis(100);

/// Writes its input to the file as a replay.
pub(super) type Convert = Arc<dyn Fn(&mut dyn Read, File) -> Result<()> + Send + Sync>;

/// Converts all that the file holds now.
pub(super) fn convert_whole(path: &Path, convert: &Convert, limits: Limits) -> Result<Replay> {
    let [sink, source] = scratch_file()?;
    convert(&mut File::open(path)?, sink)?;
    Replay::builder().limits(limits).from_reader(source)
}

/// A conversion on a thread of its own, which waits at the end of its input for more.
pub(super) struct Conversion {
    output: File,
    /// It opens once the header has been written.
    replay: Option<Replay>,
    thread: Option<JoinHandle<Result<()>>>,
    /// The thread's input ends once this is dropped.
    _wanted: Arc<()>,
}

impl Conversion {
    pub fn start(path: &Path, convert: &Convert) -> Result<Self> {
        let [sink, output] = scratch_file()?;
        let (convert, wanted) = (convert.clone(), Arc::new(()));
        let mut input =
            Growing { file: File::open(path)?, wanted: Arc::downgrade(&wanted), has_ended: false };
        let thread = thread::Builder::new().name("retake import".into());
        let thread = Some(thread.spawn(move || convert(&mut input, sink))?);
        Ok(Self { output, replay: None, thread, _wanted: wanted })
    }

    /// How it went, the first time that this is asked after it has ended.
    pub fn outcome(&mut self) -> Option<Result<()>> {
        let joined = self.thread.take_if(|thread| thread.is_finished())?.join();
        Some(joined.unwrap_or_else(|_| Err(Error::invalid("the conversion failed"))))
    }

    /// What it has written so far.
    pub fn replay(&mut self, limits: Limits) -> Result<Option<&Replay>> {
        match &mut self.replay {
            Some(replay) => _ = replay.refresh()?,
            none => {
                *none = Replay::builder().limits(limits).from_reader(self.output.try_clone()?).ok();
            }
        }
        Ok(self.replay.as_ref())
    }
}

/// One file, opened to write and to read. It has no name, so it goes with the process.
fn scratch_file() -> Result<[File; 2]> {
    let open = || {
        let file = NamedTempFile::new()?;
        let source = file.reopen()?;
        io::Result::Ok([file.into_file(), source])
    };
    open().map_err(|e| Error::from(e).at("a temporary file"))
}

struct Growing {
    file: File,
    wanted: Weak<()>,
    has_ended: bool,
}

impl Read for Growing {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let began = Instant::now();
        while !self.has_ended && !buffer.is_empty() {
            if self.wanted.strong_count() == 0 {
                return Err(io::Error::other("the viewer has gone on to another file"));
            }
            match self.file.read(buffer)? {
                0 if began.elapsed() >= QUIET => self.has_ended = true,
                0 => thread::sleep(POLL),
                count => return Ok(count),
            }
        }
        Ok(0)
    }
}
