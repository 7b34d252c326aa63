//! Files that were written with version 1 of the format. They are never made again.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use crate::Folder;

/// The folders of this name: that of the first release, and those of codec 2.
fn golden(name: &str) -> [PathBuf; 4] {
    let conformance = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../conformance");
    ["v1", "codec2", "codec2/prefaces", "codec2/keys"].map(|set| conformance.join(set).join(name))
}

fn replays(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let replays: Vec<_> =
        paths.filter(|path| path.extension() == Some("retake".as_ref())).collect();
    assert!(!replays.is_empty());
    replays
}

#[test]
fn each_golden_file_reads_as_its_expected_text() {
    let folder = Folder::new();
    for path in golden("read").iter().flat_map(|read| replays(read)) {
        fs::copy(&path, folder.path("old.retake")).unwrap();
        let expected = fs::read_to_string(path.with_extension("jsonl")).unwrap();
        let found = folder.run("export old.retake -o -", 0).out;
        assert!(found == expected, "{} reads otherwise", path.display());
    }
}

#[test]
fn each_bad_file_is_refused_for_its_reason() {
    let folder = Folder::new();
    for refuse in golden("refuse") {
        let reasons = fs::read(refuse.join("reasons.json")).unwrap();
        let reasons: BTreeMap<String, String> = serde_json::from_slice(&reasons).unwrap();
        for path in replays(&refuse) {
            fs::copy(&path, folder.path("bad.retake")).unwrap();
            let name = path.file_name().unwrap().to_str().unwrap();
            let output = folder.process("check bad.retake").output().unwrap();
            let said = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
            assert!(matches!(output.status.code(), Some(1 | 2)), "{name}: {said}");
            assert!(said.contains(&reasons[name]), "{name}: {said}");
        }
    }
}
