use std::fmt::Display;
use std::io;
use std::sync::Arc;

use retake::ErrorKind;

/// The result of a conversion.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A failed conversion, shown as one line that names its place and its cause.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    kind: ErrorKind,
    io: Option<Arc<io::Error>>,
    message: String,
}

impl Error {
    /// What kind of failure this is. Input that breaks its format is [`ErrorKind::Invalid`].
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// The failure of the input or the output, if that was the cause.
    pub fn io(&self) -> Option<&io::Error> {
        self.io.as_deref()
    }

    pub(crate) fn new(reason: impl Display) -> Self {
        Self::of_kind(ErrorKind::Invalid, reason)
    }

    pub(crate) fn of_kind(kind: ErrorKind, reason: impl Display) -> Self {
        Self { kind, io: None, message: one_line(reason) }
    }

    /// Names a place that encloses those named so far.
    pub(crate) fn at(mut self, place: impl Display) -> Self {
        self.message = format!("{}: {}", one_line(place), self.message);
        self
    }
}

impl From<retake::Error> for Error {
    fn from(cause: retake::Error) -> Self {
        let io = cause.io().map(|cause| Arc::new(io::Error::new(cause.kind(), cause.to_string())));
        Self { io, ..Self::of_kind(cause.kind(), &cause) }
    }
}

impl From<io::Error> for Error {
    fn from(cause: io::Error) -> Self {
        let error = Self::of_kind(ErrorKind::Io, &cause);
        Self { io: Some(Arc::new(cause)), ..error }
    }
}

/// Messages quote files, whose control characters must not reach a terminal.
fn one_line(text: impl Display) -> String {
    let mut line = String::new();
    for c in text.to_string().chars() {
        match c.is_control() {
            true => line.extend(c.escape_default()),
            false => line.push(c),
        }
    }
    line
}
