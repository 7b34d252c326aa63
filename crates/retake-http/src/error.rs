use std::fmt::Display;
use std::io;

/// The result of a call that can fail with an [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A failure, shown as one line. It never holds a token.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    kind: ErrorKind,
    message: String,
}

/// The kind of an [`Error`], for callers that treat some apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A URL, id, token or certificate cannot be used.
    Invalid,
    /// The server cannot be reached, is busy or has failed. It is worth trying again.
    Unavailable,
    /// The token is missing or wrong, or the server's certificate is not trusted.
    Denied,
    /// There is no such replay, or it was deleted.
    NotFound,
    /// The replay's broadcast delay has let none of it out yet.
    NotReleased,
    /// The server will not take or give what was asked, and says why.
    Refused,
    /// A wait ended before the upload did. The upload goes on.
    TimedOut,
    /// The replay cannot be read.
    Retake(retake::ErrorKind),
    /// A local file or thread failed.
    Io,
}

impl Error {
    /// What kind of failure this is.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    pub(crate) fn new(kind: ErrorKind, message: impl Display) -> Self {
        Self { kind, message: message.to_string() }
    }

    pub(crate) fn invalid(message: impl Display) -> Self {
        Self::new(ErrorKind::Invalid, message)
    }

    pub(crate) fn at(self, place: impl Display) -> Self {
        Self::new(self.kind, format_args!("{place}: {self}"))
    }

    pub(crate) fn may_pass(&self) -> bool {
        self.kind == ErrorKind::Unavailable
    }
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        Self::new(ErrorKind::Io, error)
    }
}

impl From<retake::Error> for Error {
    fn from(error: retake::Error) -> Self {
        // A failed request comes back through the player that made it.
        let own = error.io().and_then(|cause| cause.get_ref()?.downcast_ref::<Self>());
        own.cloned().unwrap_or_else(|| Self::new(ErrorKind::Retake(error.kind()), error))
    }
}
