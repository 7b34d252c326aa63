//! What a folder needs that a bucket does not.
//!
//! An object is written as `NAME#N` and then put in place. A server that is killed leaves that
//! staged file behind, and `object_store` neither lists nor deletes it.

use std::fs::{self, DirEntry, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::Store;
use crate::error::{Failure, Result};
use crate::{Error, ErrorKind};

/// A staged file that has not been written to for this long has no writer.
const STALE_AFTER: Duration = Duration::from_secs(600);
/// A writer takes the lowest free number, so those in use have only short gaps between them.
const LONGEST_GAP: u32 = 8;

/// Tries what storing a block does. Returns whether the folder can be synced.
pub(super) fn probe(folder: &Path) -> Result<bool, Error> {
    probe_with(folder, |from, to| fs::hard_link(from, to), File::sync_all)
}

fn probe_with(
    folder: &Path,
    link: impl Fn(&Path, &Path) -> io::Result<()>,
    sync: impl Fn(&File) -> io::Result<()>,
) -> Result<bool, Error> {
    let scratch = tempfile::Builder::new().prefix(".probe-").tempdir_in(folder)?;
    let path = scratch.path().join("staged");
    let file = File::create(&path)?;
    link(&path, &scratch.path().join("linked")).map_err(|cause| {
        let reason = format_args!(
            "a store needs hard links, which this folder's file system lacks ({cause}): \
             use another disk, or S3"
        );
        Error::new(ErrorKind::Io, reason)
    })?;
    let synced = sync(&file).and_then(|()| match cfg!(unix) {
        true => sync(&File::open(scratch.path())?),
        false => Ok(()),
    });
    if let Err(error) = &synced {
        // This fails if the disk is at fault, and not if it merely cannot be asked.
        retake::stream::sync(&file)?;
        tracing::warn!(%error, "the store cannot be synced, so a power cut may lose recent blocks");
    }
    Ok(synced.is_ok())
}

impl Store {
    /// Removes the staged files of one replay.
    pub async fn remove_staged(&self, id: &str) -> Result<()> {
        let id = id.to_owned();
        self.in_folder(move |folder| {
            remove_staged_in(&folder.join("live").join(&id), Duration::ZERO)?;
            // Looked for by name, since this folder holds the whole library.
            for extension in ["retake", "json"] {
                let (mut number, mut last_found) = (0, 0);
                while number < last_found + LONGEST_GAP {
                    number += 1;
                    let path = folder.join(format!("replays/{id}.{extension}#{number}"));
                    if existing(fs::remove_file(path))?.is_some() {
                        last_found = number;
                    }
                }
            }
            Ok(())
        })
        .await
    }

    /// Removes every staged file that has no writer.
    pub async fn sweep(&self) -> Result<()> {
        self.in_folder(|folder| {
            let live = entries(&folder.join("live"))?.into_iter().map(|entry| entry.path());
            let all = live.filter(|path| path.is_dir()).chain([folder.join("replays")]);
            all.into_iter().try_for_each(|folder| remove_staged_in(&folder, STALE_AFTER))
        })
        .await
    }

    async fn in_folder(
        &self,
        work: impl FnOnce(PathBuf) -> io::Result<()> + Send + 'static,
    ) -> Result<()> {
        let Some(folder) = self.folder.clone() else { return Ok(()) };
        tokio::task::spawn_blocking(|| work(folder)).await?.map_err(|e| Failure::of("store", e))
    }
}

/// Also removes the folder, if they were all that it held.
fn remove_staged_in(folder: &Path, least_age: Duration) -> io::Result<()> {
    let mut has_removed = false;
    for entry in entries(folder)? {
        let name = entry.file_name();
        let suffix = name.to_str().and_then(|name| name.split_once('#'));
        if suffix.is_some_and(|(_, number)| number.parse::<u32>().is_ok())
            && let Some(metadata) = existing(entry.metadata())?
            && metadata.modified()?.elapsed().unwrap_or_default() >= least_age
        {
            has_removed |= existing(fs::remove_file(entry.path()))?.is_some();
        }
    }
    if has_removed {
        _ = fs::remove_dir(folder);
    }
    Ok(())
}

fn entries(folder: &Path) -> io::Result<Vec<DirEntry>> {
    Ok(existing(fs::read_dir(folder).and_then(Iterator::collect))?.unwrap_or_default())
}

fn existing<T>(outcome: io::Result<T>) -> io::Result<Option<T>> {
    match outcome {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        other => other.map(Some),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_folder_needs_hard_links_and_can_do_without_syncing() {
        let folder = tempfile::tempdir().unwrap();
        let unsupported = || Err(io::ErrorKind::Unsupported.into());
        assert!(probe(folder.path()).unwrap());
        let error = probe_with(folder.path(), |_, _| unsupported(), File::sync_all).unwrap_err();
        assert!(error.to_string().contains("hard links"), "{error}");
        assert!(!probe_with(folder.path(), |_, _| Ok(()), |_| unsupported()).unwrap());
        assert!(entries(folder.path()).unwrap().is_empty());
    }
}
