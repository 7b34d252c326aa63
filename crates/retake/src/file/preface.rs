//! What a block may say before its frames, to give a reader other ways into a segment.

use super::bytes::{Bytes, put_varint};
use crate::time::Stamp;
use crate::{Error, Result};

/// The range coder's bytes, and the plain ones.
pub(crate) type Streams = [Vec<u8>; 2];

/// That of a segment's first block.
#[derive(Default)]
pub(crate) struct Preface {
    /// The components whose changed rows are coded as bodies, in order.
    pub bodies: Vec<usize>,
    pub bridge: Option<Bridge>,
}

/// A segment's first frame, coded twice, so that whoever comes from the frame before need not
/// decode a whole world.
pub(crate) struct Bridge {
    /// The checksum of the block that it follows.
    pub after: u32,
    /// As one more frame of that block's segment.
    pub changes: Streams,
    pub checkpoint: Streams,
}

/// Where a seek can join a segment that has a bridge. The models start afresh there.
pub(crate) struct Waypoint {
    /// The stamp of the block's first frame.
    pub first: Stamp,
    /// What turns the segment's checkpoint into the world before that frame.
    pub changes: Streams,
}

fn put_streams(streams: &Streams, out: &mut Vec<u8>) {
    for stream in streams {
        put_varint(stream.len() as u64, out);
        out.extend(stream);
    }
}

fn parse_streams(bytes: &mut Bytes) -> Result<Streams> {
    Ok([bytes.sized()?.to_vec(), bytes.sized()?.to_vec()])
}

pub(crate) fn borrowed(streams: &Streams) -> [&[u8]; 2] {
    streams.each_ref().map(|stream| &stream[..])
}

pub(crate) fn bytes_of(streams: &Streams) -> u64 {
    streams.iter().map(|stream| stream.len() as u64).sum()
}

impl Waypoint {
    /// A few bytes make one, and checking it takes as long as a whole world does.
    pub const MOST_IN_A_SEGMENT: u64 = 16;

    pub fn check_count(count: u64) -> Result<()> {
        let most = Self::MOST_IN_A_SEGMENT;
        if count > most {
            return Err(Error::damaged(format!("a segment has more than {most} waypoints")));
        }
        Ok(())
    }

    /// `before` is the last stamp of the block before.
    pub fn put(waypoint: Option<&Self>, before: Stamp, out: &mut Vec<u8>) {
        let Some(Self { first, changes }) = waypoint else { return out.push(0) };
        put_varint(first.tick - before.tick, out);
        put_varint(first.time - before.time, out);
        put_streams(changes, out);
    }

    /// Reads no more of it than its stamp.
    pub fn parse_first(bytes: &mut Bytes, before: Stamp) -> Result<Option<Stamp>> {
        match bytes.varint()? {
            0 => Ok(None),
            ticks => before.plus(ticks, bytes.varint()?).map(Some),
        }
    }

    pub fn parse(bytes: &mut Bytes, before: Stamp) -> Result<Option<Self>> {
        let Some(first) = Self::parse_first(bytes, before)? else { return Ok(None) };
        Ok(Some(Self { first, changes: parse_streams(bytes)? }))
    }
}

impl Preface {
    pub fn is_empty(&self) -> bool {
        self.bodies.is_empty() && self.bridge.is_none()
    }

    pub fn put(&self, out: &mut Vec<u8>) {
        put_varint(2 * self.bodies.len() as u64 + u64::from(self.bridge.is_some()), out);
        self.bodies.iter().for_each(|&component| put_varint(component as u64, out));
        if let Some(Bridge { after, changes, checkpoint }) = &self.bridge {
            out.extend(after.to_le_bytes());
            put_streams(changes, out);
            put_streams(checkpoint, out);
        }
    }

    /// The schema has so many `components`.
    pub fn parse(bytes: &mut Bytes, components: usize) -> Result<Self> {
        let (head, mut preface) = (bytes.varint()?, Self::default());
        for _ in 0..head / 2 {
            let least = preface.bodies.last().map_or(0, |last| last + 1);
            let component = bytes.varint()?;
            if !(least as u64..components as u64).contains(&component) {
                return Err(Error::damaged("a segment's bodies are not components in order"));
            }
            preface.bodies.push(component as usize);
        }
        if head % 2 == 1 {
            let after = u32::from_le_bytes(bytes.take(4)?.try_into().map_err(Error::damaged)?);
            let (changes, checkpoint) = (parse_streams(bytes)?, parse_streams(bytes)?);
            preface.bridge = Some(Bridge { after, changes, checkpoint });
        }
        Ok(preface)
    }
}
