//! The last bytes of a growing replay, at their offsets in the whole.

use std::io::{self, Read, Seek, SeekFrom};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// Clones share the bytes.
#[derive(Clone)]
pub(super) struct Tail {
    held: Arc<Mutex<Held>>,
    position: u64,
}

struct Held {
    start: u64,
    bytes: Vec<u8>,
}

impl Tail {
    pub fn new(start: u64) -> Self {
        Self { held: Arc::new(Mutex::new(Held { start, bytes: Vec::new() })), position: 0 }
    }

    fn held(&self) -> MutexGuard<'_, Held> {
        self.held.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn push(&self, bytes: &[u8]) {
        self.held().bytes.extend(bytes);
    }

    pub fn forget_before(&self, offset: u64) {
        let mut held = self.held();
        let passed = offset.saturating_sub(held.start);
        held.bytes = held.bytes.get(passed as usize..).unwrap_or_default().to_vec();
        held.start += passed;
    }
}

impl Read for Tail {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let held = self.held();
        let skip = self.position.checked_sub(held.start).ok_or(io::ErrorKind::UnexpectedEof)?;
        let count = held.bytes.get(skip as usize..).unwrap_or_default().read(buffer)?;
        drop(held);
        self.position += count as u64;
        Ok(count)
    }
}

impl Seek for Tail {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = match to {
            SeekFrom::Start(position) => Some(position),
            SeekFrom::Current(by) => self.position.checked_add_signed(by),
            SeekFrom::End(by) => {
                let held = self.held();
                (held.start + held.bytes.len() as u64).checked_add_signed(by)
            }
        };
        self.position = position.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}
