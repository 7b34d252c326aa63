//! The records of an attachment: its audience, and pieces that can each be read and checked alone.

use super::bytes::{Bytes, put_varint};
use super::record::{kind, put_record};
use crate::world::reach::Reach;
use crate::{Audience, Error, Result};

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
