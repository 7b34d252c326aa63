//! Tells a file that has grown from one that was recorded again or replaced.

use std::fs::File;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;
use std::time::SystemTime;

use same_file::Handle;

/// How much is compared at each end. A replay's blocks continue each other's checksums.
const SAMPLE_BYTES: u64 = 16 << 10;

/// A file as it was when it was last looked at.
pub(super) struct Fingerprint {
    file: Handle,
    pub length: u64,
    pub modified: SystemTime,
    ends: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Difference {
    None,
    Grown,
    Replaced,
}

impl Fingerprint {
    pub fn of(path: &Path) -> io::Result<Self> {
        let file = Handle::from_path(path)?;
        let facts = file.as_file().metadata()?;
        let ends = hash_ends(file.as_file(), facts.len())?;
        Ok(Self { file, length: facts.len(), modified: facts.modified()?, ends })
    }

    /// It is the same for the same file in another run.
    pub fn version(&self) -> String {
        let mut hasher = DefaultHasher::new();
        (self.length, self.modified, self.ends).hash(&mut hasher);
        format!("{:016x}", hasher.finish())
    }

    pub fn compare(&self, now: &Self) -> io::Result<Difference> {
        let is_same_file = self.file == now.file;
        Ok(if is_same_file && self.version() == now.version() {
            Difference::None
        } else if is_same_file
            && now.length >= self.length
            && hash_ends(now.file.as_file(), self.length)? == self.ends
        {
            Difference::Grown
        } else {
            Difference::Replaced
        })
    }

    /// Up to `length` bytes of the file, even if it has since been deleted.
    pub fn read(&self, offset: u64, length: u64) -> io::Result<Vec<u8>> {
        read_at(self.file.as_file(), offset, length)
    }
}

fn hash_ends(file: &File, length: u64) -> io::Result<u64> {
    let sample = SAMPLE_BYTES.min(length);
    let mut hasher = DefaultHasher::new();
    for offset in [0, length - sample] {
        read_at(file, offset, sample)?.hash(&mut hasher);
    }
    Ok(hasher.finish())
}

fn read_at(mut file: &File, offset: u64, length: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.seek(SeekFrom::Start(offset))?;
    file.take(length).read_to_end(&mut bytes)?;
    Ok(bytes)
}
