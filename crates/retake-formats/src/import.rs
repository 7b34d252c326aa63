//! Tells formats apart, and hands each to its reader.

use std::fmt;
use std::io::{Read, Write};

use retake::{ErrorKind, Limits, Replay};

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
}

impl fmt::Debug for Importer<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Importer").field("limits", &self.limits).finish_non_exhaustive()
    }
}

impl Default for Importer<'_> {
    fn default() -> Self {
        Self { limits: Limits::default(), progress: Box::new(|_, _| {}) }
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

    /// Writes `input` to `sink` as a replay, and gives the sink back.
    ///
    /// The format is told by content. After an error, discard what the sink has taken.
    pub fn import<W: Write + Send + 'static>(self, mut input: impl Read, sink: W) -> Result<W> {
        let Self { limits, mut progress } = self;
        let mut head = Vec::new();
        input.by_ref().take(Format::HEAD_BYTES as u64).read_to_end(&mut head)?;
        let input = head.as_slice().chain(input);
        match Format::detect(&head) {
            Some(Format::JsonLines) => jsonl::import(input, sink, &limits),
            Some(Format::RocketLeague) => {
                rocket_league::import(input, sink, &limits, &mut progress)
            }
            Some(Format::Bvh) => bvh::import(input, sink, &limits, &mut progress),
            None => Err(Error::invalid(why_unknown(&head))),
        }
    }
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
    } else if Replay::from_bytes(head.to_vec())
        .err()
        .is_none_or(|e| e.kind() != ErrorKind::NotAReplay)
    {
        "it is a Retake replay already, and needs no import"
    } else {
        "it is not JSON Lines (which starts with `{`), BVH (which starts with `HIERARCHY`) or a Rocket League match"
    }
}
