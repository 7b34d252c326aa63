//! How the command ends.

#[derive(Clone, Copy)]
pub enum Exit {
    Success = 0,
    /// The answer is no.
    No = 1,
    /// The arguments are bad, or the input is unusable.
    Unusable = 2,
}
