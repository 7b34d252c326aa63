//! The codecs that a segment can name.

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Codec {
    /// Only read.
    First = 1,
    #[default]
    Second = 2,
}

impl Codec {
    pub fn numbered(number: u64) -> Option<Self> {
        [Self::First, Self::Second].into_iter().find(|&codec| codec as u64 == number)
    }
}
