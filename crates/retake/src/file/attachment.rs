//! Reads a replay's named blobs, by any range.

use std::io::{self, Read, Seek, SeekFrom};

use super::index::Attached;
use super::piece::{Label, PIECE_BYTES, Piece};
use super::source::Window;
use crate::{Audience, Error, Replay, Result};

/// A file stored in a replay, such as a soundtrack. It reads only the range that is asked for.
pub struct Attachment {
    replay: Replay,
    window: Window,
    entry: Attached,
    /// The length of a full piece's record.
    stride: u64,
    position: u64,
    piece: Option<(u64, Vec<u8>)>,
}

impl Replay {
    /// Every attachment, in the order that they were stored.
    pub fn attachments(&self) -> impl Iterator<Item = Attachment> {
        self.index().attachments.iter().map(|entry| Attachment::new(self, entry))
    }

    /// The attachment with this name.
    pub fn attachment(&self, name: &str) -> Option<Attachment> {
        self.index()
            .attachments
            .iter()
            .find(|entry| entry.name == name)
            .map(|entry| Attachment::new(self, entry))
    }
}

impl Attachment {
    pub(super) fn new(replay: &Replay, entry: &Attached) -> Self {
        let mut full = Vec::new();
        Piece { name: &entry.name, size: entry.size, start: 0, bytes: &vec![0; PIECE_BYTES] }
            .put(&mut full);
        let (stride, window) = (full.len() as u64, replay.window(0));
        Self {
            replay: replay.clone(),
            window,
            entry: entry.clone(),
            stride,
            position: 0,
            piece: None,
        }
    }

    /// Its name.
    pub fn name(&self) -> &str {
        &self.entry.name
    }

    /// Who may see it. That is `Server` for one that was stored with no audience.
    pub fn audience(&self) -> Audience {
        self.entry.reach.audience
    }

    /// The player that the audiences `team` and `owner` refer to.
    pub fn owner(&self) -> Option<u64> {
        self.entry.reach.owner
    }

    pub(crate) fn label(&self) -> Label {
        Label { name: self.entry.name.clone(), reach: self.entry.reach }
    }

    /// Its length in bytes.
    pub fn size(&self) -> u64 {
        self.entry.size
    }

    /// Reads all of it.
    pub fn to_vec(&mut self) -> Result<Vec<u8>> {
        let mut whole = Vec::new();
        for number in 0..self.size().div_ceil(PIECE_BYTES as u64).max(1) {
            whole.extend(self.piece(number)?);
        }
        Ok(whole)
    }

    fn piece(&mut self, number: u64) -> Result<&[u8]> {
        if self.piece.as_ref().is_none_or(|(held, _)| *held != number) {
            let Attached { name, offset, size, .. } = &self.entry;
            let offset = offset + number * self.stride;
            let read =
                self.window.whole_record(offset, self.replay.bytes(), 0).and_then(|record| {
                    let piece = Piece::parse(record.payload)?;
                    match (piece.name, piece.size, piece.start)
                        == (name, *size, number * PIECE_BYTES as u64)
                    {
                        true => Ok(piece.bytes.to_vec()),
                        false => Err(Error::damaged("a piece is out of place")),
                    }
                });
            let blame = |e: Error| {
                self.replay.blame(e.at(format_args!("attachment `{name}` at byte {offset}")))
            };
            self.piece = Some((number, read.map_err(blame)?));
        }
        Ok(self.piece.as_ref().map_or(&[], |(_, bytes)| bytes))
    }
}

impl Read for Attachment {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.position >= self.size() {
            return Ok(0);
        }
        let (number, skip) =
            (self.position / PIECE_BYTES as u64, self.position % PIECE_BYTES as u64);
        let count =
            (&self.piece(number).map_err(io::Error::other)?[skip as usize..]).read(buffer)?;
        self.position += count as u64;
        Ok(count)
    }
}

impl Seek for Attachment {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = match to {
            SeekFrom::Start(position) => Some(position),
            SeekFrom::End(by) => self.size().checked_add_signed(by),
            SeekFrom::Current(by) => self.position.checked_add_signed(by),
        };
        self.position = position.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}

impl std::fmt::Debug for Attachment {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Attachment")
            .field("name", &self.name())
            .field("size", &self.size())
            .field("audience", &self.audience())
            .finish_non_exhaustive()
    }
}
