//! Makes a new file at a path, and never writes into one that is there.
//!
//! That one may be all that a crash left, or still be open in another recorder.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use crate::{Error, Result};

/// How long written bytes may wait before the disk is asked to keep them.
pub(crate) const SYNC_INTERVAL: Duration = Duration::from_secs(3);

/// Held from clearing a path to taking it, so that two threads cannot both find it clear.
static TAKING_A_PATH: Mutex<()> = Mutex::new(());

/// What becomes of a file that is in the way.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) enum Existing {
    #[default]
    MoveAside,
    Replace,
}

pub(crate) fn create(path: &Path, existing: Existing) -> Result<File> {
    let _turn = TAKING_A_PATH.lock().unwrap_or_else(PoisonError::into_inner);
    let created = match target_of(path) {
        None => File::create(path),
        Some(target) => clear(&target, existing).and_then(|()| File::create_new(target)),
    };
    created.map_err(|e| blame(e, path))
}

/// Has `write` fill a file, which takes the path only once it is whole.
pub(crate) fn create_whole(
    path: &Path,
    existing: Existing,
    write: impl FnOnce(&File) -> Result<()>,
) -> Result<()> {
    let Some(target) = target_of(path) else { return write(&create(path, existing)?) };
    let (partial, file) =
        claim_numbered(&target.with_added_extension("partial")).map_err(|e| blame(e, path))?;
    let put_in_place = |file: File| {
        sync(&file)?;
        drop(file);
        let _turn = TAKING_A_PATH.lock().unwrap_or_else(PoisonError::into_inner);
        if let Existing::MoveAside = existing {
            clear(&target, existing)?;
        }
        fs::rename(&partial, &target)
    };
    let saved = write(&file).and_then(|()| put_in_place(file).map_err(|e| blame(e, path)));
    saved.inspect_err(|_| _ = fs::remove_file(&partial))
}

/// Asks the disk to keep a file. Devices, pipes and some file systems cannot be asked, which is no
/// error.
pub fn sync(file: &File) -> io::Result<()> {
    if !file.metadata()?.is_file() {
        return Ok(());
    }
    match file.sync_data() {
        Err(error) if is_unsupported(&error, cfg!(target_vendor = "apple")) => Ok(()),
        synced => synced,
    }
}

/// Apple's systems refuse a full sync of a network share with codes that have no `ErrorKind`.
fn is_unsupported(error: &io::Error, is_apple: bool) -> bool {
    const ENOTTY: i32 = 25;
    const ENOTSUP: i32 = 45;
    matches!(error.kind(), io::ErrorKind::InvalidInput | io::ErrorKind::Unsupported)
        || (is_apple && matches!(error.raw_os_error(), Some(ENOTTY | ENOTSUP)))
}

fn blame(error: io::Error, path: &Path) -> Error {
    Error::from(error).at(path.display())
}

/// The file that a path leads to, or would. `None` for what is written in place: a device, a pipe
/// or a link to nothing.
fn target_of(path: &Path) -> Option<PathBuf> {
    match fs::canonicalize(path) {
        Ok(target) => target.is_file().then_some(target),
        Err(_) => (!path.is_symlink()).then(|| path.to_owned()),
    }
}

fn clear(path: &Path, existing: Existing) -> io::Result<()> {
    match existing {
        _ if !path.exists() => Ok(()),
        Existing::Replace => fs::remove_file(path),
        Existing::MoveAside => {
            let (free, _) = claim_numbered(path)?;
            fs::rename(path, &free).inspect_err(|_| _ = fs::remove_file(&free))
        }
    }
}

/// Creates the first of `match.1.retake`, `match.2.retake` and so on that is free.
fn claim_numbered(path: &Path) -> io::Result<(PathBuf, File)> {
    let mut number = 1_u64;
    loop {
        let mut extension = OsString::from(number.to_string());
        if let Some(own) = path.extension() {
            extension.push(".");
            extension.push(own);
        }
        let numbered = path.with_extension(extension);
        match File::create_new(&numbered) {
            Err(_) if numbered.symlink_metadata().is_ok() => number += 1,
            created => return Ok((numbered, created?)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_share_that_cannot_sync_is_told_from_a_disk_that_fails() {
        let [not_supported, failed] = [45, 5].map(io::Error::from_raw_os_error);
        assert!(is_unsupported(&not_supported, true) && !is_unsupported(&not_supported, false));
        assert!(!is_unsupported(&failed, true));
    }
}
