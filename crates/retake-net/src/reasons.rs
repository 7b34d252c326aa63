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
    /// A newer connection of the same owner took its place.
    #[error("replaced by a newer connection of the same player")]
    Replaced,
    /// The server would not open it.
    #[error(transparent)]
    Denied(Denial),
}

/// Why a server would not open a connection.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Denial {
    /// It has as many clients as it takes.
    #[error("the server is full")]
    ServerFull,
    /// The token's time is over.
    #[error("the connect token has expired")]
    TokenExpired,
    /// A token opens one connection, and this one has.
    #[error("the connect token has been used, so a new one is needed")]
    TokenUsed,
    /// The owner has connected with a token that was made later.
    #[error("the player has connected with a newer token")]
    TokenSuperseded,
    /// The token names none of the server's public addresses.
    #[error("the connect token is for another address than the server's")]
    WrongServer,
    /// The owner has a connection that this one may not replace, such as on another transport.
    #[error("the player is already connected")]
    OwnerInUse,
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

impl DisconnectReason {
    /// Its number and its text, as the other end is told.
    pub(crate) fn to_wire(&self) -> (u8, &str) {
        match self {
            Self::Incompatible(text) => (0, text),
            Self::Malformed(text) => (1, text),
            Self::Flooding => (2, ""),
            Self::Backlogged => (3, ""),
            Self::TimedOut => (4, ""),
            Self::Closed(text) => (5, text),
            Self::Replaced => (6, ""),
            Self::Denied(Denial::ServerFull) => (7, ""),
            Self::Denied(Denial::TokenExpired) => (8, ""),
            Self::Denied(Denial::TokenUsed) => (9, ""),
            Self::Denied(Denial::TokenSuperseded) => (10, ""),
            Self::Denied(Denial::WrongServer) => (11, ""),
            Self::Denied(Denial::OwnerInUse) => (12, ""),
        }
    }

    pub(crate) fn from_wire(code: u8, text: String) -> Self {
        match code {
            0 => Self::Incompatible(text),
            1 => Self::Malformed(text),
            2 => Self::Flooding,
            3 => Self::Backlogged,
            4 => Self::TimedOut,
            5 => Self::Closed(text),
            6 => Self::Replaced,
            7 => Self::Denied(Denial::ServerFull),
            8 => Self::Denied(Denial::TokenExpired),
            9 => Self::Denied(Denial::TokenUsed),
            10 => Self::Denied(Denial::TokenSuperseded),
            11 => Self::Denied(Denial::WrongServer),
            12 => Self::Denied(Denial::OwnerInUse),
            _ if text.is_empty() => {
                Self::Closed(format!("closed for reason {code}, of a later release"))
            }
            _ => Self::Closed(text),
        }
    }
}

impl From<Error> for DisconnectReason {
    fn from(error: Error) -> Self {
        Self::Malformed(error.to_string())
    }
}
