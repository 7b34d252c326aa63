//! Temporary files that Ctrl-C does not leave behind.

use std::io;
use std::path::PathBuf;

/// Makes a temporary file or folder that is removed on Ctrl-C, when no destructor runs.
#[cfg(unix)]
pub fn guard<T>(create: impl FnOnce() -> io::Result<(PathBuf, T)>) -> io::Result<T> {
    use std::fs;

    use signal_hook::consts::{SIGINT, SIGTERM};
    use signal_hook::iterator::Signals;
    use signal_hook::low_level::emulate_default_handler;

    // Listening starts first, so a signal never finds the file unguarded.
    let mut signals = Signals::new([SIGINT, SIGTERM])?;
    let (doomed, made) = create()?;
    std::thread::Builder::new().spawn(move || {
        for signal in signals.forever() {
            _ = fs::remove_file(&doomed).or_else(|_| fs::remove_dir_all(&doomed));
            _ = emulate_default_handler(signal);
        }
    })?;
    Ok(made)
}

#[cfg(not(unix))]
pub fn guard<T>(create: impl FnOnce() -> io::Result<(PathBuf, T)>) -> io::Result<T> {
    create().map(|(_, made)| made)
}
