use std::fs::File;
use std::io::{self, Write};
use std::path::Path;
use std::time::Instant;

use crate::Result;
use crate::file::create::{Existing, SYNC_INTERVAL, create, sync};

/// The local file that an upload is recorded to and sent from, so that an outage costs nothing.
///
/// A flush syncs it to the disk every few seconds, as a recorder does with a file of its own.
#[derive(Debug)]
pub struct Spool {
    file: File,
    synced_at: Instant,
}

impl Spool {
    /// Creates a file. One that is at the path moves to a free name, such as `match.1.retake`.
    pub fn create(path: impl AsRef<Path>) -> Result<Self> {
        create(path.as_ref(), Existing::MoveAside).map(Self::from)
    }

    /// Asks the disk to keep all that has been written, and waits for that.
    pub fn sync(&mut self) -> io::Result<()> {
        sync(&self.file)?;
        self.synced_at = Instant::now();
        Ok(())
    }
}

impl From<File> for Spool {
    fn from(file: File) -> Self {
        Self { file, synced_at: Instant::now() }
    }
}

impl Write for Spool {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        if self.synced_at.elapsed() >= SYNC_INTERVAL { self.sync() } else { Ok(()) }
    }
}
