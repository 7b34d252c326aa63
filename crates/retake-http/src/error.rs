//! What this crate asks of an error.

use std::panic::{AssertUnwindSafe, catch_unwind};

use retake::{Error, ErrorKind, Result};

/// Whether it is worth trying again.
pub(crate) fn may_pass(error: &Error) -> bool {
    error.kind() == ErrorKind::Unavailable
}

/// A failed request comes back through the player that made it, as a failure of its source. This
/// gives the request's own error then, and any other as it is.
pub(crate) fn of_request(error: Error) -> Error {
    let own = error.io().and_then(|cause| cause.get_ref()?.downcast_ref::<Error>());
    own.cloned().unwrap_or(error)
}

/// Turns a panic into a final error, so that no thread dies with the game left waiting for it.
pub(crate) fn catching_panics<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str);
        let text = text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("no reason given");
        Err(Error::new(ErrorKind::Io, format_args!("the network thread panicked: {text}")))
    })
}
