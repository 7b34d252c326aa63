//! Reading by byte range.

use std::io::{Read, Seek, SeekFrom};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::record::{MAX_HEAD, Record, record_length};
use crate::{Error, Limits, Result};

trait Ranged: Read + Seek + Send {}

impl<T: Read + Seek + Send> Ranged for T {}

/// The bytes of a replay, shared by all who read it.
#[derive(Clone)]
pub(crate) struct Source(Arc<Mutex<dyn Ranged>>);

impl Source {
    pub fn new(reader: impl Read + Seek + Send + 'static) -> Self {
        Self(Arc::new(Mutex::new(reader)))
    }

    fn lock(&self) -> MutexGuard<'_, dyn Ranged + 'static> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn len(&self) -> Result<u64> {
        Ok(self.lock().seek(SeekFrom::End(0))?)
    }

    fn read(&self, offset: u64, buffer: &mut [u8]) -> Result<()> {
        let mut reader = self.lock();
        reader.seek(SeekFrom::Start(offset))?;
        Ok(reader.read_exact(buffer)?)
    }
}

/// Reads a little ahead, so that small records do not each cost a call.
pub(crate) struct Window {
    source: Source,
    limits: Limits,
    ahead: u64,
    start: u64,
    bytes: Vec<u8>,
}

impl Window {
    pub fn new(source: &Source, limits: Limits, ahead: u64) -> Self {
        Self { source: source.clone(), limits, ahead, start: 0, bytes: Vec::new() }
    }

    /// Up to `length` bytes at `offset`. Nothing past `end` is ever read.
    pub fn get(&mut self, offset: u64, length: u64, end: u64) -> Result<&[u8]> {
        let room = end.saturating_sub(offset);
        let length = length.min(room);
        let held = self.start..=self.start + self.bytes.len() as u64;
        if !held.contains(&offset) || !held.contains(&(offset + length)) {
            let mut bytes = std::mem::take(&mut self.bytes);
            let passed =
                if held.contains(&offset) { (offset - self.start) as usize } else { bytes.len() };
            bytes.drain(..passed);
            let kept = bytes.len();
            bytes.resize(length.max(self.ahead).min(room) as usize, 0);
            self.source.read(offset + kept as u64, &mut bytes[kept..])?;
            self.start = offset;
            self.bytes = bytes;
        }
        Ok(&self.bytes[(offset - self.start) as usize..][..length as usize])
    }

    /// The record at `offset`, or `None` if it runs past `end`.
    pub fn record(&mut self, offset: u64, end: u64, chain: u32) -> Result<Option<Record<'_>>> {
        let head = self.get(offset, MAX_HEAD as u64, end)?;
        match record_length(head) {
            None if head.len() == MAX_HEAD => Err(Error::damaged("a record has no length")),
            Some(length) if length <= end - offset => {
                self.limits.check_record_bytes(length)?;
                Record::parse(self.get(offset, length, end)?, chain).map(Some)
            }
            _ => Ok(None),
        }
    }

    /// The record at `offset`, which must end by `end`.
    pub fn whole_record(&mut self, offset: u64, end: u64, chain: u32) -> Result<Record<'_>> {
        self.record(offset, end, chain)?.ok_or_else(|| Error::damaged("a record is cut short"))
    }
}
