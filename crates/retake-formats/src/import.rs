//! Tells formats apart, and hands each to its reader.

use std::cell::Cell;
use std::fmt;
use std::io::{Read, Seek, Write};

use retake::{ErrorKind, Limits, Replay};

use crate::remarks::{Breakable, Remarks};
use crate::{Error, Result, bvh, jsonl, rocket_league, text};

/// A format that [`Importer`] reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// Retake's own text format.
    JsonLines,
    /// A match saved by Rocket League.
    RocketLeague,
    /// Biovision motion capture.
    Bvh,
}

impl Format {
    /// How much of a file's start [`detect`](Self::detect) should be given.
    pub const HEAD_BYTES: usize = 64 << 10;

    /// The format of the file that starts with `head`.
    pub fn detect(head: &[u8]) -> Option<Self> {
        // A match starts with a length, whose first byte may well be a brace.
        if rocket_league::detect(head) {
            return Some(Self::RocketLeague);
        }
        let text = text::decode_lossy(head);
        match text.starts_with('{') {
            true => Some(Self::JsonLines),
            false => bvh::detect(&text).then_some(Self::Bvh),
        }
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::JsonLines => "JSON Lines",
            Self::RocketLeague => "a Rocket League match",
            Self::Bvh => "BVH",
        })
    }
}

/// Converts any [`Format`] to a replay.
#[must_use]
pub struct Importer<'a> {
    limits: Limits,
    progress: Box<dyn FnMut(u64, u64) + 'a>,
    warn: Box<dyn FnMut(&Error) + 'a>,
}

impl fmt::Debug for Importer<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Importer").field("limits", &self.limits).finish_non_exhaustive()
    }
}

impl Default for Importer<'_> {
    fn default() -> Self {
        Self { limits: Limits::default(), progress: Box::new(|_, _| {}), warn: Box::new(|_| {}) }
    }
}

impl<'a> Importer<'a> {
    /// Makes an importer with the default limits.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the limits on the input and on the replay.
    pub fn limits(self, limits: Limits) -> Self {
        Self { limits, ..self }
    }

    /// Reports the steps done and their total, for work that follows the reading of the input.
    ///
    /// A format that is converted as it is read reports nothing: count the bytes taken instead.
    pub fn progress(self, progress: impl FnMut(u64, u64) + 'a) -> Self {
        Self { progress: Box::new(progress), ..self }
    }

    /// Reports what is wrong with an input that converts all the same, as when it is cut short.
    pub fn warnings(self, warn: impl FnMut(&Error) + 'a) -> Self {
        Self { warn: Box::new(warn), ..self }
    }

    /// Opens a replay, or converts any other format to one in memory.
    pub fn open(self, mut input: impl Read + Seek + Send + 'static) -> Result<Replay> {
        let (builder, head) = (Replay::builder().limits(self.limits), head_of(&mut input)?);
        input.rewind()?;
        match is_replay(&head) {
            true => builder.from_reader(input),
            false => builder.from_bytes(self.import(input, Vec::new())?),
        }
    }

    /// Writes `input` to `sink` as a replay, and gives the sink back.
    ///
    /// The format is told by content. After an error, discard what the sink has taken.
    ///
    /// Text that was cut short keeps its whole frames, as a replay that is unfinished. So does text
    /// whose reader fails with [`UnexpectedEof`](std::io::ErrorKind::UnexpectedEof).
    pub fn import<W: Write + Send + 'static>(self, input: impl Read, sink: W) -> Result<W> {
        let Self { limits, mut progress, mut warn } = self;
        let broke_off = &Cell::new(false);
        let mut input = Breakable { input, broke_off };
        let head = head_of(&mut input)?;
        let input = head.as_slice().chain(input);
        let mut remarks = Remarks { progress: &mut progress, warn: &mut warn, broke_off };
        match Format::detect(&head) {
            Some(Format::JsonLines) => jsonl::import(input, sink, &limits, &mut remarks),
            Some(Format::RocketLeague) => {
                rocket_league::import(input, sink, &limits, remarks.progress)
            }
            Some(Format::Bvh) => bvh::import(input, sink, &limits, &mut remarks),
            None => Err(Error::invalid(why_unknown(&head))),
        }
    }
}

pub(crate) fn head_of(input: impl Read) -> Result<Vec<u8>> {
    let mut head = Vec::new();
    input.take(Format::HEAD_BYTES as u64).read_to_end(&mut head)?;
    Ok(head)
}

pub(crate) fn is_replay(head: &[u8]) -> bool {
    !head.is_empty()
        && Replay::from_bytes(head.to_vec()).err().is_none_or(|e| e.kind() != ErrorKind::NotAReplay)
}

fn why_unknown(head: &[u8]) -> &'static str {
    const ARCHIVES: [&[u8]; 4] = [b"\x1f\x8b", b"PK\x03\x04", b"\x28\xb5\x2f\xfd", b"\xfd7zXZ"];
    let text = text::decode_lossy(head);
    if text.is_empty() {
        "it is empty"
    } else if ARCHIVES.iter().any(|magic| head.starts_with(magic)) {
        "it is compressed: unpack it first"
    } else if text.starts_with('[') {
        "it starts like a JSON array, but JSON Lines has one object on each line, with no brackets around them"
    } else if ["#", "//", "```"].iter().any(|mark| text.starts_with(mark)) {
        "it starts with a comment or a code fence, which neither JSON Lines nor BVH allows"
    } else if is_replay(head) {
        "it is a Retake replay already, and needs no import"
    } else if ["{", "H"].iter().any(|first| text.trim_start_matches('\0').starts_with(first))
        && text.contains('\0')
    {
        "it has zero bytes: if it is UTF-16, save it with a byte order mark, or as UTF-8"
    } else {
        "it is not JSON Lines (which starts with `{`), BVH (which starts with `HIERARCHY`), a Rocket League match or a Retake replay"
    }
}
