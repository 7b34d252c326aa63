//! Finds the real recordings, which are kept beside the repository and not in it.

use std::io::Write;
use std::path::{Path, PathBuf};

/// The files of one kind in `../shared/corpus`, in order of name, or `None` to skip the test.
///
/// Panics if there are not `count` of them, or if they are absent under `CI=true`.
pub fn files(folder: &str, extension: &str, count: usize) -> Option<Vec<PathBuf>> {
    let workspace = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let folder = workspace.join("../shared/corpus").join(folder);
    let Ok(entries) = folder.read_dir() else {
        let absent = format!("{} is absent", folder.display());
        assert!(std::env::var("CI").as_deref() != Ok("true"), "{absent}, and CI must not skip it");
        let thread = std::thread::current();
        let test = thread.name().unwrap_or("a test");
        // The harness captures `eprintln!`, but not a write to the stream itself.
        _ = writeln!(std::io::stderr(), "skipping {test}: {absent}");
        return None;
    };
    let mut files: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    files.retain(|path| path.extension().is_some_and(|found| found == extension));
    files.sort();
    assert_eq!(files.len(), count, "files in {}", folder.display());
    Some(files)
}
