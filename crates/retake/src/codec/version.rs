//! The codecs that a segment can name.

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Codec {
    /// Only read.
    First = 1,
    /// The conformance files have taken 2 as their example of a number that no codec has.
    #[default]
    Second = 3,
}

impl Codec {
    pub fn numbered(number: u64) -> Option<Self> {
        [Self::First, Self::Second].into_iter().find(|&codec| codec as u64 == number)
    }
}
