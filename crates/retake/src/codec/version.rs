//! The codecs that a segment can name.

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Codec {
    /// Only read.
    First = 1,
    /// The conformance files have taken 2 as their example of a number that no codec has.
    #[default]
    Second = 3,
}

/// The number of a segment in codec 2 whose first block has a preface.
const WITH_PREFACE: u64 = 4;

impl Codec {
    /// The codec that a segment's number names, and whether the segment has a preface.
    pub fn numbered(number: u64) -> Option<(Self, bool)> {
        [(Self::First, false), (Self::Second, false), (Self::Second, true)]
            .into_iter()
            .find(|&(codec, has_preface)| codec.number(has_preface) == number)
    }

    pub fn number(self, has_preface: bool) -> u64 {
        if has_preface { WITH_PREFACE } else { self as u64 }
    }
}
