//! How a new file is made.

use crate::status::{Failure, Result};

/// How a new file is made. Combine them with `|`.
pub type retake_file_flags = u64;

/// Deletes a file that is at the path. By default that moves to a free name, such as
/// `match.1.retake`.
pub const RETAKE_FILE_REPLACE: retake_file_flags = 1;

pub(crate) fn replaces(flags: retake_file_flags) -> Result<bool> {
    if flags & !RETAKE_FILE_REPLACE != 0 {
        return Err(Failure::invalid(format_args!("{flags} is not a `retake_file_flags`")));
    }
    Ok(flags != 0)
}
