//! What the fuzz targets share.

use retake::{Limits, Replay};
use retake_formats::Importer;
use retake_formats::jsonl::Exporter;

/// As for files from strangers. Under these, reaching the fuzzer's memory cap is a fault.
pub fn limits() -> Limits {
    let mut limits = Limits::default();
    (limits.entities, limits.events, limits.fields) = (2000, 2000, 2000);
    (limits.value_bytes, limits.world_bytes, limits.record_bytes) = (1 << 17, 1 << 20, 1 << 20);
    limits
}

/// Whatever imports must play, and must come through an export and an import unchanged.
pub fn import(text: &[u8]) {
    let Ok(file) = Importer::new().limits(limits()).import(text, Vec::new()) else { return };
    let exported = export(file);
    let again = Importer::new().import(&exported[..], Vec::new()).expect("an export imports");
    assert!(export(again) == exported, "a round trip changed the replay");
}

fn export(file: Vec<u8>) -> Vec<u8> {
    let (replay, mut text) = (Replay::from_bytes(file).expect("an import opens"), Vec::new());
    Exporter::new().export(&replay, &mut text).expect("an import plays");
    text
}
