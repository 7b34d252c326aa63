//! The local file that an upload is recorded to, and sent from.

use std::fs::File;
use std::io::{self, Write};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use retake::transfer::{create_file, sync_file};

use crate::{Error, Result};

/// As for a recorder's own file.
const SYNC_INTERVAL: Duration = Duration::from_secs(3);

pub(super) struct Spool {
    file: File,
    synced_at: Instant,
}

impl Spool {
    /// Makes a file to keep, or else a temporary one, and returns its path too.
    pub fn create(kept: Option<PathBuf>, id: &str) -> Result<(Self, PathBuf)> {
        let (file, path) = match kept {
            Some(path) => (create_file(&path)?, path),
            None => temporary(id).map_err(|e| Error::from(e).at(std::env::temp_dir().display()))?,
        };
        Ok((Self { file, synced_at: Instant::now() }, path))
    }

    pub fn sync(&mut self) -> io::Result<()> {
        sync_file(&self.file)?;
        self.synced_at = Instant::now();
        Ok(())
    }
}

fn temporary(id: &str) -> io::Result<(File, PathBuf)> {
    Ok(tempfile::Builder::new().prefix(&format!("{id}.")).suffix(".retake").tempfile()?.keep()?)
}

impl Write for Spool {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        if self.synced_at.elapsed() >= SYNC_INTERVAL { self.sync() } else { Ok(()) }
    }
}
