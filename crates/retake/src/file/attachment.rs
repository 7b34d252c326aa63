//! Named blobs, stored in pieces so that any range can be read and checked alone.

use std::io::{self, Read, Seek, SeekFrom};

use super::bytes::{Bytes, put_varint};
use super::index::Attached;
use super::record::{kind, put_record};
use super::source::Window;
use crate::world::reach::Reach;
use crate::{Audience, Error, Replay, Result};

pub(crate) const PIECE_BYTES: usize = 1 << 16;

/// An attachment's name, and who may see it.
#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Label {
    pub name: String,
    pub reach: Reach,
}

/// Appends the record that says who may see the attachment after it, unless that is nobody.
pub(crate) fn put_audience(reach: Reach, out: &mut Vec<u8>) {
    if reach != Reach::NOBODY {
        let mut payload = vec![reach.audience as u8];
        payload.extend(reach.owner.into_iter().flat_map(u64::to_le_bytes));
        put_record(kind::AUDIENCE, &payload, 0, out);
    }
}

pub(crate) fn parse_audience(payload: &[u8]) -> Result<Reach> {
    let mut bytes = Bytes(payload);
    let audience = audience_numbered(bytes.varint()?)?;
    let owner = (!bytes.0.is_empty()).then(|| bytes.fixed()).transpose()?;
    Ok(Reach { audience, owner })
}

pub(super) fn audience_numbered(number: u64) -> Result<Audience> {
    let found = Audience::EACH.into_iter().find(|&audience| audience as u64 == number);
    found.ok_or_else(|| Error::damaged("an attachment's audience is unknown"))
}

pub(crate) struct Piece<'a> {
    pub name: &'a str,
    /// The size of the whole attachment.
    pub size: u64,
    pub start: u64,
    pub bytes: &'a [u8],
}

impl<'a> Piece<'a> {
    pub fn put(&self, out: &mut Vec<u8>) {
        let mut payload = Vec::new();
        put_varint(self.name.len() as u64, &mut payload);
        payload.extend(self.name.as_bytes());
        put_varint(self.size, &mut payload);
        // At a fixed width, so that all full pieces are equally long.
        payload.extend(self.start.to_le_bytes());
        payload.extend(self.bytes);
        put_record(kind::ATTACHMENT, &payload, 0, out);
    }

    pub fn parse(payload: &'a [u8]) -> Result<Self> {
        let mut bytes = Bytes(payload);
        let name = str::from_utf8(bytes.sized()?).map_err(Error::damaged)?;
        let size = bytes.varint()?;
        let start = bytes.fixed()?;
        if size.checked_sub(start).map(|left| left.min(PIECE_BYTES as u64))
            != Some(bytes.0.len() as u64)
        {
            return Err(Error::damaged("a piece of an attachment has the wrong size"));
        }
        Ok(Self { name, size, start, bytes: bytes.0 })
    }
}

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
