//! A folder of tables as a command's output. It appears whole or not at all.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use crate::interrupt;

/// Runs `work` on an empty folder, and makes that `target` if it succeeds.
pub fn write(target: &Path, force: bool, work: impl FnOnce(&Path) -> Result<()>) -> Result<()> {
    let name = target.display();
    let cannot_write = || format!("cannot write {name}");
    check_replaceable(target, force)?;
    let resolved = fs::canonicalize(target).unwrap_or_else(|_| target.to_owned());
    let create = || {
        let beside = resolved.parent().unwrap_or(Path::new("."));
        let scratch =
            tempfile::Builder::new().prefix(".retake-").suffix(".tmp").tempdir_in(beside)?;
        Ok((scratch.path().to_owned(), scratch))
    };
    let scratch = interrupt::guard(create).with_context(cannot_write)?;
    let [new, old] = ["new", "old"].map(|name| scratch.path().join(name));
    fs::create_dir(&new).with_context(cannot_write)?;
    work(&new)?;
    let sync = |table: &PathBuf| retake::stream::sync(&File::options().append(true).open(table)?);
    files_in(&new)?.iter().try_for_each(sync).with_context(cannot_write)?;
    let replaces = check_replaceable(target, force)?;
    if replaces {
        fs::rename(&resolved, &old).with_context(cannot_write)?;
    }
    let renamed = fs::rename(&new, &resolved).with_context(cannot_write);
    if renamed.is_err() && replaces && fs::rename(&old, &resolved).is_err() {
        let kept = scratch.keep().join("old");
        return renamed.with_context(|| format!("its former tables are in {}", kept.display()));
    }
    renamed
}

/// Whether there is a folder to replace. One that holds anything but tables never is.
fn check_replaceable(target: &Path, force: bool) -> Result<bool> {
    let name = target.display();
    if target.symlink_metadata().is_err() {
        return Ok(false);
    }
    if !target.is_dir() {
        bail!("{name} is a file: name a folder for the tables");
    }
    let files = files_in(target).with_context(|| name.to_string())?;
    let is_table =
        |path: &&PathBuf| path.is_file() && path.extension().is_some_and(|it| it == "parquet");
    if let Some(other) = files.iter().find(|path| !is_table(path)) {
        bail!("{name} holds {}, which is not a table: name a new folder", other.display());
    }
    if !files.is_empty() && !force {
        bail!("{name} exists: pass --force to replace it");
    }
    Ok(true)
}

/// What a folder holds. A dataset's tables are folders, so it looks one level into those.
fn files_in(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        if !entry.file_type()?.is_dir() {
            files.push(entry.path());
            continue;
        }
        for inner in fs::read_dir(entry.path())? {
            files.push(inner?.path());
        }
    }
    Ok(files)
}
