use std::fmt;

use crate::error::OneLine;

/// How what was recorded with one schema reads through another.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Compatibility {
    pub(super) notes: Vec<Note>,
}

/// One difference between two schemas.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Note {
    /// What it concerns, such as `Body.health` or `event Kill`.
    pub path: String,
    /// What becomes of it.
    pub kind: NoteKind,
    /// Why, in words.
    pub reason: String,
    /// How many values have been read that did not fit or were withheld, and became the default.
    pub misfits: u64,
    /// Whether numbers are rounded, or gain parts, with nothing to count.
    pub(super) is_inexact: bool,
}

/// What becomes of something that differs between two schemas.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum NoteKind {
    /// It is read under another name.
    Renamed,
    /// It is read as another type, at another precision, or through a conversion.
    Converted,
    /// Some of its values may not fit. Those are read as the default, and counted, but a float
    /// that only lacks digits is rounded.
    Narrowed,
    /// The replay lacks it. A field holds its default.
    Defaulted,
    /// Only the replay has it.
    Dropped,
    /// Both have it, but it cannot be converted. A field holds its default; more is dropped.
    Incompatible,
}

impl Compatibility {
    /// Every difference.
    pub fn notes(&self) -> &[Note] {
        &self.notes
    }

    /// Whether all that both schemas have can be converted.
    pub fn is_convertible(&self) -> bool {
        self.notes.iter().all(|note| note.kind != NoteKind::Incompatible)
    }

    /// Returns the note's number.
    pub(super) fn note(&mut self, path: &str, kind: NoteKind, reason: impl fmt::Display) -> usize {
        self.notes.push(Note {
            path: path.to_owned(),
            kind,
            reason: reason.to_string(),
            misfits: 0,
            is_inexact: false,
        });
        self.notes.len() - 1
    }
}

impl Note {
    /// Whether something is dropped or holds a default, as opposed to being carried over.
    pub fn is_loss(&self) -> bool {
        self.misfits > 0
            || matches!(self.kind, NoteKind::Defaulted | NoteKind::Dropped | NoteKind::Incompatible)
    }
}

impl fmt::Display for Note {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = match self.kind {
            NoteKind::Renamed => "renamed",
            NoteKind::Converted => "converted",
            NoteKind::Narrowed => "narrowed",
            NoteKind::Defaulted => "defaulted",
            NoteKind::Dropped => "dropped",
            NoteKind::Incompatible => "incompatible",
        };
        write!(f, "{}: {kind}: {}", OneLine(&self.path), OneLine(&self.reason))?;
        match self.misfits {
            0 => Ok(()),
            count => write!(f, " (values defaulted: {count})"),
        }
    }
}
