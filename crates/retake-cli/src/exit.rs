//! The exit codes other than success.

/// The answer is no.
pub const NO: u8 = 1;
/// The arguments are bad, or the input is unusable.
pub const UNUSABLE: u8 = 2;
