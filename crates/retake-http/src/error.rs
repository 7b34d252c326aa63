//! What this crate asks of an error.

use retake::{Error, ErrorKind};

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
