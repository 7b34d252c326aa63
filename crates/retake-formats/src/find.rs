//! Finds the replays in a folder.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use crate::import::{head_of, is_replay};
use crate::{Error, Format, Result};

/// A file with one of these is meant as a replay, so it is found even if it cannot be read.
const EXTENSIONS: [&str; 5] = ["retake", "replay", "jsonl", "ndjson", "bvh"];

/// The files in a folder and below it that are replays or can be imported, in order of name.
///
/// Each comes with its name, which is its path from the folder, with `/` between the parts. Hidden
/// files, links to folders, and files of other kinds are passed over.
pub fn find_replays(folder: impl AsRef<Path>) -> Result<Vec<(String, PathBuf)>> {
    let (mut found, mut folders) = (Vec::new(), vec![(String::new(), folder.as_ref().to_owned())]);
    while let Some((prefix, folder)) = folders.pop() {
        let blame = |error| Error::from(error).at(folder.display());
        for entry in fs::read_dir(&folder).map_err(blame)? {
            let entry = entry.map_err(blame)?;
            let (own_name, path) = (entry.file_name(), entry.path());
            let name = format!("{prefix}{}", own_name.display());
            if own_name.as_encoded_bytes().starts_with(b".") {
                continue;
            }
            if entry.file_type().map_err(blame)?.is_dir() {
                folders.push((name + "/", path));
            } else if is_wanted(&path) {
                found.push((name, path));
            }
        }
    }
    found.sort_unstable();
    Ok(found)
}

fn is_wanted(path: &Path) -> bool {
    // Opening a pipe would wait for ever.
    if path.metadata().is_ok_and(|it| !it.is_file()) {
        return false;
    }
    let extension = path.extension().unwrap_or_default();
    if EXTENSIONS.iter().any(|known| extension.eq_ignore_ascii_case(known)) {
        return true;
    }
    let Ok(Ok(head)) = File::open(path).map(head_of) else { return false };
    match Format::detect(&head) {
        // Any JSON starts as JSON Lines does.
        Some(Format::JsonLines) => crate::text::decode_lossy(&head).contains("\"retake\""),
        Some(_) => true,
        None => is_replay(&head),
    }
}
