use std::fmt;

/// The 64-bit FNV-1a of a replay so far, by which a sender tells that the receiver holds the start
/// of the same file. It is shown as 16 hexadecimal digits, and is no defence against forgery.
///
/// A CRC would not do: over records that end with their own, it depends on their lengths alone.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Digest(pub u64);

impl Digest {
    /// The digest of no bytes.
    pub const EMPTY: Self = Self(0xcbf2_9ce4_8422_2325);

    /// The digest once `bytes` have followed. It does not depend on where parts are cut.
    #[must_use]
    pub fn then(self, bytes: &[u8]) -> Self {
        let mix = |hash: u64, byte: &u8| (hash ^ u64::from(*byte)).wrapping_mul(0x100_0000_01b3);
        Self(bytes.iter().fold(self.0, mix))
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:016x}", self.0)
    }
}
