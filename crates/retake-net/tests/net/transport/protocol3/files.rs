//! The recordings, which are JSON Lines with bytes in hexadecimal.

use std::path::PathBuf;

use serde_json::Value as Json;

fn path(name: &str) -> PathBuf {
    format!("{}/../../conformance/protocol3/{name}.jsonl", env!("CARGO_MANIFEST_DIR")).into()
}

pub fn read(name: &str) -> Vec<Json> {
    let text = std::fs::read_to_string(path(name)).unwrap();
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// A recording never changes.
pub fn write_if_missing(name: &str, record: impl FnOnce() -> Vec<Json>) {
    if !path(name).exists() {
        let text: String = record().iter().map(|line| format!("{line}\n")).collect();
        std::fs::write(path(name), text).unwrap();
    }
}

pub fn hex(bytes: &[u8]) -> Json {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect::<String>().into()
}

pub fn bytes(hex: &Json) -> Vec<u8> {
    let digits = hex.as_str().unwrap();
    let byte = |at| u8::from_str_radix(&digits[at..at + 2], 16).unwrap();
    (0..digits.len()).step_by(2).map(byte).collect()
}

pub fn items(list: &Json) -> &[Json] {
    list.as_array().unwrap()
}
