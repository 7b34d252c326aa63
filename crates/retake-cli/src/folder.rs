//! A folder of tables as a command's output. It appears whole or not at all.

use std::fs::{self, DirEntry, File};
use std::path::Path;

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
    let sync = |table: DirEntry| File::options().append(true).open(table.path())?.sync_all();
    fs::read_dir(&new)?.try_for_each(|table| sync(table?)).with_context(cannot_write)?;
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
    for entry in fs::read_dir(target).with_context(|| name.to_string())? {
        let path = entry?.path();
        if !path.is_file() || path.extension().is_none_or(|it| it != "parquet") {
            bail!("{name} holds {}, which is not a table: name a new folder", path.display());
        }
        if !force {
            bail!("{name} exists: pass --force to replace it");
        }
    }
    Ok(true)
}
