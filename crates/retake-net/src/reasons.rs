//! Why connections end and calls are refused.

use retake::Error;

/// Why a connection ended.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum DisconnectReason {
    /// The two ends have another protocol version, schema or type of input. The text names the difference.
    #[error("incompatible: {0}")]
    Incompatible(String),
    /// The other end sent something that cannot be read, or is too large.
    #[error("malformed message: {0}")]
    Malformed(String),
    /// The client sent far more than it may.
    #[error("too many messages or calls")]
    Flooding,
    /// The client stopped acknowledging, and too much was waiting for it.
    #[error("too far behind")]
    Backlogged,
    /// Nothing came from the other end for too long.
    #[error("timed out")]
    TimedOut,
    /// The game or the transport closed it.
    #[error("{0}")]
    Closed(String),
}

/// Why the server did not take a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Refusal {
    /// Clients may not send this event.
    #[error("clients may not send it")]
    NotAccepted,
    /// The caller does not own the subject.
    #[error("the caller does not own its subject")]
    NotOwner,
    /// The caller is past this event's rate.
    #[error("it is sent too often")]
    TooOften,
}

impl From<Error> for DisconnectReason {
    fn from(error: Error) -> Self {
        Self::Malformed(error.to_string())
    }
}
